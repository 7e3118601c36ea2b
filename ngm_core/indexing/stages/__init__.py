"""The stages from files to rows of the chunk table. None of them looks beyond its own task."""
