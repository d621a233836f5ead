# Kernel discriminant, with a full bandwidth matrix per class.
kda:
  _target_: plc.baselines.KernelDiscriminantClassifier
  bandwidth: auto
  priors: null
  scaling: null
  cite: [ferreira, duong2004]
