"""Training GINE on an index's own graph."""
