# Tic-tac-toe endgames. The coding is inferred: K-NN matches the paper with x in the middle.
tic_tac_toe:
  bundled: tic_tac_toe.csv
  ordinal: [o, x, b]
  source: UCI 101
  credit: Aha
  cite: [uci]
