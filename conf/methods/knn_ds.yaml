# Evidential K nearest neighbours.
knn_ds:
  _target_: plc.baselines.EvidentialKNNClassifier
  n_neighbors: [3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25]
  alpha: 0.95
  gamma: null
  optimize: true
  cv: ${tuning.folds}
  scaling: null
  cite: [denoeux1995, zouhal1998]
