# A blend of a trend, conjunctions, a learned vote and PLC's graph: this project's extension.
plc_adaptive:
  _target_: plc.AdaptivePLCClassifier
  n_neighbors: 24
  smoothing: auto
  trend: true
  learn_metric: true
  learn_edges: true
  graph: true
  depths: [2, 10]
  grid_depths: 8
  max_crossings: 30
  twins: true
  scaling: raw
  cite: [plcbench]
