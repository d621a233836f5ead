# Random forest, searched over the ranges of TabRepo.
forest_tuned:
  _target_: sklearn.ensemble.RandomForestClassifier
  scaling: none
  impute: false
  search:
    max_leaf_nodes: {int: [5000, 50000]}
    min_samples_leaf: [1, 2, 3, 4, 5, 10, 20, 40, 80]
    max_features: [sqrt, log2, 0.5, 0.75, 1.0]
  cite: [breiman2001, pedregosa2011, salinas2024]
