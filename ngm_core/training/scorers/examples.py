"""What the scorers are fitted on: the choices that a search meets, for questions whose gold documents are known."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ngm_core.arrays import Array
from ngm_core.config import MatchSettings
from ngm_core.matching.chains.beam import search_chains
from ngm_core.matching.chains.hops import STOP, Choices, Hops
from ngm_core.matching.chains.review import review
from ngm_core.matching.chains.scorers import Scorers
from ngm_core.models.embedding.embedder import Embedder
from ngm_core.models.embedding.reranker import load_reranker
from ngm_core.questions.labels import Labelled, holds_fact
from ngm_core.questions.parsing import read_question
from ngm_core.questions.typos import misspell
from ngm_core.store.snapshot import Snapshot

_PREFIXES_PER_LENGTH = 4


@dataclass(frozen=True)
class Example:
    """One list of choices, of which some are right."""

    question: str
    scorer: str  # a field of Scorers
    names: list[str]
    features: Array
    right: Array
    weight: float


@np.errstate(invalid="ignore")  # as in Matcher.match
def examples_of(snapshot: Snapshot, embedder: Embedder, labelled: Labelled, settings: MatchSettings) -> list[Example]:
    """For the hops: from the question as written and as a hasty user might type it."""
    groups = _gold_chunks(snapshot, labelled)
    if not groups:
        return []
    rng = random.Random(labelled.id)
    mistyped = labelled.text.lower() if rng.random() < 0.5 else misspell(labelled.text, rng)
    examples = []
    for text, weight in ((labelled.text, 1.0), (mistyped, 0.3)):
        hops = Hops(snapshot.view(), read_question(text, embedder.queries([text])[0], snapshot.view()), settings)
        for scorer, choices, rows, wanted, share in _lists(hops, groups, settings.max_chain, rng):
            if (right := np.isin(choices.chunk[rows], wanted)).any():
                examples.append(
                    Example(labelled.id, scorer, choices.names, choices.features[rows], right, weight * share)
                )
    return examples


@np.errstate(invalid="ignore")
def review_examples(
    snapshot: Snapshot, embedder: Embedder, labelled: Labelled, settings: MatchSettings, scorers: Scorers
) -> list[Example]:
    """Each piece of evidence against the chunks that are none."""
    if not (groups := _gold_chunks(snapshot, labelled)):
        return []
    hops = Hops(
        snapshot.view(), read_question(labelled.text, embedder.queries([labelled.text])[0], snapshot.view()), settings
    )
    choices = review(hops.context, search_chains(hops, scorers, settings), load_reranker(settings.reranker))
    rights = np.array([np.isin(choices.chunk, group) for group in groups])
    return [
        Example(labelled.id, "review", choices.names, choices.features[rows], right[rows], 1 / len(groups))
        for right, rows in zip(rights, rights | ~rights.any(axis=0), strict=True)
        if right.any()
    ]


def _gold_chunks(snapshot: Snapshot, labelled: Labelled) -> list[Array]:
    """For each piece of evidence, the chunks that would supply it."""
    groups = [
        np.concatenate([snapshot.view({field: name}).chunks for field in ("doc_id", "copy_of")])
        for name in labelled.gold
    ]
    if labelled.facts and groups:
        chunks = np.concatenate(groups)
        texts = [record["text"] for record in snapshot.view().records(chunks)]
        groups = [chunks[[holds_fact(text, fact) for text in texts]] for fact in labelled.facts if texts]
    return [group for group in groups if len(group)]


def _lists(
    hops: Hops, groups: list[Array], max_chain: int, rng: random.Random
) -> Iterator[tuple[str, Choices, Array, Array, float]]:
    """After any part of the evidence, any of the rest is right. After all of it, stopping is."""
    gold = np.concatenate(groups)
    yield "first", hops.first, np.arange(len(hops.first.chunk)), gold, 1.0
    likely = hops.likely.tolist()
    picks = [next((chunk for chunk in likely if chunk in group), int(group[0])) for group in groups]
    picks = list(dict.fromkeys(picks))
    for length in range(1, min(len(picks), max_chain - 1) + 1):
        prefixes = list(combinations(picks, length))
        prefixes = rng.sample(prefixes, min(len(prefixes), _PREFIXES_PER_LENGTH))
        # A search reaches a prefix more often if a first hop can find it.
        shares = np.array([1.0 if set(prefix) & set(likely[:3]) else 0.3 for prefix in prefixes])
        choices = hops.after(np.array(prefixes))
        for row, (prefix, share) in enumerate(zip(prefixes, shares / shares.sum(), strict=True)):
            rest = [group for group in groups if not np.isin(prefix, group).any()]
            wanted = np.concatenate(rest) if rest else np.array([STOP])
            yield "later", choices, np.flatnonzero(choices.chain == row), wanted, float(share)
