# @package _global_
# Both papers' methods on both papers' data, under the PLC paper's protocol.
defaults:
  - override /datasets:
      [two_spirals, german, bands, transfusion, cancer, haberman, spect, statlog_heart,
       hill_valley, ionosphere, mammographic, monk, parkinsons, pima, sonar, tic_tac_toe, wdbc,
       salmon, mixture]
  - override /methods: [parzen, gpc, gpc_opt, svm, knn, knn_ds, plc, lda, qda, kda]

name: combined
predictions: false
tuning:  # as in the papers
  metric: accuracy
  restarts: false
report:
  title: Both papers' methods on both papers' datasets
  reference: plc
