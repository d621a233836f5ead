backend: dask
address: null  # a running scheduler; without one, a local cluster of `n_jobs` workers starts
