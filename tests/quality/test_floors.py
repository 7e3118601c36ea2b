"""Floors on the evidence found. Five passages hold nearly all of it in so small a corpus, so each question gets only as
many passages as it has pieces of evidence."""

from pathlib import Path
from statistics import mean

import pytest

from ngm_core import Index
from ngm_core.evaluation.datasets import load_dataset
from ngm_core.evaluation.metrics import evidence_found, recall
from tests.support.corpora import records_of_set

SETS = Path(__file__).with_name("sets")


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    sets = {}
    for folder in SETS.iterdir():
        dataset = load_dataset(folder)
        index = Index.create(tmp_path_factory.mktemp(folder.name) / "index.ngm")
        index.add(records_of_set(folder))
        sets[folder.name] = index, dataset.questions
    return sets


def share_found(index, question, preset):
    k = len(question.evidence or question.gold)
    passages = index.search(question.text, k, question.where, preset, history=question.history).passages
    if question.evidence:
        return evidence_found(passages, question.evidence, k)
    return recall([passage.doc_id for passage in passages], question.gold)


def percent_found(index, questions, preset):
    return 100 * mean(share_found(index, question, preset) for question in questions)


@pytest.mark.parametrize(
    ("name", "preset", "floor"),
    [
        ("encyclopedia", "default", 91),
        ("encyclopedia", "thorough", 90.5),
        ("encyclopedia", "hybrid", 69),
        ("encyclopedia", "ngm", 67.5),
        ("company", "default", 86),
        ("company", "thorough", 86),
        ("company", "hybrid", 87),
    ],
)
def test_the_evidence_is_found(indexed, name, preset, floor):
    assert percent_found(*indexed[name], preset) >= floor


def test_long_chains_are_followed_to_their_end(indexed):
    index, questions = indexed["encyclopedia"]
    long = [question for question in questions if len(question.gold) >= 3]
    assert len(long) >= 25 and percent_found(index, long, "default") >= 86.5
