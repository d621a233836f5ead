"""What is to be run: the study, its splits, and the plan of its cells."""
