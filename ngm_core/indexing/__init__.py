"""The indexing flow, its stages, and the in-process engine."""
