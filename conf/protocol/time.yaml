# Forward in time: each period is tested after training on all before it.
name: time
column: null
folds: 5  # test periods
groups: null
scaling: minmax
train_sizes: []
