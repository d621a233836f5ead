# German credit, in its all-numeric form.
german:
  bundled: german.csv
  source: UCI 144
  credit: Hofmann
  cite: [uci]
