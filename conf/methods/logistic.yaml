# Logistic regression. On columns in [0, 1], this penalty is about C = 1 on z-scores.
logistic:
  _target_: sklearn.linear_model.LogisticRegression
  C: 30.0
  class_weight: null
  max_iter: 2000
  scaling: null
  cite: [hastie2009, pedregosa2011]
