# Linear discriminant.
lda:
  _target_: plc.baselines.LinearDiscriminantClassifier
  priors: null
  scaling: null
  cite: [hastie2009]
