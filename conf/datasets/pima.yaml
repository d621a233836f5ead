# Pima diabetes. Zeros are kept as values.
pima:
  bundled: pima.csv
  source: formerly UCI
  credit: Smith et al.
  cite: [smith1988]
