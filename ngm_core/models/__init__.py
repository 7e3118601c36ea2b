"""The embedder, the cross-encoder and the language-model back ends."""
