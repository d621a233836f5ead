# @package _global_
# The choices that the PLC paper leaves open, varied one at a time.
defaults:
  - override /datasets:
      [two_spirals, german, bands, transfusion, cancer, haberman, spect, statlog_heart,
       hill_valley, ionosphere, mammographic, monk, parkinsons, pima, sonar, tic_tac_toe, wdbc]
  - override /methods: [plc]

name: plc_ablation
variants:
  plc_smoothing_0.1: {of: plc, smoothing: 0.1}
  plc_smoothing_0.25: {of: plc, smoothing: 0.25}
  plc_smoothing_0.5: {of: plc, smoothing: 0.5}
  plc_smoothing_2: {of: plc, smoothing: 2.0}
  plc_smoothing_4: {of: plc, smoothing: 4.0}
  plc_smoothing_8: {of: plc, smoothing: 8.0}
  plc_fixed_k_3: {of: plc, n_neighbors: 3}
  plc_fixed_k_5: {of: plc, n_neighbors: 5}
  plc_fixed_k_9: {of: plc, n_neighbors: 9}
  plc_fixed_k_15: {of: plc, n_neighbors: 15}
  plc_fixed_k_25: {of: plc, n_neighbors: 25}
  plc_local_1: {of: plc, n_local: 1}
  plc_local_5: {of: plc, n_local: 5}
  plc_local_10: {of: plc, n_local: 10}
  plc_local_25: {of: plc, n_local: 25}
  plc_scaling_standard: {of: plc, scaling: standard}
  plc_scaling_none: {of: plc, scaling: none}
  plc_as_printed: {of: plc, adapt_sweeps: null}
diagnostics: [n_iter, converged, objective]
predictions: false
tuning:  # as in the papers
  metric: accuracy
  restarts: false
report:
  kind: plc_ablation
