# @package _global_
# The comparison study on TabArena's classification tasks, each on its task's first split.
defaults:
  - compare
  - override /datasets: [tabarena]
  - override /protocol: task

name: tabarena
protocol:
  first: 1
report:
  metric: auc
