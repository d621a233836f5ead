# Growth rings of Alaskan and Canadian salmon.
salmon:
  bundled: salmon.csv
  source: textbook
  credit: Johnson and Wichern
  cite: [johnson1998]
