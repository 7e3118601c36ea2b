"""An index that a release stored opens whole, and takes writes. released/ has one for each format."""

import json
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

from ngm_core import Index, load_settings
from serve_app import changes
from tests.support.contents import ids
from tests.support.places import ARCHIVES


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def released(request, tmp_path):
    """The folder that it was unpacked to, and what the release read from it."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path, json.loads((tmp_path / "expected.json").read_text())


def test_it_opens_whole(released):
    folder, expected = released
    index = Index.open(folder / "index.ngm")
    for field in ("documents", "chunks", "graph_signal", "graph", "chunking", "scorers"):
        assert bool(index.info()[field]) and (field == "scorers" or index.info()[field] == expected["info"][field])
    assert index.info()["gine"]["weights"] == expected["info"]["gine"]["weights"]
    assert [asdict(index.document(each["doc_id"])) for each in expected["documents"]] == expected["documents"]
    assert {text: ids(index.search(text, 2)) for text in expected["searches"]} == expected["searches"]
    assert index.entity("kestrany").neighbours[0].relation == "lies by"
    assert len(ids(index.search("team", where={"team": "red"}))) == 2
    assert "m0" not in ids(index.search("Memo 0", 200))


def test_it_takes_writes(released):
    folder, expected = released
    index = Index.open(folder / "index.ngm", load_settings(graph={"extractor": "rules"}))
    assert index.add({"id": "new", "text": "Zebras graze by the Quillon Canal."}).added == 1
    assert index.add({"id": "town3", "text": "It has burnt down."}).replaced == 1
    assert changes.add_records(index, {"team": "red"}, [{"id": "goal", "text": "Lamps."}]).replaced == 1
    assert changes.delete(index, None, ["upload:faq.csv"]).deleted == 2
    assert index.delete("firm4").deleted == 1
    report = index.compact()
    assert (report.documents, index.info()["graph_signal"]) == (expected["info"]["documents"] - 2, "gine")
    assert ids(index.search("Where do zebras graze?"))[0] == "new"


def test_its_llm_replies_are_not_paid_for_again(released):
    folder, expected = released
    index = Index.open(folder / "index.ngm", load_settings(llm={"base_url": expected["llm_url"], "model": "scripted"}))
    report = index.add({"id": "olm", "text": "kestrany stands on the olm.", "year": 1}, dry_run=True)
    assert (report.replaced, report.llm_calls) == (1, 0)


def test_its_files_are_still_the_same_files(released):
    """They were indexed at another path, so to the index they have moved. Today's rules read each again."""
    folder, expected = released
    index = Index.open(folder / "index.ngm", load_settings(graph={"extractor": "rules"}))
    report = index.add(folder / "files", prune=True)
    assert report.documents == expected["info"]["documents"] + 1  # m0 is back
    assert not report.unchanged and index.add(folder / "files").unchanged == report.added + report.replaced
    assert changes.add_files(index, {"team": "red"}, [("plan.txt", b"The red team moves to Wexcombe.")]).replaced == 1
    corrected = changes.add_files(index, None, [("faq.csv", b"id,text\na,The canteen opens at noon.\n")])
    assert (corrected.replaced, corrected.deleted) == (1, 1)


def test_its_faults_are_gone(released):
    index = Index.open(released[0] / "index.ngm")
    assert ids(index.search("pay", where={"source": {"prefix": "/srv/format-1/files/public/"}})) == []
    assert ids(index.search("pay", where={"date": {"gte": 2020}})) == ["1"]
    assert len(ids(index.search("C#", preset="bm25"))) == 1 and ids(index.search("C", preset="bm25")) == []


def test_an_upgrade_that_is_cut_short_leaves_it_whole(released):
    folder, expected = released
    with pytest.raises(ZeroDivisionError):
        Index(folder / "index.ngm", load_settings()).compact(progress=lambda step, *_: 1 / (step != "Storing vectors"))
    assert json.loads((folder / "index.ngm/manifest.json").read_text())["format"] == expected["info"]["format"]
    with ThreadPoolExecutor(2) as replicas:
        opened = list(replicas.map(Index.open, [folder / "index.ngm"] * 2))
    assert [each.info()["chunks"] for each in opened] == [expected["info"]["chunks"]] * 2
