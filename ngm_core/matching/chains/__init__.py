"""Evidence chains: the candidates for each hop, their features, the scorers and the beam search."""
