# K nearest neighbours, with K chosen by cross-validation.
knn:
  _target_: plc.baselines.TunedKNNClassifier
  n_neighbors: [3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25]
  cv: ${tuning.folds}
  scaling: null
  cite: [cover1967]
