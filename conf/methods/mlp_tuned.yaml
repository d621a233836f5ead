# scikit-learn's multilayer perceptron, searched over the ranges of HPOBench.
mlp_tuned:
  _target_: sklearn.neural_network.MLPClassifier
  scaling: standard
  search:
    alpha: {log: [1.0e-8, 1]}
    learning_rate_init: {log: [1.0e-5, 1]}
    batch_size: {logint: [4, 256]}
    hidden_layer_sizes:  # 1 to 3 layers, 16 to 256 wide; HPOBench goes on to 1,024
      [[16], [64], [256], [16, 16], [64, 64], [256, 256], [16, 16, 16], [64, 64, 64], [256, 256, 256]]
  cite: [pedregosa2011, eggensperger2021]
