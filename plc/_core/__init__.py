"""What every estimator shares. Nothing is imported here, so that each part loads alone."""
