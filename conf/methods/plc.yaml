# Penalized likelihood classification, with the paper's stopping threshold.
plc:
  _target_: plc.PLCClassifier
  smoothing: 1.0
  n_neighbors: [3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25]
  initial_neighbors: 5
  n_local: 3
  adapt_sweeps: 5
  tol: 0.01
  max_iter: 200
  metric: euclidean
  metric_params: null
  scaling: null
  cite: [alani2010]
