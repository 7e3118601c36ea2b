"""ngm against plain RAG on one BEIR folder, in one run: whole-process indexing, and warm search."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from plain_rag import PlainRag
from timing import NGM, ROUNDS, milliseconds, process, seconds

from ngm_core import Index
from ngm_core.evaluation.datasets import load_dataset


def report(name: str, ours: float, plain: float, unit: str) -> None:
    print(
        f"{name:<28} ngm {ours:8.2f} {unit:<2}   plain RAG {plain:8.2f} {unit:<2}   ratio {ours / plain:.2f}",
        flush=True,
    )


def main(dataset: Path, folder: Path) -> None:
    corpus, vectors = dataset / "corpus.jsonl", folder / "plain.npy"
    questions = [question.text for question in load_dataset(dataset).questions]
    Index.create(folder / "warm-up").add({"text": "Downloading and converting the model are not timed."})

    plain_indexing = process(sys.executable, Path(__file__).with_name("plain_rag.py"), corpus, vectors)
    for engine in ("local", "ray"):
        ours = process(NGM, "index", corpus, "--index", folder / engine, "--engine", engine)
        report(f"index, {engine} engine", ours, plain_indexing, "s")

    again = process(NGM, "index", corpus, "--index", folder / "local")
    report("index again, unchanged", again, plain_indexing, "s")

    index = Index.open(folder / "local")
    systems = index.search, PlainRag(corpus, np.load(vectors)).search
    times: tuple[list[float], list[float]] = [], []
    for start in range(ROUNDS):
        for search, taken in zip(systems, times, strict=True):
            taken += milliseconds(search, questions[start::ROUNDS])
    for percentile in (50, 99):
        report(f"warm search, p{percentile}", *(float(np.percentile(taken, percentile)) for taken in times), "ms")
    index.search_many(questions)  # starts the workers
    each = 1000 * seconds(lambda: index.search_many(questions)) / len(questions)
    print(f"{'batch search, a question':<28} ngm {each:8.2f} ms   {each / np.mean(times[0]):.2f} of the single call")
    for name, *command in (("search", questions[0], "--index", index.path), ("--help",)):
        print(f"{f'cold `ngm {name}`':<28} ngm {process(NGM, name, *command):8.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().dataset, Path(scratch))
