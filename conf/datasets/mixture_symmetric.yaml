# The kernel paper's mixture, with the probable misprint (3/2, 1/2) read as (3/2, 3/2).
mixture_symmetric:
  generator: normal_mixture
  params:
    means:
      - [[-1.5, -1.5], [0.5, 0.5]]
      - [[1.5, 1.5], [-0.5, -0.5]]
    covariance: [[0.8, -0.5], [-0.5, 0.8]]
    rows_per_class: 100
  source: generated
  credit: Ferreira and Amaral
  cite: [ferreira]
