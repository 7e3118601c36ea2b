"""What must not stop an index from working: limits of the system, odd input, stray and damaged files."""

import gc
import json
import os
import shutil

import psutil
import pytest

from ngm_core import Index, NgmError
from ngm_core.execution.paths import sync
from tests.support.api import Api
from tests.support.contents import held, ids
from tests.support.corpora import write


def size(index):
    return sum(path.stat().st_size for path in index.path.rglob("*"))


def test_a_snapshot_closes_its_files_without_the_cycle_collector(towns_index, tmp_path):
    index, counts = Index.open(shutil.copytree(towns_index.path, tmp_path / "a")), []
    gc.disable()
    try:
        for number in range(8):
            index.add({"id": "x", "text": f"Update {number}."})
            for question in ("Which update?", "What are the main themes?"):
                index.search(question, where={"year": {"gt": 1800}})
            counts.append(psutil.Process().num_fds())
    finally:
        gc.enable()
    assert counts[-1] <= counts[1]


@pytest.mark.parametrize("large", ["metadata", "list", "title", "heading"])
def test_what_belongs_to_a_document_is_stored_once(tmp_path, large):
    def build(name, extra):
        text, index = "The river runs past the works. " * 2000, Index.create(tmp_path / name)
        fields = {"metadata": {"html": extra}, "list": {"tags": extra.split()}, "title": {"title": extra}}
        index.add(
            {"text": text} | fields[large] if large in fields else write(tmp_path / "a.md", f"## {extra}\n{text}")
        )
        return index

    extra = " ".join(f"w{number}" for number in range(10_000))
    small, big = build("small", "w0"), build("big", extra)
    assert big.info()["chunks"] > 60 and size(big) - size(small) < 30 * len(extra)
    if large == "metadata":
        assert [each.metadata["html"] for each in big.search("river").passages] == [extra] * 5


def test_half_an_emoji_anywhere_in_a_record(empty, tmp_path):
    half = "cut \ud83d"
    record = {"id": half, "title": half, "text": half, half: [half, {half: half}], "triples": [[half, half, "Leeds"]]}
    empty.add(write(tmp_path / "a.jsonl", json.dumps(record)))
    assert empty.document(half).metadata == {"cut ?": ["cut ?", {"cut ?": "cut ?"}]}
    reply = Api(empty).call("admin", "POST", "/v1/documents", content=json.dumps({"documents": [record]}))
    assert reply.json()["unchanged"] == 1 and empty.delete(half).deleted == 1


def test_a_heading_that_is_only_a_qualifier(empty, tmp_path):
    assert empty.add(write(tmp_path / "a.md", "Intro.\n\n## * (draft)\n\nMary Stone signed.")).chunks == 2


def test_the_files_that_a_file_manager_leaves(tmp_path):
    write(tmp_path / "a.ngm/.DS_Store", "junk")
    index = Index.create(tmp_path / "a.ngm")
    index.add({"id": "a", "text": "The Forth Bridge."})
    with pytest.raises(ZeroDivisionError):  # which leaves unfinished work
        index.add({"id": "b", "text": "The Tay Bridge."}, progress=lambda step, *_: 1 / (step != "Linking"))
    for path in list(index.path.rglob("*")):
        write(path / ".DS_Store" if path.is_dir() else path.with_name(f"._{path.name}"), "\0\0\0\1Bud1")
    assert ids(Index.open(index.path).search("bridge")) == ["a"]
    assert index.add({"id": "b", "text": "The Tay Bridge."}).embedded == 0
    assert index.compact().documents == 2


@pytest.mark.parametrize("damaged", ["lance/*/data/*", "lance/*/_versions/*.manifest"])
def test_a_damaged_table_is_named_and_searches_go_on(empty, damaged):
    empty.add({"id": "a", "text": "The Forth Bridge."})
    for path in empty.path.glob(damaged):
        os.truncate(path, path.stat().st_size // 2)
    index = Index.open(empty.path)
    changes = index.compact, lambda: index.add({"text": "B."}), lambda: index.delete("a")
    for change in changes:
        with pytest.raises(NgmError, match=r"Cannot read the table.*restore"):
            change()
    assert ids(index.search("bridge")) == ["a"]


def test_a_damaged_snapshot_is_made_again_by_compact(empty):
    empty.add({"id": "a", "text": "The Forth Bridge."})
    os.truncate(next(empty.path.glob("snapshots/*/*.bin")), 1000)
    with pytest.raises(NgmError, match="ngm compact"):
        empty.search("bridge")
    empty.compact()
    assert held(empty) == [("", "The Forth Bridge.")]


def test_a_writer_whose_lock_file_was_deleted_does_not_publish(empty):
    def take_over(step, *_):
        if step == "Embedding":
            (empty.path / "write.lock").unlink(missing_ok=True)

    with pytest.raises(NgmError, match="taken over"):
        empty.add({"text": "Late."}, progress=take_over)
    assert empty.info()["snapshot"] == 0


def test_a_file_is_flushed_through_a_descriptor_that_may_write(tmp_path, monkeypatch):
    """Windows refuses any other."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.write(descriptor, b"flushed"))
    sync(path := write(tmp_path / "a", ""))
    assert path.read_text() == "flushed"
