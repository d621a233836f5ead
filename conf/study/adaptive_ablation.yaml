# @package _global_
# Adaptive PLC with each of its parts taken out in turn.
defaults:
  - beyond
  - override /methods: [plc_adaptive]

name: adaptive_ablation
variants:
  no_trend: {of: plc_adaptive, trend: false}
  no_conjunctions: {of: plc_adaptive, depths: null, grid_depths: null}
  no_metric: {of: plc_adaptive, learn_metric: false}
  no_graph: {of: plc_adaptive, graph: false}
  equal_edges: {of: plc_adaptive, learn_edges: false}
  one_neighbor: {of: plc_adaptive, n_neighbors: 1}
  smoothing_1: {of: plc_adaptive, smoothing: 1.0}
report:
  title: What each part of adaptive PLC contributes
