# Logistic regression. Its default penalty is meant for z-scores, whatever the protocol.
logistic:
  _target_: sklearn.linear_model.LogisticRegression
  class_weight: null
  max_iter: 1000
  scaling: standard
  cite: [hastie2009, pedregosa2011]
