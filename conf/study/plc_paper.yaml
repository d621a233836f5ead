# @package _global_
# Al-Ani and Atiya (2010): PLC against six classifiers on 17 datasets.
defaults:
  - override /datasets:
      [two_spirals, german, bands, transfusion, cancer, haberman, spect, statlog_heart,
       hill_valley, ionosphere, mammographic, monk, parkinsons, pima, sonar, tic_tac_toe, wdbc]
  - override /methods: [parzen, gpc, gpc_opt, svm, knn, knn_ds, plc, plc_fixed_k]

name: plc_paper
diagnostics: [n_iter, converged, objective]
draw: [two_spirals]
predictions: false
tuning:  # as in the papers
  metric: accuracy
  restarts: false
report:
  kind: plc_paper
  test: paired
