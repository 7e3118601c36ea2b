import json
import shutil

import lancedb
import pytest
from filelock import FileLock

from ngm_core import Index, NgmError, UnreadFilesError, load_settings
from ngm_core.store.published import Published
from tests.support.contents import arrays, ids
from tests.support.corpora import towns, write_jsonl

A = {"id": "a", "title": "Olm", "text": "The Olm is a river.", "year": 2020}


def test_add_replace_and_delete(empty):
    assert empty.add([A, {"id": "b", "text": "Kestrany is a town."}]).added == 2
    again = empty.add([A, {"id": "b", "text": "Kestrany is a city."}])
    assert (again.unchanged, again.replaced, again.embedded, again.documents) == (1, 1, 1, 2)
    assert [passage.text for passage in empty.search("Kestrany").passages] == ["Kestrany is a city.", A["text"]]
    assert empty.add(A | {"year": 2021}).embedded == 0
    assert empty.search("Olm").passages[0].metadata == {"year": 2021}
    empty.delete(["b"])
    assert "Kestrany" not in repr(empty.search("Which town or city?"))
    empty.delete("a")
    assert empty.search("Olm").passages == []
    assert empty.add(A).documents == 1


def test_lancedb_holds_the_chunks(bridges):
    table = lancedb.connect(bridges.path / "lance").open_table(bridges.info()["table"]).to_arrow()
    assert len(table) == bridges.info()["chunks"]
    row = next(row for row in table.to_pylist() if row["doc_id"] == "menai")
    assert len(row["vector"]) == 384
    assert "Thomas Telford" in [mention["name"] for mention in row["mentions"]]


def test_small_changes_go_to_a_delta_and_show_at_once(towns_index, tmp_path):
    index = Index.open(shutil.copytree(towns_index.path, tmp_path / "copy"))
    records, questions = towns(150)
    index.delete("town0")
    index.add(
        {"id": "new", "title": "Quillon Foundry", "text": f"Quillon Foundry was founded in {records[3]['title']}."}
    )
    index.add({"id": "newer", "text": "Zebras graze by the Wexcombe Canal."})
    assert len(index.info()["segments"]) == 2
    assert "town0" not in ids(index.search(questions[0][0], 20))
    assert questions[0][2] not in repr(index.search(records[1]["title"], 20))
    assert ids(index.search("Which river runs through the town where Quillon Foundry was founded?", 2)) == [
        "new",
        "town1",
    ]
    assert ids(index.search("zebra", where={"doc_id": "newer"}, preset="bm25")) == ["newer"]

    index.delete("town1")  # past 1% of the base
    fresh = Index.create(tmp_path / "fresh")
    rows = lancedb.connect(index.path / "lance").open_table(index.info()["table"]).to_arrow().to_pylist()
    fresh.add(
        {"id": row["doc_id"], "title": row["title"], "text": row["text"], **json.loads(row["metadata"])} for row in rows
    )
    assert arrays(index) == arrays(fresh)


@pytest.mark.parametrize("step", ["Extracting", "Embedding", "Linking", "Assembling"])
def test_a_failed_build_leaves_the_last_snapshot_and_its_finished_work(empty, step):
    def fail(at, done, total):
        if (at, done) == (step, total):
            raise KeyboardInterrupt

    empty.add(A)
    before, change = arrays(empty), [A | {"text": "The Olm is a lake."}, {"id": "b", "text": "Kestrany is a town."}]
    with pytest.raises(KeyboardInterrupt):
        empty.add(change, progress=fail)
    assert arrays(empty) == before
    assert Index.open(empty.path).search("Olm").passages[0].text == A["text"]
    rerun = empty.add(change)
    assert (rerun.documents, rerun.chunks) == (2, 2)
    assert rerun.embedded == (2 if step == "Extracting" else 0)


def test_an_open_snapshot_outlives_its_files(empty):
    empty.add(A)
    view = Published(empty.path).view()
    for number in range(3):
        empty.add({"id": "a", "text": f"Edition {number}."})
    assert len(list((empty.path / "snapshots").iterdir())) == 2
    assert [chunk.text for chunk in view.read(view.chunks)] == [A["text"]]


def test_a_broken_file_is_named_and_left_out_whole(empty, tmp_path):
    good = write_jsonl(tmp_path / "good.jsonl", [A])
    (tmp_path / "bad.jsonl").write_text('{"id": "b", "text": "Fine."}\n{"id": "c", "text": \n')
    (tmp_path / "film.mov").write_bytes(bytes(range(256)))
    with pytest.raises(UnreadFilesError, match=r"bad\.jsonl, line 2") as caught:
        empty.add(tmp_path)
    assert caught.value.report.skipped == {"unknown format .mov": 1}
    assert [passage.source for passage in empty.search("fine").passages] == [str(good)]


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (["nowhere.jsonl"], "nowhere.jsonl does not exist"),
        ([], "no text to index"),
        ([{"text": " "}], "no text to index"),
        ([A, {"body": "x"}], 'Record 2: .* no "text" key'),
        ([A, A | {"text": "Another."}], r"'a' names two documents \(record 1; record 2\)"),
    ],
)
def test_bad_input_changes_nothing(empty, sources, message):
    with pytest.raises(NgmError, match=message):
        empty.add(sources)
    assert empty.info()["snapshot"] == 0


def test_an_unknown_id_deletes_nothing(empty):
    empty.add(A)
    with pytest.raises(NgmError, match="No document has the id 'b'"):
        empty.delete(["a", "b"])
    assert empty.info()["documents"] == 1


def test_a_second_writer_is_refused(empty):
    with FileLock(empty.path / "write.lock"), pytest.raises(NgmError, match="Another process is writing"):
        empty.add(A)


def test_folders_that_cannot_serve(bridges, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    for attempt in (Index.open, Index.create):
        with pytest.raises(NgmError, match="not an ngm index"):
            attempt(tmp_path)
    with pytest.raises(NgmError, match="is an index already"):
        Index.create(bridges.path)
    with pytest.raises(NgmError, match=r"made with the embedder model .*MiniLM-L6.*e5-small"):
        Index.open(bridges.path, load_settings(embedder={"model": "intfloat/e5-small-v2"}))
    (tmp_path / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(NgmError, match="Upgrade ngm"):
        Index.open(tmp_path)
