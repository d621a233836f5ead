"""`compare`: the command's work as one Python call."""
