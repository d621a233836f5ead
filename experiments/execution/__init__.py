"""Running cells: in batches, in worker processes, here or on a cluster."""
