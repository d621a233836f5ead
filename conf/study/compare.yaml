# @package _global_
# Your data and classifiers against strong, quick baselines.
defaults:
  - override /methods: [majority, logistic, knn, plc_adaptive, svm_tuned, forest, boosting]

name: compare
