# Repeated random splits, as in the PLC paper.
name: holdout
repeats: 20
test_fraction: 0.2
stratify: true
groups: null  # a column whose rows stay on one side of every split; looked for unless named, or "none"
scaling: minmax  # or standard, none; a method's own `scaling` outranks it
train_sizes: []  # shares or numbers of the training rows, for learning curves
