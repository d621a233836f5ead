"""The parts of `TunedSVMClassifier`: its kernel, its two solvers and its search."""
