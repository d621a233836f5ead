"""Where datasets come from: the user's files and frames, recipes, downloads and OpenML."""
