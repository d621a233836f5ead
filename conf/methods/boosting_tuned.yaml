# scikit-learn's gradient-boosted trees, searched over TabZilla's ranges for LightGBM, which they follow.
boosting_tuned:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
  scaling: none
  encoding: native
  search:
    learning_rate: {log: [0.01, 0.3]}
    max_leaf_nodes: {logint: [2, 4096]}
    l2_regularization: {log: [1.0e-8, 10]}
  cite: [friedman2001, pedregosa2011, mcelfresh2023]
