"""Prints the evidence figures of every data set under a folder: `make quality DATA=FOLDER`.

    python benchmarks/quality.py FOLDER [--preset NAME]... [--indexes FOLDER]

A data set is any folder in BEIR layout. Its index is kept, so that only the first run has to embed it.
"""

import argparse
from pathlib import Path

from ngm_core import Index
from ngm_core.evaluation.datasets import load_dataset
from ngm_core.evaluation.run import evaluate

METRICS = ["recall@2", "recall@5", "all_evidence@5", "evidence@5", "facts@5", "readings@5", "answer_found@5", "mrr"]


def current_index(path, corpus):
    """Compacting derives the postings and the graph by today's code."""
    index = Index.create(path, exist_ok=True)
    is_new = not index.info()["snapshot"]
    index.add(corpus, prune=True)
    if not is_new:
        index.compact()
    return index


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", action="append", help="by default, `default` and `hybrid`")
    parser.add_argument("--indexes", type=Path, default=Path("build/quality"), help="where the indexes are kept")
    arguments = parser.parse_args()
    root, presets = arguments.folder.resolve(), arguments.preset or ["default", "hybrid"]
    folders = sorted(path.parent for path in root.rglob("queries.jsonl"))
    if not folders:
        parser.error(f"{root} holds no folder with a queries.jsonl")

    print_row("Set", "Questions", "Preset", *METRICS)
    print_row(*["---"] * (3 + len(METRICS)))
    for folder in folders:
        name = folder.relative_to(root) if folder != root else Path(root.name)
        splits = sorted(path.stem for path in folder.glob("qrels/*.tsv"))
        dataset = load_dataset(folder, "dev" if "dev" in splits or not splits else splits[0])
        index = current_index(arguments.indexes / f"{name}.ngm", dataset.corpus)
        rows = evaluate(index, dataset.questions, presets)
        # For a set that the scorers were fitted on, only these rows mean anything.
        learned = [preset for preset in presets if index.pipeline.preset(preset).matching.pool == "chains"]
        for preset, figures in evaluate(index, dataset.questions, learned, held_out=True).items():
            rows[f"{preset}, held out"] = figures
        for preset, figures in sorted(rows.items()):
            cells = [
                f"{figures[each].mean:.{3 if each == 'mrr' else 1}f}" if each in figures else "" for each in METRICS
            ]
            print_row(name, len(dataset.questions), preset, *cells)


if __name__ == "__main__":
    main()
