# Ionosphere, without its constant column.
ionosphere:
  bundled: ionosphere.csv
  ignore: [a02]
  source: UCI 52
  credit: Sigillito et al.
  cite: [uci]
