"""The files that HotpotQA, 2WikiMultihopQA, MuSiQue, MultiHop-RAG and UltraDomain are published as.

The corpus is all the passages that come with the questions. Each reader adds them to `corpus`.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ngm_core.documents.records.json_files import json_lines
from ngm_core.errors import InputError
from ngm_core.questions.labels import Dataset, Labelled
from ngm_core.text.decoding import decode
from ngm_core.text.words import hash_text

Row = dict[str, Any]
Corpus = dict[str, Row]


def load_official(path: Path) -> Dataset:
    rows, corpus = _rows(path), Corpus()
    try:
        read = next(reader for key, reader in _READERS.items() if key in rows[0])
        if read is _multihop_rag:  # its articles are in a file of their own
            for article in _rows(path.with_name("corpus.json")):
                corpus[article["url"]] = {"id": article["url"], "text": article.pop("body"), **article}
        return Dataset([read(row, corpus) for row in rows], list(corpus.values()))
    except (StopIteration, LookupError, TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{path} is not a labelled HotpotQA, 2WikiMultihopQA, MuSiQue, MultiHop-RAG or UltraDomain file. "
            "Give one of those, or a folder in BEIR layout."
        ) from None


def _rows(path: Path) -> list[Row]:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Download it from the data set's authors.")
    text = decode(path.read_bytes())
    if text.lstrip().startswith("["):
        return json.loads(text)
    return [row for _, row in json_lines(text, lambda line: f"{path}, line {line}")]


def _passage(corpus: Corpus, title: str, text: str) -> str:
    key = f"{hash_text(f'{title}|{text}'):016x}"
    corpus[key] = {"id": key, "title": title, "text": text}
    return key


def _hotpotqa(row: Row, corpus: Corpus) -> Labelled:
    ids = {title: _passage(corpus, title, " ".join(map(str.strip, sentences))) for title, sentences in row["context"]}
    gold = list(dict.fromkeys(ids.get(title, title) for title, _ in row["supporting_facts"]))
    return Labelled(row["_id"], row["question"], gold, [row["answer"]])


def _musique(row: Row, corpus: Corpus) -> Labelled:
    ids = [
        (_passage(corpus, each["title"], each["paragraph_text"]), each["is_supporting"]) for each in row["paragraphs"]
    ]
    answers = [row["answer"], *row.get("answer_aliases", [])]
    return Labelled(row["id"], row["question"], [key for key, supports in ids if supports], answers)


def _multihop_rag(row: Row, corpus: Corpus) -> Labelled:
    evidence = row["evidence_list"]
    gold = list(dict.fromkeys(each["url"] for each in evidence))
    return Labelled(row["query"], row["query"], gold, [row["answer"]], [each["fact"] for each in evidence])


def _ultradomain(row: Row, corpus: Corpus) -> Labelled:
    return Labelled(row["input"], row["input"], [_passage(corpus, "", row["context"])], row.get("answers", []))


_READERS: dict[str, Callable[[Row, Corpus], Labelled]] = {
    "supporting_facts": _hotpotqa,  # 2WikiMultihopQA has the same form
    "paragraphs": _musique,
    "evidence_list": _multihop_rag,
    "input": _ultradomain,
}
