"""How much of the exact top ten the vector search finds on real text, and how long it takes beside an exact scan.

The corpus is the sentences of some BEIR folders, each a document, beside a table of near-identical orders. It grows
through the sizes given. The last hundredth of each size is added as a delta, and ten documents are deleted.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import seconds

from ngm_core import Index
from ngm_core.models.embedding.embedder import load_embedder
from ngm_core.store.view import View
from ngm_core.text.sentences import sentence_spans

QUESTIONS_PER_SET, ORDERS = 60, 20_000
GOODS = ["desk", "lamp", "chair", "cable", "monitor", "printer", "shelf", "router", "stapler", "binder"]
TOWNS = ["Leeds", "York", "Bath", "Hull", "Derby", "Exeter", "Luton", "Dover", "Perth", "Ely"]


def read(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def sentences(folders: list[Path]) -> Iterator[tuple[str, str]]:
    for folder in folders:
        for record in read(folder / "corpus.jsonl"):
            spans = sentence_spans(record["text"])
            yield from ((record["text"][start:end][:300], folder.name) for start, end in spans if end - start > 30)


def exact(stored: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return np.sort(np.partition(stored @ vector, -10)[-10:])


def compare(view: View, vectors: np.ndarray) -> str:
    """A row that ties with the tenth counts as one of the ten."""
    stored = view.vectors(view.chunks)
    found = np.mean([view.nearest(each, 200)[1][:10] >= exact(stored, each)[0] - 1e-6 for each in vectors])
    ours = 1000 * seconds(lambda: [view.nearest(each, 200) for each in vectors]) / len(vectors)
    scan = 1000 * seconds(lambda: [exact(stored, each) for each in vectors]) / len(vectors)
    return f"{view.size:>9,} chunks: {100 * found:.2f}% found in {ours:.1f} ms, against {scan:.1f} for an exact scan"


def main(folders: list[Path], sizes: list[int], path: Path) -> None:
    rng = random.Random(0)
    orders = [(f"order: {at}; item: {rng.choice(GOODS)}; city: {rng.choice(TOWNS)}", "orders") for at in range(ORDERS)]
    rng.shuffle(texts := [*dict(sentences(folders)).items(), *orders])
    records = [{"id": at, "text": text, "set": name, "shelf": at % 100} for at, (text, name) in enumerate(texts)]
    questions = [each["text"] for folder in folders for each in read(folder / "queries.jsonl")[:QUESTIONS_PER_SET]]
    questions += [f"Which orders of a {item} went to {town}?" for item, town in zip(GOODS, TOWNS, strict=True)]
    filters = {
        "all": None,
        "a random third": {"shelf": {"lt": 33}},
        "half the sets": {"set": [each.name for each in folders[::2]]},
    }
    index = Index.create(path, exist_ok=True)
    for size in (min(size, len(records)) for size in sizes):
        index.add(records[: size - size // 110])
        index.add(records[size - size // 110 : size])
        index.delete(list(map(str, range(10))))
        assert len(index.info()["segments"]) == 2
        vectors = load_embedder(index.published.latest()[0].embedder, "auto").queries(questions)
        for name, where in filters.items():
            print(f"{name:<15}", compare(index.published.view(where), vectors), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=[31_000, 100_000, 250_000])
    parser.add_argument("--keep", type=Path, help="Where to leave the index.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.folders, options.sizes, options.keep or Path(scratch, "nearest.ngm"))
