"""Selecting the passages that cover a question's demand."""
