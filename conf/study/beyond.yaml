# @package _global_
# Adaptive PLC beside the PLC paper's methods and today's baselines.
defaults:
  - override /datasets:
      [two_spirals, german, bands, transfusion, cancer, haberman, spect, statlog_heart,
       hill_valley, ionosphere, mammographic, monk, parkinsons, pima, sonar, tic_tac_toe, wdbc]
  - override /methods:
      [parzen, gpc, gpc_opt, svm, knn, knn_ds, plc, svm_tuned, forest, boosting, plc_adaptive]

name: beyond
report:
  title: Adaptive PLC against the paper's methods and modern baselines
  reference: plc_adaptive
