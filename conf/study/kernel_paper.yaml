# @package _global_
# Ferreira and Amaral: the kernel discriminant against the classical ones.
defaults:
  - override /protocol: halves
  - override /datasets: [salmon, mixture, mixture_symmetric]
  - override /methods: [lda, qda, kda, logistic, knn]

name: kernel_paper
draw: [mixture, mixture_symmetric]
predictions: false
tuning:  # as in the papers
  metric: accuracy
  restarts: false
report:
  kind: kernel_paper
