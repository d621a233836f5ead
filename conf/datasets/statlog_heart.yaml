# Statlog heart.
statlog_heart:
  bundled: statlog_heart.csv
  source: UCI 145
  credit: Statlog project
  cite: [uci]
