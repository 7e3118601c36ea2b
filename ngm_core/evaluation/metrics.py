"""Retrieval and answer metrics, each in [0, 1] for one question."""

import string
from collections import Counter

import numpy as np
import regex

_ARTICLES = regex.compile(r"\b(?:a|an|the)\b")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def recall(found: list[str], gold: list[str]) -> float:
    return len(set(found) & set(gold)) / len(set(gold))


def reciprocal_rank(found: list[str], gold: list[str]) -> float:
    return next((1 / rank for rank, document in enumerate(found, 1) if document in gold), 0.0)


def holds_fact(text: str, fact: str) -> bool:
    return "".join(fact.split()) in "".join(text.split())


def normalise(answer: str) -> str:
    """As SQuAD's and HotpotQA's scripts do."""
    return " ".join(_ARTICLES.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split())


def exact_match(answer: str, accepted: list[str]) -> float:
    return float(normalise(answer) in map(normalise, accepted))


def f1(answer: str, accepted: list[str]) -> float:
    """Word overlap with the closest accepted answer. Yes and no get no partial credit."""

    def against(gold: str) -> float:
        given = normalise(answer)
        if given != gold and {given, gold} & {"yes", "no"}:
            return 0.0
        shared = (Counter(given.split()) & Counter(gold.split())).total()
        return 2 * shared / (len(given.split()) + len(gold.split())) if shared else 0.0

    return max(against(normalise(gold)) for gold in accepted)


def readings_answered(text: str, answer_sets: list[list[str]]) -> float:
    """ASQA's answer coverage: the share of readings with an accepted answer somewhere in the text."""
    plain = normalise(text)
    return sum(any(normalise(each) in plain for each in accepted) for accepted in answer_sets) / len(answer_sets)


def mean_and_interval(values: list[float]) -> tuple[float, float, float]:
    """The mean and its 95% bootstrap interval."""
    sample, chance = np.array(values), np.random.default_rng(0)
    means = [chance.choice(sample, len(sample)).mean() for _ in range(1000)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(sample.mean()), float(low), float(high)
