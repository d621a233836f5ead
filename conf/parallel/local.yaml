# `n_jobs` worker processes on this machine.
backend: local
