# Gaussian process by expectation propagation, with the kernel optimised from this start.
gpc_opt:
  _target_: plc.baselines.EPClassifier
  length_scale: 1.0
  signal_std: 1.0
  optimize: true
  restart: ${tuning.restarts}
  per_feature: false
  tol: 1.0e-3
  scaling: null
  cite: [rasmussen2006]
