# The training part's most frequent class: the score to beat.
majority:
  _target_: sklearn.dummy.DummyClassifier
  strategy: prior
  scaling: none
  cite: []
