"""PDF files, scans and pictures of text."""
