"""Labelled questions in BEIR layout: corpus.jsonl, queries.jsonl and qrels/SPLIT.tsv."""

import csv
import json
from pathlib import Path
from typing import Any

from ngm_core.config import DocumentSettings
from ngm_core.documents.readers import read_part
from ngm_core.documents.sources import Part
from ngm_core.errors import InputError
from ngm_core.evaluation.official import load_official
from ngm_core.questions.labels import Dataset, GoldEvidence, Labelled
from ngm_core.text.decoding import decode


def load_dataset(path: Path, split: str = "dev") -> Dataset:
    """A folder in BEIR layout, or a data set's official file."""
    if path.is_dir():
        return Dataset(_beir_questions(path, split), [path / "corpus.jsonl"])
    return load_official(path)


def _beir_questions(folder: Path, split: str) -> list[Labelled]:
    """The split's questions, and those that no split lists: they have no gold passage, but may have answers."""
    queries = folder / "queries.jsonl"
    if not queries.is_file():
        raise InputError(f"{folder} has no queries.jsonl. Give a folder in BEIR layout.")
    splits = {path.stem: _read_qrels(path) for path in sorted(folder.glob("qrels/*.tsv"))}
    if split not in splits:
        raise InputError(f"{folder} has no qrels/{split}.tsv. Its splits: {', '.join(splits) or 'none'}. Use --split.")
    questions = []
    for _, query in read_part(Part(queries, 0, queries.stat().st_size), DocumentSettings()):
        if query.id in splits[split] or not any(query.id in other for other in splits.values()):
            gold = splits[split].get(query.id, [])
            questions.append(_labelled(query.id, query.text, gold, json.loads(query.metadata)))
    if not questions:
        raise InputError(f"{queries} has no question of the split {split!r}.")
    return questions


def _labelled(query_id: str, text: str, gold: list[str], labels: dict[str, Any]) -> Labelled:
    documents, groups = _as_list(labels.get("fact_docs")), _as_list(labels.get("fact_groups"))
    if len(documents) != len(groups):
        raise InputError(f"The query {query_id!r} needs one entry in fact_docs for each of its fact_groups.")
    return Labelled(
        id=query_id,
        text=text,
        gold=gold,
        answers=_as_list(labels.get("answers")),
        facts=_as_list(labels.get("facts")),
        answer_sets=_as_list(labels.get("answer_sets")),
        evidence=[GoldEvidence(doc_id, _as_list(group)) for doc_id, group in zip(documents, groups, strict=True)],
        where=labels.get("where") or None,
        history=labels.get("history") or [],
    )


def _as_list(value: object) -> list:
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [each if isinstance(each, list) else str(each) for each in values]


def _read_qrels(path: Path) -> dict[str, list[str]]:
    gold: dict[str, list[str]] = {}
    for number, row in enumerate(csv.reader(decode(path.read_bytes()).splitlines(), delimiter="\t"), 1):
        cells = [cell.strip() for cell in row if cell.strip()]
        if not cells:
            continue
        try:
            query, document, score = cells
            relevant = float(score) > 0
        except ValueError:
            if not gold and len(cells) == 3:  # the header
                continue
            raise InputError(f"{path}, line {number}: expected query-id, corpus-id and score, between tabs.") from None
        documents = gold.setdefault(query, [])
        if relevant and document not in documents:
            documents.append(document)
    return gold
