"""Finding chunks by their terms, their vectors or their communities."""
