# CatBoost, at its defaults.
catboost:
  _target_: catboost.CatBoostClassifier
  verbose: 0
  allow_writing_files: false
  scaling: none
  encoding: native
  cite: [prokhorenkova2018]
