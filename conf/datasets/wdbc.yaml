# Wisconsin diagnostic breast cancer.
wdbc:
  bundled: wdbc.csv
  source: UCI 17
  credit: Wolberg et al.
  cite: [uci]
