# scikit-learn's multilayer perceptron, at its defaults.
mlp:
  _target_: sklearn.neural_network.MLPClassifier
  scaling: standard
  cite: [pedregosa2011]
