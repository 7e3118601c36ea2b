"""A second look at the chains' best chunks, with a cross-encoder. A later hop shares few words with the question, so
it is also read beside the sentence that links to it."""

from typing import Any

import numpy as np

from ngm_core.arrays import Array, best
from ngm_core.documents.chunking import split_sentences
from ngm_core.matching.chains.beam import Chain, Chains
from ngm_core.matching.chains.features import Context, Features, Relevance, same_text, tabulate
from ngm_core.matching.chains.hops import Choices
from ngm_core.matching.chains.scorers import Scorer
from ngm_core.matching.retrieval.term_matches import Reading
from ngm_core.models.embedding.reranker import Reranker
from ngm_core.text.words import fold

_READ, _READ_PER_CLAUSE, _MOST_READ = 16, 8, 40
_BY_LINK, _BY_CLAUSE = 12, 8  # chunks that are read beside their link, and against each clause
_UNREAD = -12.0  # below any logit
_QUESTION_CHARACTERS = 600


def reviewed(context: Context, chains: Chains, scorer: Scorer, reranker: Reranker, k: int) -> Chains:
    """The chunks that were read share their mass anew."""
    choices = review(context, chains, reranker)
    mass = np.concatenate(
        [scorer.probabilities(choices) * chains.mass.sum(), chains.mass[len(choices.chunk) : k] * 1e-6]
    )
    order = best(mass, len(mass))
    return Chains(chains.chunks[order], mass[order], chains.likeliest)


def review(context: Context, chains: Chains, reranker: Reranker) -> Choices:
    snapshot, question = context.snapshot, context.question
    size = min(_READ + _READ_PER_CLAUSE * (len(question.clauses) - 1), _MOST_READ)
    chunks, mass = chains.chunks[:size], chains.mass[:size]
    reading = Reading(context.view, question, chunks)
    relevance = Relevance(context, reading)
    records = context.view.records(chunks)
    passages = [f"{each['title']} {each['heading']}. {each['text']}" for each in records]
    position = {chunk: at for at, chunk in enumerate(chunks.tolist())}
    paths = [chains.likeliest.get(chunk, ()) for chunk in position]
    parents = np.array([position.get(path[-2][0], -1) if path[1:] else -1 for path in paths])
    aptest = [
        _aptest(relevance.body[start:], record) for start, record in zip(reading.headers + 1, records, strict=True)
    ]

    asked = question.text[:_QUESTION_CHARACTERS]
    linked = np.flatnonzero(parents >= 0)[:_BY_LINK]
    clauses = question.clauses if question.clauses[1:] else []
    fitting = [best(fit, _BY_CLAUSE) for fit in relevance.clause_fit[: len(clauses)]]
    pairs = [(asked, passage) for passage in passages]
    for at in linked:
        link = _linking_sentence(context, paths[at], records[parents[at]]) or aptest[parents[at]](question.shares > 0)
        pairs.append((f"{asked} {link}", passages[at]))
    for clause, mask, own in zip(clauses, question.masks(clauses), fitting, strict=True):
        pairs += [(clause[:_QUESTION_CHARACTERS], f"{records[at]['title']}. {aptest[at](mask)}") for at in own]
    whole, beside, *parts = np.split(reranker.logits(pairs), np.cumsum([len(chunks), len(linked), *map(len, fitting)]))

    by_link, by_clause = np.full(len(chunks), _UNREAD), np.full((max(len(clauses), 1), len(chunks)), _UNREAD)
    by_link[linked] = beside
    for row, own, logits in zip(by_clause, fitting, parts, strict=False):
        row[own] = logits
    earlier = np.tri(len(chunks), k=-1, dtype=bool)
    siblings = relevance.documents[:, None] == relevance.documents
    children = parents == np.arange(len(chunks))[:, None]
    features: Features = {
        "log mass": np.log(mass + 1e-5) / 4,
        "mass": mass,
        "rank": np.log1p(np.arange(len(chunks))) / 2,
        "hop": np.array([len(path) for path in paths]) / 2,
        "mass of its parent": np.append(mass, 0)[parents],
        "mass of likelier siblings": (siblings & earlier) @ mass,
        "mass of later siblings": (siblings & earlier.T) @ mass,
        "mass of likelier copies": (same_text(snapshot, reading.vectors) & earlier) @ mass,
        "mass of its children": children @ mass,
        **_logit_features("read", whole),
        **_logit_features("read by its link", by_link),
        "read: its parent": np.append(whole - whole.max(), _UNREAD)[parents] / 8,
        "read: its best child": np.where(children, whole - whole.max(), _UNREAD).max(axis=1) / 8,
        "read by a clause": by_clause.max(axis=0) / 8,
        "read by a clause: share": ((by_clause > _UNREAD) * np.exp((by_clause.T - by_clause.max(axis=1)).T / 2)).max(
            axis=0
        ),
        **relevance.features,
    }
    return Choices(np.zeros(len(chunks), int), chunks, tabulate(features, chunks.shape).T, list(features))


def _logit_features(name: str, logits: Array) -> Features:
    gap = logits - logits.max()
    return {name: logits / 8, f"{name}: gap": gap / 8, f"{name}: share": np.exp(gap / 2) * (logits > _UNREAD)}


def _aptest(terms: Array, record: dict[str, Any]) -> Any:
    """A function from a mask of the question's terms to the chunk's sentence with most of them."""
    sentences = split_sentences(record["text"], record["sentences"])
    return lambda mask: sentences[int((terms[: len(sentences)] @ mask).argmax())]


def _linking_sentence(context: Context, path: Chain, parent: dict[str, Any]) -> str:
    name = fold("".join(context.view.graph.names(np.array([node for _, node in path[-1:] if node >= 0], int))))
    return next(
        (each for each in split_sentences(parent["text"], parent["sentences"]) if name and name in fold(each)), ""
    )
