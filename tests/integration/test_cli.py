import json
import subprocess
import sys

from tests.support.corpora import TWO_HOPS, write_jsonl
from tests.support.processes import ngm


def test_index_search_info_delete(tmp_path):
    records = [{"id": "a", "text": "The Olm \x1b[2J is [bold]a river.", "year": 2020}, {"id": "b", "text": "A river."}]
    index = ("--index", tmp_path / "new" / "my.ngm")
    assert json.loads(ngm("index", write_jsonl(tmp_path / "a.jsonl", records), *index, "--json").stdout)["added"] == 2
    (passage,) = json.loads(ngm("search", "river", *index, "--where", "year=2020", "--json").stdout)["passages"]
    assert (passage["doc_id"], passage["title"], passage["text"]) == ("a", "", records[0]["text"])
    assert "The Olm [2J is [bold]a river." in ngm("search", "river", *index, "--where", "year>2019").stdout
    assert "1 deleted" in ngm("delete", "a", *index).stdout
    info = json.loads(ngm("info", *index, "--json").stdout)
    assert (info["documents"], info["chunks"], info["graph_signal"], info["format"]) == (1, 1, "lightgcn", 2)


def test_search_shows_the_chain(bridges):
    shown = ngm("search", TWO_HOPS, "--index", bridges.path).stdout
    assert "chain: Clifton Suspension Bridge -(Isambard Kingdom Brunel)-> Isambard Kingdom Brunel" in shown


def test_each_mistake_gets_one_message(bridges, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "bad.jsonl").write_text('{"text": "a"}\nnot json\n')
    for arguments, variables, message in [
        (["index", "missing", "--index", "a"], {}, "missing does not exist"),
        (["index", "empty.jsonl", "--index", "b"], {}, "no text to index"),
        (["index", "bad.jsonl", "--index", "c"], {}, "bad.jsonl, line 2"),
        (["search", "", "--index", bridges.path], {}, "question is empty"),
        (["search", "x", "--index", "."], {}, "not an ngm index"),
        (["search", "x", "--index", bridges.path], {"NGM_EMBEDDER__MODEL": "other/model"}, "made with the embedder"),
        (["search", "x", "--index", bridges.path, "--config", "no.toml"], {}, "Cannot read the settings"),
        (["serve", "--index", bridges.path, "--host", "0.0.0.0"], {}, "Set NGM_API_KEY"),
        (["eval", ".", "--index", bridges.path], {}, "no queries.jsonl"),
    ]:
        done = ngm(*arguments, cwd=tmp_path, **variables)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
        assert message in done.stderr


def test_a_search_loads_neither_torch_nor_ray(bridges):
    script = (
        f"import sys, ngm_core; ngm_core.Index.open({str(bridges.path)!r}).search('bridge');"
        "print(sorted({'torch', 'ray', 'lance', 'pandas', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
