"""Matching the question's names to the graph's nodes."""
