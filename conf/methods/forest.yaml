# Random forest, at scikit-learn's defaults.
forest:
  _target_: sklearn.ensemble.RandomForestClassifier
  n_estimators: 100
  max_features: sqrt
  max_depth: null
  min_samples_leaf: 1
  class_weight: null
  scaling: none
  impute: false
  cite: [breiman2001, pedregosa2011]
