"""LanceDB holds the truth for each chunk; a snapshot holds what is derived from it."""
