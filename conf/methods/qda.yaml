# Quadratic discriminant.
qda:
  _target_: plc.baselines.QuadraticDiscriminantClassifier
  priors: null
  scaling: null
  cite: [hastie2009]
