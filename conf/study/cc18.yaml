# @package _global_
# The comparison study on the OpenML-CC18 suite, cut to a size that one machine can run.
defaults:
  - compare
  - override /datasets: [cc18]

name: cc18
max_rows: 2000
