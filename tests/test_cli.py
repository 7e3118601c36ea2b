import json
import subprocess
import sys

import pytest
from conftest import SMALL_READER, TWO_HOPS, ngm, towns, write_beir, write_jsonl

from ngm_core import Index, load_settings
from ngm_core.evaluation import metrics


def test_index_search_info_delete(tmp_path):
    records = [{"id": "a", "text": "The Olm \x1b[2J is [bold]a river.", "year": 2020}, {"id": "b", "text": "A river."}]
    index = ("--index", tmp_path / "new" / "my.ngm")
    assert json.loads(ngm("index", write_jsonl(tmp_path / "a.jsonl", records), *index, "--json").stdout)["added"] == 2
    (passage,) = json.loads(ngm("search", "river", *index, "--where", "year=2020", "--json").stdout)["passages"]
    assert (passage["doc_id"], passage["title"], passage["text"]) == ("a", "", records[0]["text"])
    assert "The Olm [2J is [bold]a river." in ngm("search", "river", *index, "--where", "year>2019").stdout
    assert "1 deleted" in ngm("delete", "a", *index).stdout
    info = json.loads(ngm("info", *index, "--json").stdout)
    assert (info["documents"], info["chunks"], info["graph_signal"], info["format"]) == (1, 1, "lightgcn", 1)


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


def test_eval_compares_presets(towns_index, bridges, tmp_path):
    folder = write_beir(tmp_path / "towns", *towns(150))
    presets = "--preset", "default", "--preset", "bm25"
    done = ngm(
        "eval",
        folder,
        "--index",
        towns_index.path,
        *presets,
        "--answers",
        "--limit",
        10,
        "--json",
        NGM_LLM__MODEL=SMALL_READER,
    )
    default, bm25 = json.loads(done.stdout).values()
    assert list(default) == [
        "recall@2",
        "recall@5",
        "all_evidence@5",
        "mrr",
        "em",
        "f1",
        "context_tokens",
        "latency_ms",
    ]
    assert default["recall@5"]["low"] > bm25["recall@5"]["high"] >= 50
    assert default["f1"]["mean"] > bm25["f1"]["mean"]
    assert "none of the gold documents" in ngm("eval", folder, "--index", bridges.path).stderr


def test_fit_writes_scorers_that_search_uses(towns_index, tmp_path):
    records, questions = towns(150)
    folder, output = write_beir(tmp_path / "towns", records, questions[:40]), tmp_path / "mine.npz"
    done = ngm("fit", folder, "--index", towns_index.path, "--output", output, "--json")
    assert json.loads(done.stdout)["towns"]["recall@2"]["mean"] > 90
    refitted = Index.open(towns_index.path, load_settings(matching={"scorers": output}))
    text, gold, _ = questions[99]
    mine, shipped = (index.search(text, 2).passages for index in (refitted, towns_index))
    assert {passage.doc_id for passage in mine} == set(gold)
    assert mine[1].score != shipped[1].score


def test_metrics():
    assert metrics.f1("The river Olm", ["Olm", "a lake"]) == pytest.approx(2 / 3)
    assert metrics.f1("no way", ["no"]) == 0
    assert metrics.exact_match("the Olm.", ["Olm"]) == 1
    assert metrics.recall(["a", "a", "c"], ["a", "b"]) == metrics.reciprocal_rank(["c", "a"], ["a", "b"]) == 0.5


def test_a_search_loads_neither_torch_nor_ray(bridges):
    script = (
        f"import sys, ngm_core; ngm_core.Index.open({str(bridges.path)!r}).search('bridge');"
        "print(sorted({'torch', 'ray', 'lance', 'pandas', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
