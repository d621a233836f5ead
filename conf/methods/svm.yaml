# RBF support vector machine, on the paper's grid.
svm:
  _target_: plc.baselines.TunedSVMClassifier
  approximate: false
  C: [0.5, 1, 1.5]
  gamma: [0.5, 1, 1.5]
  relative_gamma: false
  cv: ${tuning.folds}
  scaling: null
  cite: [cortes1995]
