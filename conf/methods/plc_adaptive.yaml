# PLC that learns its metric, weights and smoothing: this project's extension.
plc_adaptive:
  _target_: plc.AdaptivePLCClassifier
  n_neighbors: 24
  smoothing: auto
  trend: true
  learn_metric: true
  learn_edges: true
  scaling: none
  cite: [alani2010]
