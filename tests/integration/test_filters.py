"""Filters on values as tables really write them."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pytest

from ngm_core import Index, NgmError, load_settings
from ngm_core.integrations import langchain
from tests.support.api import Api
from tests.support.contents import ids
from tests.support.corpora import write, write_jsonl
from tests.support.files import write_pdf
from tests.support.processes import ngm

TABLE = """id,text,date,year,price,live,version,zip
a,A row.,2019-12-31,1890.0,1.50,TRUE,1.1,01234
b,A row.,2020-01-01 00:00:00,1891.0,15,FALSE,1.10,1234
c,A row.,2020-12-31T23:30:00-05:00,1890.5,1.05,true,2,1234.0
d,A row.,2021-03-04T10:00:00,,,,,
e,A row.,,,,,,
f,A row.,04/03/2021,,,,,
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    index = Index.create(folder / "a.ngm")
    index.add(write(folder / "hr" / "a.csv", TABLE))
    return index


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"date": {"gte": 2020}}, "bcd"),
        ({"date": {"gt": "2020"}}, "d"),
        ({"date": {"lte": "2020"}}, "abc"),
        ({"date": {"lt": "2020-01-01"}}, "a"),
        ({"date": {"gte": "2020-12", "lte": "2020-12"}}, "c"),
        ({"date": {"lte": date(2021, 3, 4)}}, "abcd"),
        ({"date": {"gt": datetime(2021, 3, 4, 9)}}, "d"),
        ({"date": {"gte": datetime(2021, 3, 4, 11)}}, ""),
        ({"date": {"gte": datetime(2021, 1, 1, tzinfo=UTC)}}, "cd"),
        ({"date": "2020-01-01"}, "b"),
        ({"year": 1890}, "a"),
        ({"year": "1890"}, "a"),
        ({"year": np.int64(1891)}, "b"),
        ({"year": {"gte": "1891-01-01"}}, "b"),
        ({"price": 1.5}, "a"),
        ({"live": True}, "ac"),
        ({"version": "1.1"}, "a"),
        ({"zip": 1234}, "bc"),
        ({"zip": "01234"}, "a"),
    ],
)
def test_values_as_tables_write_them(table, where, expected):
    assert "".join(sorted(ids(table.search("row", 10, where)))) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [("price=1.5", "a"), ("live=True", "ac"), ('version="1.10"', "b"), ("source^=hr/", "abcdef")],
)
def test_on_the_command_line(table, condition, expected):
    done = ngm("search", "row", "--index", table.path, "-k", 9, "--where", condition, "--json", cwd=table.path.parent)
    assert "".join(sorted(each["doc_id"] for each in json.loads(done.stdout)["passages"])) == expected


def test_dates_that_can_be_read_in_only_one_way(empty):
    forms = ["2021/03/04", "04.03.2021", "4 March 2021", "04-Mar-2021", "Mar 4, 2021", "March 4, 2021"]
    empty.add({"id": form, "text": "A row.", "date": form} for form in [*forms, "04/03/2021", "03/04/2021"])
    assert sorted(ids(empty.search("row", 10, {"date": "2021-03-04"}))) == sorted(forms)


def test_a_source_may_be_named_as_it_would_be_opened(table, monkeypatch):
    monkeypatch.chdir(table.path.parent)
    for condition in (Path("hr/a.csv"), {"prefix": "./hr"}, {"prefix": "."}):
        assert len(ids(table.search("row", 10, {"source": condition}))) == 6
    for condition in ({"prefix": "h/"}, "https://hr/a.csv", "~nobody-at-all", "x" * 5000):
        assert ids(table.search("row", 10, {"source": condition})) == []


def test_a_filter_that_nothing_passes_says_why(table):
    assert table.search("row", where={"yaer": 1890}).notes == ["No document has the field 'yaer'."]
    assert "One of its values is" in table.ask("row", where={"price": "$1.50"}).notes[0]
    assert table.search("row", where={"Year": 1890}).notes[0].endswith("Some have 'year'.")
    assert "together" in table.search("row", where={"year": 1890, "price": 15}).notes[0]


@pytest.mark.parametrize(
    "forged",
    [
        {"source": "/public/a.pdf"},
        {"metadata": {"source": ["/public/a.pdf"], "doc_id": "open", "title": "Open"}},
        {"": {"source": "/public/a.pdf"}},
        {"source\0/public/": "a.pdf"},
    ],
)
def test_metadata_cannot_pass_for_a_built_in_field(empty, tmp_path, forged):
    empty.add(path := write_jsonl(tmp_path / "hr.jsonl", [{"id": "x", "title": "Shut", "text": "Secret."} | forged]))
    api = Api(empty, keys=[{"key": "public", "read_only": True, "where": {"source": {"prefix": "/public/"}}}])
    assert api.call("public", "GET", "/v1/documents").json() == {"documents": []}
    assert ids(empty.search("x", where={"doc_id": "open"})) == ids(empty.search("x", where={"title": "Open"})) == []
    assert ids(empty.search("x", where={"source": str(path), "doc_id": "x"})) == ["x"]
    assert langchain.NgmRetriever(index=empty).invoke("x")[0].metadata["source"] == str(path)


def test_such_metadata_can_still_be_filtered_on(empty, tmp_path):
    empty.add(
        [write(tmp_path / "a.csv", "id,text,source\na,A row.,wiki\n"), {"id": "b", "text": "B.", "source": "wiki"}]
    )
    assert sorted(ids(empty.search("x", where={"metadata.source": "wiki"}))) == ["a", "b"]
    assert ids(empty.search("x", where={"source": "wiki"})) == ["b"]  # it has no source of its own
    with pytest.raises(NgmError, match="built-in field"):
        load_settings(keys=[{"key": "k", "where": {"source": "wiki"}}])


def test_metadata_holds_for_every_chunk_and_a_page_for_its_own(empty, tmp_path):

    write_pdf(tmp_path / "a.pdf", [["One", "First page."], ["Two", "Second page."]])
    chunks = empty.add([tmp_path / "a.pdf", {"text": "A long text. " * 300, "team": "red", "page": 7}]).chunks
    assert [each.page for each in empty.search("x", where={"page": 1}).passages] == [1]
    found = empty.search("x", 20, {"team": "red", "page": 7}).passages
    assert [each.metadata["team"] for each in found] == ["red"] * (chunks - 2)
