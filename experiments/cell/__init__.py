"""One cell: prepare, tune, fit and predict, and record what the result rests on."""
