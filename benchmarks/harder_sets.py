"""Writes a harder version of a BEIR folder."""

import argparse
import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path

from ngm_core.questions.typos import misspell, mistype

Change = Callable[[dict], list[dict]]


def same(record: dict) -> list[dict]:
    return [record]


def copies(record: dict) -> list[dict]:
    """Three versions, each without one word. By `copy_of`, any of them counts as the original."""
    rng, words = random.Random(record["_id"]), record["text"].split(" ")
    gaps = [rng.randrange(len(words)) if words[5:] else len(words) for _ in range(3)]
    texts = [" ".join(words[:gap] + words[gap + 1 :]) for gap in gaps]
    return [
        record | {"_id": f"{record['_id']}~{at}", "text": text, "copy_of": record["_id"]}
        for at, text in enumerate(texts)
    ]


# name -> (change to each document, change to each question)
KINDS: dict[str, tuple[Change, Change]] = {
    "untitled": (lambda record: [record | {"title": ""}], same),
    "copies": (copies, same),
    "lower-case": (same, lambda query: [query | {"text": query["text"].lower()}]),
    "misspelt": (same, lambda query: [query | {"text": misspell(query["text"], random.Random(query["text"]))}]),
    "mistyped": (
        same,
        lambda query: [query | {"text": misspell(query["text"], random.Random(query["text"]), mistype)}],
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    options = parser.parse_args()
    (options.target / "qrels").mkdir(parents=True)
    for split in (options.source / "qrels").iterdir():
        shutil.copyfile(split, options.target / "qrels" / split.name)
    for name, change in zip(("corpus.jsonl", "queries.jsonl"), KINDS[options.kind], strict=True):
        with (options.source / name).open(encoding="utf-8") as lines, (options.target / name).open("w") as out:
            out.writelines(json.dumps(each) + "\n" for line in lines for each in change(json.loads(line)))
