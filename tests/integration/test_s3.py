"""An index on a real S3 server: one writer whatever stalls or gets lost, and readers that keep up."""

import contextlib
import itertools
import tarfile
import threading
import time

import lance
import pytest
import s3fs
from botocore.exceptions import EndpointConnectionError

from ngm_core import Index, NgmError, load_settings
from ngm_core.indexing.publisher import publish_snapshot
from ngm_core.store import lock, published
from ngm_core.store.manifest import read_manifest
from tests.support.contents import held, ids
from tests.support.corpora import towns
from tests.support.places import ARCHIVES
from tests.support.processes import ngm, wait_until


def test_sources_and_an_index_on_s3(s3, llm):
    for name, text in {
        "a.md": "# Olm\nThe Olm is a river.",
        "deep/b.txt": "Kestrany is a town.",
        ".x.txt": "No.",
    }.items():
        (s3 / "notes" / name).write_text(text)
    llm.reply = lambda _: '{"entities": [], "relations": []}'
    index = Index.create(
        s3 / "small.ngm", load_settings(graph={"extractor": "llm"}, llm={"base_url": llm.url, "model": "m"})
    )
    assert index.add("s3://bucket/notes/*.md").llm_calls == 1
    assert index.add("s3://bucket/notes").added == 1
    reader = Index.open("s3://bucket/small.ngm")
    assert ids(reader.search("Kestrany"))[0] == "s3://bucket/notes/deep/b.txt"
    (s3 / "notes/deep/b.txt").unlink()
    assert index.add("s3://bucket/notes", prune=True).deleted == 1
    assert len(ids(index.search("Kestrany"))) == 1
    wait_until(lambda: len(ids(reader.search("Kestrany"))) == 1)
    index.compact()
    assert not any(b"Kestrany" in path.read_bytes() for path in index.path.rglob("*") if path.is_file())
    assert "Check the AWS_" in ngm("info", "--index", index.path, AWS_SECRET_ACCESS_KEY="wrong").stderr


def test_one_writer_on_s3(s3, monkeypatch):
    index = Index.create(s3 / "locked.ngm")
    stale = read_manifest(index.path)
    with index.writing(), pytest.raises(NgmError, match="Another process is writing"):
        index.add({"text": "Second."})
    (index.path / "write.lock").write_text("a killed writer's")
    monkeypatch.setattr(lock, "LEASE_SECONDS", 2)
    with pytest.raises(NgmError, match="after it was killed"):
        index.add({"text": "Too soon."})
    wait_until(lambda: _adds(index))
    with pytest.raises(NgmError, match="Another writer has changed"), lock.write_lock(index.path) as held:
        publish_snapshot(held, stale)


def _adds(index):
    try:
        return index.add({"text": "Later."})
    except NgmError:
        return None


def take_over(index):
    """What another process does once a stalled writer's lease has run out."""
    (index.path / "write.lock").unlink()
    Index.open(index.path).add({"id": "successor", "text": "The successor's."})


def is_whole(index):
    """Its snapshot loads, and its table says the same."""
    reader = Index.open(index.path)
    before = held(reader)
    reader.compact()
    assert held(reader) == before
    return [text for _, text in before]


@pytest.mark.parametrize("step", ["Extracting", "Embedding", "Assembling"])
def test_a_writer_that_stalls_in_its_work_harms_nothing(s3, step):
    def stall(at, done, total):
        if (at, done) == (step, total):
            take_over(index)

    (index := Index.create(s3 / f"stalled-{step}.ngm")).add({"id": "first", "text": "First."})
    with pytest.raises(NgmError):
        index.add({"id": "late", "text": "Late."}, progress=stall)
    assert is_whole(index) == ["First.", "The successor's."]


@pytest.mark.parametrize("checks", range(1, 8))
def test_a_writer_that_stalls_just_after_a_check_harms_nothing(s3, monkeypatch, checks):
    """Each check comes before a publish or a clean-up."""

    def check_then_stall(self):
        check(self)
        if next(counts) == checks:
            take_over(index)

    (index := Index.create(s3 / f"checked-{checks}.ngm")).add({"id": "first", "text": "First."})
    index.add({"id": "first", "text": "First again."})
    check, counts = lock._Lease.check, itertools.count(1)
    monkeypatch.setattr(lock._Lease, "check", check_then_stall)
    with contextlib.suppress(NgmError):
        index.add({"id": "late", "text": "Late."})
    assert set(is_whole(index)) - {"Late."} == {"First again.", "The successor's."}


def test_a_stalled_writer_cannot_publish_while_its_successor_is_at_work(s3):
    index = Index.create(s3 / "overtaken.ngm")
    with lock.write_lock(index.path) as stalled:
        stalled.settle()
        stalled.check = lambda: None  # it has just passed
        (index.path / "write.lock").unlink()
        with index.writing() as successor:
            with pytest.raises(NgmError, match="taken over"):
                stalled.publish(b"{}")
            assert successor.add([{"text": "The successor's."}]).documents == 1


def test_a_stalled_writers_commit_is_not_merged_into_its_successors(empty, monkeypatch):
    def commit_in_between(dataset, predicate):
        monkeypatch.undo()
        lance.dataset(dataset.uri).delete("doc_id = 'b'")
        return dataset.delete(predicate)

    empty.add([{"id": name, "text": f"{name}."} for name in "abc"])
    monkeypatch.setattr(lance.LanceDataset, "delete", commit_in_between)
    with pytest.raises(NgmError, match="Another writer has changed"):
        empty.delete("a")
    assert is_whole(empty) == ["a.", "b.", "c."]


@pytest.mark.parametrize("error", [OSError("500"), EndpointConnectionError(endpoint_url="s3")], ids=type)
def test_writes_that_take_effect_and_lose_their_replies(s3, monkeypatch, error):
    def lossy(path, operation, **arguments):
        reply = call(path, operation, **arguments)
        if operation == "put_object":
            raise error
        return reply

    call = lock.s3_call
    monkeypatch.setattr(lock, "s3_call", lossy)
    index = Index.create(s3 / f"lossy-{type(error).__name__}.ngm")
    assert [index.add({"text": text}).snapshot for text in ("One.", "Two.")] == [1, 2]
    assert is_whole(index) == ["One.", "Two."]


def test_renewing_goes_on_after_s3_was_out_of_reach(s3, monkeypatch):
    def flaky(path, operation, **arguments):
        if is_down.is_set():
            failures.append(operation)
            raise EndpointConnectionError(endpoint_url="s3")
        return call(path, operation, **arguments)

    call, is_down, failures = lock.s3_call, threading.Event(), []
    monkeypatch.setattr(lock, "s3_call", flaky)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1)
    index = Index.create(s3 / "flaky.ngm")
    with index.writing() as writer:
        is_down.set()
        wait_until(lambda: failures[2:])
        is_down.clear()
        before = call(index.path / "write.lock", "head_object")["ETag"]
        wait_until(lambda: call(index.path / "write.lock", "head_object")["ETag"] != before, 10)
        assert writer.add([{"text": "Still mine."}]).snapshot == 1


def test_an_idle_reader_does_not_answer_from_an_old_snapshot(s3, monkeypatch):
    (index := Index.create(s3 / "idle.ngm")).add([{"id": name, "text": name} for name in "abc"])
    reader = Index.open(index.path)
    assert len(ids(reader.search("x"))) == 3
    index.delete("a")
    wait_until(lambda: reader.published._state[1].snapshot == 2, 20)  # with no question asked

    with reader.published._loading:  # as when a laptop sleeps: nothing is polled
        index.delete("b")
        time.sleep(published._FRESH_SECONDS + 0.5)
    assert ids(reader.search("x")) == ["c"]

    monkeypatch.setattr(published, "read_manifest", lambda root: 1 / 0)
    monkeypatch.setattr(published, "_OUT_OF_DATE_SECONDS", 2)
    assert "out of reach" in wait_until(lambda: reader.search("x").notes, 20)[0]
    monkeypatch.undo()
    index.delete("c")
    wait_until(lambda: not ids(reader.search("x")), 20)


def test_a_released_index_is_upgraded_on_s3(s3, tmp_path):
    with tarfile.open(ARCHIVES[0]) as archive:
        archive.extractall(tmp_path, filter="data")
    s3fs.S3FileSystem().put(f"{tmp_path}/index.ngm/", f"{s3}/released.ngm/", recursive=True)
    question, gold, _ = towns(60)[1][0]
    index = Index.open(s3 / "released.ngm")
    assert (ids(index.search(question, 2)), index.info()["graph_signal"]) == (gold, "gine")
