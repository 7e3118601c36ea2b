"""What the learned scorers see. Fitting and search share this code, and no feature names a word or a corpus.

Each function gives one family of features, by name. Constant factors only bring a feature near [0, 1]. The weights were
fitted to these values, so after any change here the scorers must be fitted again.
"""
