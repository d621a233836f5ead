# SPECT heart.
spect:
  bundled: spect.csv
  source: UCI 95
  credit: Cios, Kurgan and Goodenday
  cite: [uci]
