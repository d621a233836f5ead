# Sonar: mines against rocks.
sonar:
  bundled: sonar.csv
  source: UCI 151
  credit: Sejnowski and Gorman
  cite: [uci]
