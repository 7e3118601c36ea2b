"""Fitting the chain scorers on labelled questions."""
