# LightGBM, at its defaults.
lightgbm:
  _target_: lightgbm.LGBMClassifier
  n_jobs: 1
  verbose: -1
  scaling: none
  encoding: native
  cite: [ke2017]
