# Gradient-boosted trees, at scikit-learn's defaults.
boosting:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  max_iter: 100
  learning_rate: 0.1
  max_leaf_nodes: 31
  min_samples_leaf: 20
  l2_regularization: 0.0
  class_weight: null
  scaling: none
  encoding: native
  cite: [friedman2001, pedregosa2011]
