# Mammographic mass: the 830 complete rows. The paper counts 814.
mammographic:
  bundled: mammographic.csv
  complete_rows: true
  source: UCI 161
  credit: Elter
  cite: [uci]
