# Repeated k-fold cross-validation.
name: kfold
repeats: 4
folds: 5
stratify: true
groups: null
scaling: minmax
train_sizes: []
