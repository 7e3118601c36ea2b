"""Build, open and search synthetic indexes of several sizes. The vectors are precomputed, so no time here includes
embedding the corpus."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import torch
from matplotlib.figure import Figure
from synthetic import write_corpus
from timing import NGM, milliseconds, process, seconds

from ngm_core import Index
from ngm_core.arrays import best
from ngm_core.models.embedding.embedder import load_embedder
from ngm_core.training.gine.pairs import MakePairs, anchors
from ngm_core.training.gine.trainer import GineTrainer, TrainingJob

REPLICA = """
import json, sys, time, psutil
started = time.perf_counter()
from ngm_core import Index
index, questions = Index.open(sys.argv[1]), json.load(sys.stdin)
index.search(questions[0])
opened = time.perf_counter() - started
for question in questions:
    index.search(question)
memory = psutil.Process().memory_info()
print(json.dumps({"open_s": opened, "replica_gb": (memory.rss - memory.shared) / 1e9}))
"""


def build(corpus: Path, index: Path, engine: str) -> tuple[float, float]:
    """Seconds, and the peak memory of all its processes. Mapped files do not count: the system can drop their pages."""
    command = [NGM, "index", corpus, "--index", index, "--vector-column", "vector", "--engine", engine]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None:
            try:
                used = [each.memory_info() for each in [job, *job.children(recursive=True)]]
                peak = max(peak, sum(each.rss - each.shared for each in used))
            except psutil.Error:  # a process ended meanwhile
                pass
            time.sleep(0.25)
    assert job.returncode == 0
    return time.perf_counter() - started, peak / 1e9


def found_by_the_codes(index: Index, questions: list[str]) -> float:
    """The share of the exact ten nearest chunks that the search gives."""
    view = index.published.view()
    vectors = load_embedder(view.manifest.embedder, "auto").queries(questions)
    exact = (best(row, 10) for row in vectors @ view.vectors(view.chunks).T)
    return 100 * float(
        np.mean([np.isin(top, view.nearest(vector, 10)[0]) for top, vector in zip(exact, vectors, strict=True)])
    )


def training_step(index: Index) -> float:
    """Milliseconds, on one worker."""
    manifest, view = index.published.latest()
    with tempfile.TemporaryDirectory() as folder:
        nodes = anchors(view, 500, validation=False)
        pairs = MakePairs(Path(folder), index.path, manifest, "auto")((np.arange(len(nodes)), nodes))
        job = TrainingJob(index.path, manifest, [pairs], index.settings.training, Path(folder))
        trainer = GineTrainer(job, None, torch.device("cpu"))
        return 1000 * float(np.median([seconds(lambda: trainer.train_step(trainer.model, 0, 1)) for _ in range(40)]))


def measure(size: int, folder: Path, with_ray: bool) -> dict[str, float]:
    corpus, path = folder / f"{size}.parquet", folder / f"{size}.ngm"
    planted = write_corpus(corpus, size)
    questions = [text for text, _ in planted]
    row = dict(zip(("build_s", "peak_gb"), build(corpus, path, "local"), strict=True))
    if with_ray:
        row["build_on_ray_s"] = build(corpus, folder / f"{size}-ray.ngm", "ray")[0]
    row["disk_gb"] = sum(each.stat().st_size for each in path.rglob("*")) / 1e9
    row |= json.loads(
        subprocess.check_output([sys.executable, "-c", REPLICA, path], input=json.dumps(questions).encode())
    )
    index = Index.open(path)
    found = [len(gold & {each.doc_id for each in index.search(text).passages}) / 2 for text, gold in planted]
    row |= {"nodes": index.info()["nodes"], "recall@5": 100 * float(np.mean(found))}
    row["search_ms"] = float(np.median(milliseconds(index.search, questions)))
    row["filtered_ms"] = float(np.median(milliseconds(partial(index.search, where={"shelf": 7}), questions)))
    row["exact_top_10"] = found_by_the_codes(index, questions)
    row["training_step_ms"] = training_step(index)
    row["unchanged_s"] = process(
        NGM, "index", corpus, "--index", path, "--vector-column", "vector", "--engine", "local"
    )
    index.add({"id": "first", "text": "The first write loads the writer's libraries."})
    row["add_s"] = seconds(lambda: index.add({"id": "new", "text": "A new document."}))
    row["edit_s"] = seconds(lambda: index.add({"id": "17", "text": "An edited document."}))
    row["delete_s"] = seconds(lambda: index.delete("18"))
    return row


def plot(rows: dict[int, dict[str, float]], path: Path) -> None:
    figure = Figure((10, 3), layout="constrained")
    panels = {"build_s": "Build, seconds", "disk_gb": "Disk, GB", "search_ms": "Warm search p50, ms"}
    for axes, (key, title) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        values = [row[key] for row in rows.values()]
        axes.plot(list(rows), values, marker="o")
        scale = {"ylim": (0, 1.3 * max(values))} if key == "search_ms" else {"yscale": "log"}
        axes.set(title=title, xlabel="chunks", xscale="log", **scale)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--ray-at", type=int, default=100_000, help="The size that is also built on Ray.")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--keep", type=Path, help="A folder to leave the indexes in.")
    options, rows = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            rows[size] = measure(size, options.keep or Path(scratch), size == options.ray_at)
            print(size, {key: round(value, 2) for key, value in rows[size].items()}, flush=True)
    if options.plot:
        plot(rows, options.plot)
