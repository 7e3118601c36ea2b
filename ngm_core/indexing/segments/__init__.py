"""From the chunk table to the segments that a search reads."""
