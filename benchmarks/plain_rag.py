"""Plain RAG, the speed baseline: sentence-transformers with its defaults, rank-bm25 and a NumPy dot product.

Run as a script, it indexes a JSONL corpus and saves the vectors.
"""

import json
import sys
from pathlib import Path

import numpy as np
from rank_bm25 import BM25Okapi
from sentence_transformers import SentenceTransformer


class PlainRag:
    def __init__(self, corpus: Path, vectors: np.ndarray | None = None) -> None:
        with corpus.open(encoding="utf-8") as lines:
            self.texts = [f"{record.get('title', '')} {record['text']}" for record in map(json.loads, lines)]
        self.model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
        self.vectors = self.model.encode(self.texts) if vectors is None else vectors
        self.bm25 = BM25Okapi([text.lower().split() for text in self.texts])

    def search(self, question: str, k: int = 5) -> list[str]:
        dense = self.vectors @ self.model.encode(question)
        lexical = self.bm25.get_scores(question.lower().split())
        return [self.texts[row] for row in np.argsort(-(dense + lexical / max(lexical.max(), 1e-9)))[:k]]


if __name__ == "__main__":
    np.save(sys.argv[2], PlainRag(Path(sys.argv[1])).vectors)
