# Two interlocking spirals.
two_spirals:
  generator: two_spirals
  source: generated
  credit: Lang and Witbrock
  cite: [lang1988]
