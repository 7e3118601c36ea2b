"""Living with an index: edits, pruning, erasure, crashes, a new embedder, export."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from ngm_core import Index, NgmError, load_settings
from ngm_core.documents.markup import plain
from ngm_core.indexing.segments import derive
from tests.support.contents import arrays, held, ids
from tests.support.corpora import towns, write_jsonl
from tests.support.processes import NGM, ngm, wait_until

TEXTS = [record["text"] for record in towns(4)[0]]
changes = st.lists(st.tuples(st.sampled_from("abcd"), st.none() | st.sampled_from(TEXTS)), min_size=2, max_size=6)


def apply(index, steps):
    left = {}
    for name, text in steps:
        if text:
            index.add({"id": name, "text": text})
            left[name] = text
        elif left.pop(name, None):
            index.delete(name)
        if index.info()["documents"]:  # at once, be it through a delta
            seen = index.search("Which town?", 20, {"doc_id": list("abcd")}).passages
            assert {each.doc_id: each.text for each in seen} == left
    return [{"id": name, "text": text} for name, text in left.items()]


@settings(max_examples=12)
@given(changes)
def test_any_changes_equal_a_fresh_build_of_what_is_left(steps):
    with tempfile.TemporaryDirectory() as folder:
        index, fresh = Index.create(f"{folder}/a"), Index.create(f"{folder}/b")
        if left := apply(index, steps):
            fresh.add(left)
            assert arrays(index) == arrays(fresh)
        assert index.search(TEXTS[0]).passages == fresh.search(TEXTS[0]).passages


def what_it_shows(index):
    """All that does not rest on corpus statistics, which a delta borrows from its base."""
    shown = {"documents": held(index)}
    for record in towns(4)[0]:
        name = record["title"]
        entity = index.entity(name)
        shown[name] = (
            sorted(ids(index.search(name.split()[0], 20, preset="bm25"))),
            sorted(each.text for each in index.search(record["text"], 1, preset="dense").passages),
            sorted(each.doc_id for each in entity.documents),
            sorted(each.name for each in entity.neighbours),
        )
    return shown


@settings(max_examples=6)
@given(changes, st.sampled_from(["firm9", "town20"]))
def test_changes_through_a_delta_equal_a_fresh_build_before_and_after_compacting(steps, deleted):
    base = towns(30)[0]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(derive, "MAX_DELTA", 1)
        index, fresh = Index.create(f"{folder}/a"), Index.create(f"{folder}/b")
        index.add(base)
        index.delete(deleted)
        fresh.add([*apply(index, steps), *(record for record in base if record["id"] != deleted)])
        assert (len(index.info()["segments"]), len(fresh.info()["segments"])) == (2, 1)
        assert what_it_shows(index) == what_it_shows(fresh)
        index.compact()
        assert arrays(index) == arrays(fresh)


def test_indexing_again_follows_the_folder(empty, tmp_path, monkeypatch):
    (folder := tmp_path / "in").mkdir()
    for name, text in {"a.txt": "Otters.", "b.txt": "Badgers.", "c.csv": "kind,legs\nant,6\nemu,2\n"}.items():
        (folder / name).write_text(text)
    write_jsonl(folder / "d.jsonl", [{"id": "x", "text": "Yaks."}, {"id": "y", "text": "Zebras."}])
    empty.add([folder, {"id": "own", "text": "Not from the folder."}])
    (folder / "b.txt").unlink()
    (folder / "c.csv").write_text("kind,legs\nant,6\nemu,3\n")
    write_jsonl(folder / "d.jsonl", [{"id": "x", "text": "Yaks."}])
    monkeypatch.setattr(plain, "read_text", None)  # an unchanged file is not converted again
    report = empty.add(folder)
    assert (report.added, report.deleted, report.unchanged, report.embedded, report.documents) == (1, 2, 3, 1, 6)
    assert empty.add(f"{folder}/*.txt", prune=True).deleted == 1
    (folder / "d.jsonl").write_text("{torn")
    with pytest.raises(NgmError, match="not valid JSON"):
        empty.add(folder, prune=True)
    assert empty.info()["documents"] == 5
    write_jsonl(folder / "d.jsonl", [{"id": "x", "text": "Yaks."}])
    assert json.loads(ngm("index", folder, "--index", empty.path, "--prune", "--json").stdout)["documents"] == 5

    shutil.rmtree(folder)
    with pytest.raises(NgmError, match="does not exist"):
        empty.add(folder, prune=True)
    folder.mkdir()
    with pytest.raises(NgmError, match="nothing was pruned"):
        empty.add(folder, prune=True)
    assert empty.delete(str(folder / "c.csv")).deleted == 2
    assert empty.delete(f"{folder}/").documents == 1


def test_deleted_text_is_nowhere_once_compacted(towns_index, tmp_path, llm):
    def holders():
        files = (path for path in index.path.rglob("*") if path.is_file())
        return {path.relative_to(index.path).parts[0] for path in files if b"Xylopol" in path.read_bytes()}

    llm.reply = lambda _: '{"entities": [{"name": "Xylopol", "type": "x", "description": "Secret."}], "relations": []}'
    chosen = load_settings(graph={"extractor": "llm"}, llm={"base_url": llm.url, "model": "m"})
    index = Index.open(shutil.copytree(towns_index.path, tmp_path / "a"), chosen)
    index.add({"id": "secret", "text": "The recipe is kept in Xylopol."})
    index.compact()
    assert holders() == {"lance", "snapshots", "llm-replies"}
    reader = index.published.view()
    index.delete("secret")
    assert "Xylopol" not in repr(index.search("Where is the recipe kept?").matches)
    assert ngm("compact", "--index", index.path).returncode == 0
    assert holders() == set()
    assert any("Xylopol" in chunk.text for chunk in reader.read(reader.chunks))


KILLED = """
import os, sys, ngm_core, ngm_core.indexing.chunk_builder as chunks
chunks._CHUNKS_PER_FRAGMENT = 10
def progress(step, done, total):
    if step == sys.argv[3] and done == min(total, 2):
        os.kill(os.getpid(), 9)
ngm_core.Index.open(sys.argv[1]).add(sys.argv[2], progress=progress)
"""


@pytest.mark.parametrize(("step", "redone"), [("Reading", 40), ("Embedding", 20), ("Assembling", 0)])
def test_a_killed_build_leaves_the_last_snapshot_and_its_finished_batches(empty, tmp_path, step, redone):
    empty.add({"id": "old", "text": "Old."})
    corpus = write_jsonl(tmp_path / "a.jsonl", towns(20)[0])
    assert subprocess.run([sys.executable, "-c", KILLED, empty.path, corpus, step]).returncode == -signal.SIGKILL
    assert ids(empty.search("town")) == ["old"]
    report = empty.add(corpus)
    assert (report.embedded, report.documents) == (redone, 41)


def test_a_build_killed_on_ray(empty, tmp_path):
    empty.add({"id": "old", "text": "Old."})
    command = "index", write_jsonl(tmp_path / "a.jsonl", towns(1200)[0]), "--index", empty.path
    with psutil.Popen([NGM, *command, "--engine", "ray"]) as job:
        wait_until(lambda: any(empty.path.glob("lance/*.unfinished/*.json")))
        workers = [each for each in job.children(recursive=True) if "MapWorker" in " ".join(each.cmdline())]
        job.kill()
    assert workers and ids(empty.search("town")) == ["old"]
    wait_until(lambda: all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(workers, 1)[1]))
    report = json.loads(ngm(*command, "--json").stdout)
    assert report["embedded"] < 2400 and report["documents"] == 2401


@pytest.mark.parametrize("room", [4_000, 100_000, 200_000])
def test_running_out_of_room(empty, tmp_path, room):
    empty.add({"id": "old", "text": "Old."})
    corpus = write_jsonl(tmp_path / "a.jsonl", towns(100)[0])
    done = subprocess.run(
        [NGM, "index", corpus, "--index", empty.path],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1 and "The last snapshot is whole" in done.stderr and "Traceback" not in done.stderr
    assert ids(empty.search("town")) == ["old"]
    assert empty.add(corpus).documents == 201


def test_the_embedder_changes_without_extracting_again(bridges, tmp_path):
    index, steps = Index.open(shutil.copytree(bridges.path, tmp_path / "a")), set()
    report = index.change_embedder("intfloat/e5-small-v2", progress=lambda step, *_: steps.add(step))
    assert report.embedded == report.chunks and not steps & {"Reading", "Extracting"}
    assert (index.info()["embedder"]["query_prefix"], report.edges) == ("query: ", bridges.info()["edges"])
    assert len(list((index.path / "lance").iterdir())) == 1
    assert ids(index.search("Who designed the Garabit viaduct?", preset="dense"))[0] == "garabit"


def test_export(empty, tmp_path):
    empty.add({"id": "a<b", "text": "We met Ada Byron & \x01 International Business Machines (IBM)."})
    assert ngm("export", "--index", empty.path, cwd=tmp_path).returncode == 0
    assert "exists" in ngm("export", "--index", empty.path, cwd=tmp_path).stderr
    graph = networkx.read_graphml(tmp_path / "empty.graphml")
    named = {(graph.nodes[a]["label"], edge["kind"], graph.nodes[b]["label"]) for a, b, edge in graph.edges(data=True)}
    assert ("IBM", "alias", "International Business Machines") in named
    folder = empty.export(tmp_path / "tables", "parquet")
    tables = {path.stem: parquet.read_table(path) for path in Path(folder).iterdir()}
    assert (len(tables["nodes"]), len(tables["edges"])) == (len(graph), len(graph.edges))
    assert tables["chunks"]["doc_id"].to_pylist() == ["a<b"] and len(tables["mentions"]) >= len(graph)
