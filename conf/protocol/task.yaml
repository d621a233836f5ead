# The splits of each dataset's OpenML task.
name: task
first: null  # use only so many of them
groups: null
scaling: minmax
train_sizes: []
