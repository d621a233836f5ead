# PLC with one K for every row.
plc_fixed_k:
  _target_: plc.PLCClassifier
  smoothing: ${oc.select:methods.plc.smoothing,1.0}
  n_neighbors: 5
  tol: ${oc.select:methods.plc.tol,0.01}
  max_iter: ${oc.select:methods.plc.max_iter,200}
  metric: ${oc.select:methods.plc.metric,euclidean}
  metric_params: ${oc.select:methods.plc.metric_params,null}
  scaling: ${oc.select:methods.plc.scaling,null}
  cite: [alani2010]
