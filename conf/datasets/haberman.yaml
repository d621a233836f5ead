# Haberman's survival.
haberman:
  bundled: haberman.csv
  source: UCI 43
  credit: Haberman
  cite: [uci]
