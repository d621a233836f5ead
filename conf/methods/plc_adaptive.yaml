# PLC that learns its metric, weights and smoothing: this project's extension.
plc_adaptive:
  _target_: plc.AdaptivePLCClassifier
  scaling: none
  cite: [alani2010]
