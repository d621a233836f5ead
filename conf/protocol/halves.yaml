# The kernel paper's: unstratified halves of a table, or a fresh draw from a generator,
# with each class split evenly.
name: holdout
repeats: 200
test_fraction: 0.5
stratify: false
redraw: true
groups: null
scaling: none
train_sizes: []
