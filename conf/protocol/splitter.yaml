# Any scikit-learn splitter: +protocol.splitter._target_=sklearn.model_selection.GroupKFold
name: splitter
splitter: {}
groups: null
scaling: minmax
train_sizes: []
