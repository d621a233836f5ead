# MONK's first problem, on the full grid of its attributes.
monk:
  generator: monk
  source: generated, as UCI 70
  credit: Wnek
  cite: [uci]
