# XGBoost, at its defaults.
xgboost:
  _target_: xgboost.XGBClassifier
  enable_categorical: true
  verbosity: 0
  scaling: none
  encoding: native
  cite: [chen2016]
