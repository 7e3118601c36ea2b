"""Mends a misspelt name by its node matches, so that its words and its vector find the first hop too."""

import numpy as np
from rapidfuzz.distance import OSA

from ..config import MatchSettings
from ..store.snapshot import View
from ..words import TOKEN, fold, tokens, word
from .nodes import match_nodes_alone
from .question import Question

_SHORTEST = 3  # letters
_CANDIDATES, _READ = 100, 12  # nodes for each name


def corrections(view: View, question: Question, settings: MatchSettings) -> dict[str, str]:
    """For each word of a name that the corpus lacks, the word one slip away in the name's best match that has one."""
    typed = [
        (number, token)
        for number, node in enumerate(question.graph.nodes if question.unknown else [])
        for token in tokens(node.name)
        if token.isalpha() and len(token) >= _SHORTEST and word(token).term
    ]
    known = view.snapshot.terms.find(np.array([word(token).term for _, token in typed], np.int64)) >= 0
    if known.all() or settings.direct_weight == 0:
        return {}
    matches = match_nodes_alone(view, question, settings.model_copy(update={"top_nodes": _CANDIDATES}))
    order = (-matches.score - matches.signals[:, 0]).argsort(kind="stable")  # the spelling counts for most
    found: dict[str, str] = {}
    for number, token in (typed[at] for at in np.flatnonzero(~known)):
        spellings = (each for at in order[matches.query[order] == number][:_READ] for each in tokens(matches.names[at]))
        if meant := next((each for each in spellings if OSA.distance(fold(each), fold(token)) == 1), None):
            found[token] = meant
    return found


def corrected(text: str, changes: dict[str, str]) -> str:
    return TOKEN.sub(lambda match: changes.get(match[0], match[0]), text)
