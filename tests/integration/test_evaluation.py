import json

import pytest

from ngm_core import Index, NgmError, load_settings
from ngm_core.evaluation.datasets import load_dataset
from ngm_core.evaluation.run import evaluate
from ngm_core.questions.labels import Labelled
from tests.support.contents import ids
from tests.support.corpora import SMALL_READER, towns, write_beir, write_jsonl
from tests.support.processes import ngm

QUESTION, FIRM, TOWN = "Which river is at the home of Dorval Works?", "It was founded in Kestrany.", "It is on the Olm."
OFFICIAL = {
    "hotpot_dev.json": [
        {
            "_id": "1",
            "question": QUESTION,
            "answer": "Olm",
            "supporting_facts": [["Dorval Works", 0], ["Kestrany", 0], ["Kestrany", 1]],
            "context": [["Dorval Works", [FIRM]], ["Kestrany", ["A town.", f" {TOWN}"]], ["Zebra", ["It grazes."]]],
        }
    ],
    "musique_ans_dev.jsonl": [
        {
            "id": "1",
            "question": QUESTION,
            "answer": "Olm",
            "answer_aliases": [],
            "paragraphs": [
                {"idx": 0, "title": "Dorval Works", "paragraph_text": FIRM, "is_supporting": True},
                {"idx": 1, "title": "Kestrany", "paragraph_text": TOWN, "is_supporting": True},
                {"idx": 2, "title": "Kestrany", "paragraph_text": "It has inns.", "is_supporting": False},
            ],
        }
    ],
    "MultiHopRAG.json": [
        {"query": QUESTION, "answer": "Olm", "evidence_list": [{"url": "a", "fact": FIRM}, {"url": "b", "fact": TOWN}]}
    ],
}


@pytest.mark.parametrize("name", OFFICIAL)
def test_official_files(tmp_path, name):
    articles = zip("abc", ["Dorval Works", "Kestrany", "Zebra"], [FIRM, TOWN, "It grazes."], strict=True)
    (tmp_path / "corpus.json").write_text(json.dumps([{"url": u, "title": t, "body": b} for u, t, b in articles]))
    path = tmp_path / name
    write_jsonl(path, OFFICIAL[name]) if name.endswith("l") else path.write_text(json.dumps(OFFICIAL[name]))
    dataset = load_dataset(path)
    (question,) = dataset.questions
    assert (len(dataset.corpus), question.text, question.answers) == (3, QUESTION, ["Olm"])
    gold = [record["text"] for record in dataset.corpus if record["id"] in question.gold]
    assert len(question.gold) == 2 and gold[0] == FIRM and gold[1].endswith(TOWN)
    with pytest.raises(NgmError, match="is not a labelled"):
        load_dataset(tmp_path / "corpus.json")


def test_one_command_indexes_sweeps_pools_and_plots(tmp_path):
    (tmp_path / "dev.json").write_text(json.dumps(OFFICIAL["hotpot_dev.json"]))
    options = "--preset", "georag", "--pool", "bm25", "--pool", "chains", "--sweep", "--output", "out"
    done = ngm("eval", "dev.json", "--index", "new.ngm", *options, cwd=tmp_path)
    figures = json.loads((tmp_path / "out" / "figures.json").read_text())
    assert list(figures) == done.stdout.split()[:2] == ["georag/bm25", "georag/chains"]
    assert [figures["georag/chains"][f"recall@{k}"]["mean"] for k in range(3, 11)] == [100] * 8
    assert figures["georag/bm25"]["recall@3"]["mean"] == 50
    assert (tmp_path / "out" / "figures.png").read_bytes().startswith(b"\x89PNG")


def test_claims_ambiguous_questions_and_questions_without_gold(bridges, llm):
    llm.reply = lambda prompt: "Yes [1]" if "Is it true" in prompt else "Dijon [1]"
    questions = [
        Labelled("1", "Eiffel was born in Dijon .", ["eiffel"], ["SUPPORTS"]),
        Labelled("2", "Eiffel was born in Frome .", ["eiffel"], ["REFUTES"]),
        Labelled(
            "3", "Where was the bridge builder born?", [], answer_sets=[["Dijon"], ["Frome"], ["Eskdale"], ["Bath"]]
        ),
        Labelled("4", "Where was Eiffel born?", [], ["Dijon"]),
    ]
    index = Index.open(bridges.path, load_settings(llm={"base_url": llm.url, "model": "scripted"}))
    figures = evaluate(index, questions, ["default"], answers=True)["default"]
    assert [figures[name].mean for name in ("accuracy", "answer_coverage", "em", "answer_found@5")] == [
        50,
        25,
        100,
        100,
    ]


def test_judging_asks_in_both_orders(llm, tmp_path):
    def reply(prompt):
        if "List 5" in prompt:
            return json.dumps({"items": ["Dorval Works", "Where is Dorval Works?"]})
        if "Compare two answers" not in prompt:
            return "full" if "Olm" in prompt and "full answer" in prompt else "thin"
        fair = "A" if "Answer A: full" in prompt else "B"
        return json.dumps(
            dict.fromkeys(["comprehensiveness", "diversity", "empowerment", "overall"], fair) | {"directness": "A"}
        )

    llm.reply = reply
    path = write_jsonl(
        tmp_path / "mix.jsonl",
        [{"input": "?", "context": text} for text in (f"Dorval Works: {FIRM}", f"Kestrany: {TOWN}")],
    )
    options = "--judge", "--preset", "default", "--preset", "bm25", "--json"
    done = ngm(
        "eval", path, "--index", tmp_path / "new.ngm", *options, NGM_LLM__BASE_URL=llm.url, NGM_LLM__MODEL="scripted"
    )
    rates = json.loads(done.stdout)["default over bm25"]
    assert (rates["overall"]["mean"], rates["directness"]["mean"], rates["overall"]["questions"]) == (100, 50, 8)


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
        "refused",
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
    done = ngm("fit", folder, "--index", towns_index.path, "--output", output, "--from-scratch", "--json")
    assert json.loads(done.stdout)[str(folder)]["recall@2"]["mean"] > 90
    refitted = Index.open(towns_index.path, load_settings(matching={"scorers": output}))
    text, gold, _ = questions[99]
    mine, shipped = (index.search(text, 2).passages for index in (refitted, towns_index))
    assert {passage.doc_id for passage in mine} == set(gold)
    assert mine[1].score != shipped[1].score


def test_fit_stores_better_scorers_with_the_index(empty, tmp_path):
    """This user wants the memo on a firm, and not the page about it."""
    pages = towns(70)[0][::2]
    memos = [{"id": f"memo{at}", "text": f"Orders at {each['title']} are up."} for at, each in enumerate(pages)]
    *labelled, (unseen, _, _) = [(f"What of {each['title']}?", [f"memo{at}"], "") for at, each in enumerate(pages)]
    empty.add(pages + memos)
    assert ids(empty.search(unseen))[0] == "firm69"
    done = ngm("fit", write_beir(tmp_path / "mine", pages + memos, labelled), "--index", empty.path, "--json")
    refitted, before = (each["mrr"]["mean"] for each in json.loads(done.stdout).values())
    assert refitted > before + 0.2 and empty.info()["scorers"]
    empty.add({"text": "The scorers outlive a change."})
    assert ids(empty.search(unseen))[0] == "memo69"
