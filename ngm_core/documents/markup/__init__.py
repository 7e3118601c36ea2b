"""Web pages, books, Markdown, notebooks, source code and plain text."""
