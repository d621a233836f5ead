# Wisconsin breast cancer (original), without its 16 incomplete rows.
cancer:
  bundled: cancer.csv
  complete_rows: true
  source: UCI 15
  credit: Wolberg
  cite: [uci]
