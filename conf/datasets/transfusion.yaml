# Blood transfusion service centre.
transfusion:
  bundled: transfusion.csv
  source: UCI 176
  credit: Yeh
  cite: [uci]
