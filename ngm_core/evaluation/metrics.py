"""Retrieval and answer metrics, each in [0, 1] for one question."""

import string
from collections import Counter, defaultdict

import numpy as np
import regex

from ngm_core.questions.labels import GoldEvidence
from ngm_core.records import Passage

_ARTICLES = regex.compile(r"\b(?:a|an|the)\b")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_CHARACTERS_PER_PASSAGE = 1000  # that count as read, on average, so that longer chunks are no advantage
_SHINGLE_LETTERS, _SHINGLE_STEP = 16, 4
_ENOUGH_SHINGLES = 0.6


def recall(found: list[str], gold: list[str]) -> float:
    return len(set(found) & set(gold)) / len(set(gold))


def reciprocal_rank(found: list[str], gold: list[str]) -> float:
    return next((1 / rank for rank, document in enumerate(found, 1) if document in gold), 0.0)


def evidence_found(passages: list[Passage], gold: list[GoldEvidence], k: int) -> float:
    """The share of the pieces of evidence that stand in the first `k` passages, each in its own document. It does not
    depend on how a document was cut or spaced."""
    read: dict[str, str] = defaultdict(str)
    room = k * _CHARACTERS_PER_PASSAGE
    for passage in passages[:k]:
        text = passage.text[:room]
        read[passage.doc_id] += _letters_and_digits(text)
        room -= len(text)
    found = [any(_mostly_in(read[piece.doc_id], wording) for wording in piece.wordings) for piece in gold]
    return sum(found) / len(found)


def _mostly_in(letters: str, wording: str) -> bool:
    wanted = _letters_and_digits(wording)
    if len(wanted) <= _SHINGLE_LETTERS:
        return bool(wanted) and wanted in letters
    starts = range(0, len(wanted) - _SHINGLE_LETTERS + 1, _SHINGLE_STEP)
    present = sum(wanted[start : start + _SHINGLE_LETTERS] in letters for start in starts)
    return present >= _ENOUGH_SHINGLES * len(starts)


def _letters_and_digits(text: str) -> str:
    return "".join(character for character in text.lower() if character.isalnum())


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
    sample, rng = np.array(values), np.random.default_rng(0)
    means = [rng.choice(sample, len(sample)).mean() for _ in range(1000)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(sample.mean()), float(low), float(high)
