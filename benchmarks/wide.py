"""Every command and preset, on inputs of awkward shapes."""

import argparse
import json
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from reportlab.pdfgen.canvas import Canvas
from timing import NGM, milliseconds, process

from ngm_core import Index
from ngm_core.config.presets import BUILT_IN
from ngm_core.evaluation.datasets import load_dataset


def write_pdfs(folder: Path, texts: list[str]) -> None:
    words = cycle(" ".join(texts).encode("ascii", "ignore").decode().split())
    for number in range(100):
        canvas = Canvas(str(folder / f"{number}.pdf"))
        for _ in range(10):
            for line in range(40):
                canvas.drawString(40, 780 - 16 * line, " ".join(islice(words, 12)))
            canvas.showPage()
        canvas.save()


def write_tiny_files(folder: Path, texts: list[str]) -> None:
    for number, text in enumerate(islice(cycle(texts), 50_000)):
        (folder / f"{number}.txt").write_text(f"{number} {text[:50]}", encoding="utf-8")


def write_one_line(folder: Path, texts: list[str], megabytes: int) -> None:
    whole = " ".join(" ".join(texts).split())
    (folder / "one.txt").write_text((whole * (megabytes * 10**6 // len(whole) + 1))[: megabytes * 10**6], "utf-8")


def main(dataset: Path, folder: Path, megabytes: int) -> None:
    texts = [json.loads(line)["text"] for line in (dataset / "corpus.jsonl").read_bytes().splitlines()]
    questions = [each.text for each in load_dataset(dataset).questions[:30]]
    inputs = {
        "100 PDFs of 10 pages": write_pdfs,
        "50,000 tiny files": write_tiny_files,
        f"one line of {megabytes} MB": partial(write_one_line, megabytes=megabytes),
    }
    for name, write in inputs.items():
        (folder / name).mkdir()
        write(folder / name, texts)
        first, again = (process(NGM, "index", folder / name, "--index", folder / f"{name}.ngm") for _ in range(2))
        index = Index.open(folder / f"{name}.ngm")
        search = np.median(milliseconds(index.search, questions))
        print(
            f"{name}: {index.info()['chunks']:,} chunks, {first:.1f} s, again {again:.1f} s, search {search:.0f} ms",
            flush=True,
        )

    (index := Index.create(folder / "main.ngm")).add(dataset / "corpus.jsonl")
    for preset in BUILT_IN:
        print(f"search, {preset}: {np.median(milliseconds(partial(index.search, preset=preset), questions)):.1f} ms")
    long = " ".join(" ".join(texts[:200]).split()[:2000])
    print(f"search, 2,000 words: {np.median(milliseconds(index.search, [long] * 5)):.0f} ms")
    print(f"ask: {np.median(milliseconds(index.ask, questions)):.0f} ms")
    for command in (
        ["info"],
        ["ask", questions[0]],
        ["eval", dataset],
        ["export", "-o", folder / "a.graphml"],
        ["export", "-o", folder / "a.parquet"],
        ["delete", index.search(questions[0]).passages[0].doc_id],
        ["compact"],
    ):
        print(
            f"ngm {command[0]} {str(command[-1])[-8:]}: {process(NGM, *command, '--index', index.path):.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--megabytes", type=int, default=50)
    with tempfile.TemporaryDirectory() as scratch:
        main(folder=Path(scratch), **vars(parser.parse_args()))
