# The kernel paper's normal mixture, as printed.
mixture:
  generator: normal_mixture
  params:
    means:
      - [[-1.5, -1.5], [0.5, 0.5]]
      - [[1.5, 0.5], [-0.5, -0.5]]
    covariance: [[0.8, -0.5], [-0.5, 0.8]]
    rows_per_class: 100
  source: generated
  credit: Ferreira and Amaral
  cite: [ferreira]
