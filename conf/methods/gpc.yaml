# Gaussian process by expectation propagation, with a fixed kernel.
gpc:
  _target_: plc.baselines.EPClassifier
  length_scale: 1.0
  signal_std: 1.0
  optimize: false
  restart: true
  per_feature: false
  tol: 1.0e-3
  scaling: null
  cite: [rasmussen2006]
