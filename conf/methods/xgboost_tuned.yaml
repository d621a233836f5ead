# XGBoost, searched over the ranges of TabZilla.
xgboost_tuned:
  _target_: xgboost.XGBClassifier
  enable_categorical: true
  verbosity: 0
  scaling: none
  encoding: native
  search:
    learning_rate: {log: [0.01, 0.3]}
    max_depth: {logint: [2, 12]}
    reg_alpha: {log: [1.0e-8, 1]}
    reg_lambda: {log: [1.0e-8, 1]}
  cite: [chen2016, mcelfresh2023]
