# A Gaussian mixture per class, with the components chosen by BIC.
gmm:
  _target_: plc.baselines.GaussianMixtureClassifier
  max_components: 5
  scaling: null
  cite: [hastie2009]
