"""What the scorers are fitted on: the candidates that a search meets, for questions whose gold documents are known."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array
from ngm_core.config import MatchSettings
from ngm_core.matching.chains.beam import search_chains
from ngm_core.matching.chains.candidates import STOP, Candidates
from ngm_core.matching.chains.hops import Hops, prepare_hops
from ngm_core.matching.chains.review import review_candidates
from ngm_core.matching.chains.scorers import Scorers
from ngm_core.models.embedding.embedder import Embedder
from ngm_core.models.embedding.reranker import load_reranker
from ngm_core.questions.labels import Labelled, holds_fact
from ngm_core.questions.parsing import read_question
from ngm_core.questions.typos import misspell
from ngm_core.store.view import View

_PREFIXES_PER_LENGTH = 4
_MISTYPED_WEIGHT = 0.3
_UNLIKELY_PREFIX_WEIGHT = 0.3


@dataclass(frozen=True)
class Example:
    """One list of candidates, of which some are right."""

    question: str
    scorer: str  # a field of Scorers
    names: list[str]
    features: Array
    right: Array
    weight: float


class _Decision(NamedTuple):
    """One chain's candidates."""

    scorer: str
    candidates: Candidates
    rows: Array
    right_chunks: Array
    weight: float


@np.errstate(invalid="ignore")  # as in Matcher.match
def hop_examples(view: View, embedder: Embedder, labelled: Labelled, settings: MatchSettings) -> list[Example]:
    """From the question as it is written, and as it might be mistyped."""
    if not (groups := _gold_chunks(view, labelled)):
        return []
    rng = random.Random(labelled.id)
    mistyped = labelled.text.lower() if rng.random() < 0.5 else misspell(labelled.text, rng)
    examples = []
    for text, weight in ((labelled.text, 1.0), (mistyped, _MISTYPED_WEIGHT)):
        for decision in _decisions(_hops_of(text, view, embedder, settings), groups, settings.max_chain, rng):
            candidates = decision.candidates
            right = np.isin(candidates.chunk[decision.rows], decision.right_chunks)
            if right.any():
                example = Example(
                    question=labelled.id,
                    scorer=decision.scorer,
                    names=candidates.names,
                    features=candidates.features[decision.rows],
                    right=right,
                    weight=weight * decision.weight,
                )
                examples.append(example)
    return examples


@np.errstate(invalid="ignore")
def review_examples(
    view: View, embedder: Embedder, labelled: Labelled, settings: MatchSettings, scorers: Scorers
) -> list[Example]:
    """Each piece of evidence against the chunks that are none."""
    if not (groups := _gold_chunks(view, labelled)):
        return []
    hops = _hops_of(labelled.text, view, embedder, settings)
    candidates = review_candidates(
        hops.context, search_chains(hops, scorers, settings), load_reranker(settings.reranker)
    )
    in_group = np.array([np.isin(candidates.chunk, group) for group in groups])  # [groups, candidates]
    in_none = ~in_group.any(axis=0)
    return [
        Example(
            question=labelled.id,
            scorer="review",
            names=candidates.names,
            features=candidates.features[right | in_none],
            right=right[right | in_none],
            weight=1 / len(groups),
        )
        for right in in_group
        if right.any()
    ]


def _hops_of(text: str, view: View, embedder: Embedder, settings: MatchSettings) -> Hops:
    return prepare_hops(view, read_question(text, embedder.queries([text])[0], view), settings)


def _gold_chunks(view: View, labelled: Labelled) -> list[Array]:
    """For each piece of evidence, the chunks that would supply it."""
    groups = [
        np.concatenate([view.with_filter({field: name}).chunks for field in ("doc_id", "copy_of")])
        for name in labelled.gold
    ]
    if labelled.facts and groups:
        chunks = np.concatenate(groups)
        texts = [chunk.text for chunk in view.read(chunks)]
        groups = [chunks[[holds_fact(text, fact) for text in texts]] for fact in labelled.facts if texts]
    return [group for group in groups if len(group)]


def _decisions(hops: Hops, groups: list[Array], max_chain: int, rng: random.Random) -> Iterator[_Decision]:
    """After any part of the evidence, any of the rest is right. After all of it, stopping is."""
    yield _Decision("first", hops.first, np.arange(len(hops.first.chunk)), np.concatenate(groups), weight=1.0)
    likely = hops.shortlists.likely.tolist()
    picks = [next((chunk for chunk in likely if chunk in group), int(group[0])) for group in groups]
    picks = list(dict.fromkeys(picks))
    for length in range(1, min(len(picks), max_chain - 1) + 1):
        prefixes = list(combinations(picks, length))
        prefixes = rng.sample(prefixes, min(len(prefixes), _PREFIXES_PER_LENGTH))
        # A search reaches a prefix more often if a first hop can find it.
        shares = np.array([1.0 if set(prefix) & set(likely[:3]) else _UNLIKELY_PREFIX_WEIGHT for prefix in prefixes])
        candidates = hops.after(np.array(prefixes))
        for chain, (prefix, share) in enumerate(zip(prefixes, shares / shares.sum(), strict=True)):
            rest = [group for group in groups if not np.isin(prefix, group).any()]
            right = np.concatenate(rest) if rest else np.array([STOP])
            yield _Decision("later", candidates, np.flatnonzero(candidates.chain == chain), right, float(share))
