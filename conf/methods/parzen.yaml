# Parzen windows, with the width of the paper's Eq. 17.
parzen:
  _target_: plc.baselines.ParzenClassifier
  bandwidth: silverman
  priors: null
  scaling: null
  cite: [parzen1962, silverman1986]
