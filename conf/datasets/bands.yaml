# Cylinder bands. The recipe is inferred from the size that the paper gives.
bands:
  openml: 6332
  file: cylinder-bands.arff
  optional: true
  ignore: [timestamp, cylinder_number, customer, job_number, ink_color, cylinder_division,
    direct_steam, paper_mill_location, viscosity]
  numeric: [caliper, current_density, chrome_content]
  complete_rows: true
  ordinal: alphabetical
  digest: "ad39f483ae0aab55"
  source: UCI 32, from OpenML 6332
  credit: Evans
  cite: [uci, openml]
