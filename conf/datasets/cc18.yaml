# The 72 datasets of the OpenML-CC18 suite.
cc18:
  suite: 99
