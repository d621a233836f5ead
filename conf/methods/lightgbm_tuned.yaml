# LightGBM, searched over the ranges of TabZilla.
lightgbm_tuned:
  _target_: lightgbm.LGBMClassifier
  n_jobs: 1
  verbose: -1
  min_data_per_group: 100  # its default; listed, so that it can be tuned
  scaling: none
  encoding: native
  search:
    learning_rate: {log: [0.01, 0.3]}
    num_leaves: {logint: [2, 4096]}
    reg_alpha: {log: [1.0e-8, 10]}
    reg_lambda: {log: [1.0e-8, 10]}
    min_data_per_group: {logint: [2, 100]}  # TabArena's: at 100, a small table's categories go unused
  cite: [ke2017, mcelfresh2023, erickson2025]
