# Splits that come with the data: a column of test folds, or of the words train and test; or `test_data`.
name: given
column: null
groups: null
scaling: minmax
train_sizes: []
