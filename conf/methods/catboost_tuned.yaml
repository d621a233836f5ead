# CatBoost, searched over the ranges of TabRepo.
catboost_tuned:
  _target_: catboost.CatBoostClassifier
  verbose: 0
  allow_writing_files: false
  scaling: none
  encoding: native
  search:
    learning_rate: {log: [0.005, 0.1]}
    depth: {int: [4, 8]}
    l2_leaf_reg: {uniform: [1, 5]}
    max_ctr_complexity: {int: [1, 5]}
    one_hot_max_size: [2, 3, 5, 10]
  cite: [prokhorenkova2018, salinas2024]
