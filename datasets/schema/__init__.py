"""From a table of cells to a dataset: each column's role and reading, decided once and kept."""
