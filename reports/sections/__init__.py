"""The parts that reports are assembled from. Each function yields blocks of the document."""
