# RBF support vector machine on a wide grid; gamma is a multiple of scikit-learn's "scale".
svm_tuned:
  _target_: plc.baselines.TunedSVMClassifier
  approximate: true
  C: [0.25, 1, 4, 16, 64, 256]
  gamma: [0.03, 0.1, 0.3, 1, 3, 10]
  relative_gamma: true
  cv: ${tuning.folds}
  scaling: standard
  cite: [cortes1995]
