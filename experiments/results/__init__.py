"""What a run leaves: the store, scores and predictions, and the study's folder."""
