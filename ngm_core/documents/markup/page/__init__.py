"""An HTML page as a browser shows it: its tree, what is hidden, what a reader skips, and its blocks."""
