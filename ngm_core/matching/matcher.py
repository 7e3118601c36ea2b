"""The matcher: a question in, a pool of evidence out."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ngm_core.arrays import Array, best, hits, softmax, unit
from ngm_core.config import EmbedderSettings, MatchSettings
from ngm_core.coverage.demand import Pool
from ngm_core.coverage.evidence import Evidence
from ngm_core.coverage.subqueries import spread, validate
from ngm_core.matching.chains.beam import Chain, search_chains
from ngm_core.matching.chains.features import clause_fit
from ngm_core.matching.chains.hops import Hops
from ngm_core.matching.chains.review import reviewed
from ngm_core.matching.chains.scorers import SHIPPED, Scorers
from ngm_core.matching.nodes.matches import Matches, match_nodes_alone
from ngm_core.matching.nodes.pool import node_pool, statements
from ngm_core.matching.nodes.spelling import find_lookalikes, find_slips
from ngm_core.matching.retrieval.baselines import POOLS
from ngm_core.matching.retrieval.empty_filters import why_nothing_passes
from ngm_core.matching.retrieval.lexical import nearest
from ngm_core.matching.retrieval.overview import is_broad, overview
from ngm_core.matching.retrieval.term_matches import Reading
from ngm_core.models.embedding.embedder import Embedder, choose_embedder, load_embedder
from ngm_core.models.embedding.reranker import load_reranker
from ngm_core.questions.lookalikes import mended, note_on
from ngm_core.questions.parsing import Question, read_question
from ngm_core.questions.plan import Plan
from ngm_core.questions.request import Request
from ngm_core.records import NodeMatch
from ngm_core.store.published import Published
from ngm_core.store.view import View


@dataclass(frozen=True)
class _Found:
    """Chunks, best first, and what led to them."""

    chunks: Array
    scores: Array
    prior: Array
    matches: Matches | None = None
    chains: dict[int, Chain] = field(default_factory=dict)


class Matcher:
    def __init__(self, published: Published, embedder: EmbedderSettings) -> None:
        self.published = published
        self._embedder = embedder
        self._scorers = lru_cache(maxsize=8)(Scorers.load)

    @np.errstate(invalid="ignore")  # OpenBLAS raises that flag on some short products whose results are right
    def match(self, request: Request, plan: Plan, settings: MatchSettings) -> Evidence:
        manifest, snapshot = self.published.latest()
        if snapshot and not (view := snapshot.view(request.where, request.scope)).is_empty:
            evidence = self._match(view, request, plan, settings)
        else:
            evidence = Evidence(manifest.snapshot, notes=why_nothing_passes(snapshot, request))
        evidence.notes.extend(self.published.notes())
        return evidence

    def _match(self, view: View, request: Request, plan: Plan, settings: MatchSettings) -> Evidence:
        manifest = view.snapshot.manifest
        embedder = load_embedder(choose_embedder(self._embedder, manifest.embedder), self._embedder.runtime)
        question = read_question(request.query, embedder.queries([request.query])[0], view, plan.graph)
        if settings.pool == "overview" or (settings.pool == "chains" and is_broad(request.query, view)):
            return _broad_evidence(view, question, request.k)
        if slips := find_slips(view, question, embedder, settings) if settings.pool == "chains" else []:
            text = mended(question.text, slips)
            both = unit(question.vector + embedder.queries([text])[0])  # the name as typed is searched for too
            question = read_question(text, both, view, plan.graph)
        found = self._find(view, question, request.k, settings)
        if not len(found.chunks):
            return Evidence(manifest.snapshot)
        if settings.rerank:
            found = _reranked(view, question, found, settings)
        reading = Reading(view, question, found.chunks)
        if settings.demands == "subqueries":
            demands = _subqueries(view, embedder, plan.subqueries or question.clauses, question, reading, settings)
        else:
            parts = len(question.clauses)
            demands = question.clauses, clause_fit(question, reading)[0], np.full(parts, 1 / parts)
        evidence = _evidence(view, question, found, reading, *demands)
        evidence.lookalikes.extend(slips + find_lookalikes(view, question, embedder, found.chunks, request.k))
        evidence.notes.extend(map(note_on, evidence.lookalikes))
        if settings.pool == "nodes" and found.matches:
            evidence.statements.update(statements(view, found.matches, found.chunks))
        return evidence

    def _find(self, view: View, question: Question, k: int, settings: MatchSettings) -> _Found:
        size, matches = max(settings.pool_size, k), None
        if settings.pool == "chains":
            hops = Hops(view, question, settings, k)
            own = None if settings.scorers else view.snapshot.scorers
            scorers = self._scorers(own or settings.scorers or SHIPPED, settings.fold)
            chains = search_chains(hops, scorers, settings)
            if settings.review:
                chains = reviewed(hops.context, chains, scorers.review, load_reranker(settings.reranker), k)
            return _Found(chains.chunks[:size], chains.mass[:size], chains.mass[:size], hops.matches, chains.likeliest)
        if settings.pool == "nodes":
            matches = match_nodes_alone(view, question, settings)
            chunks, scores = node_pool(view, matches, size)
            return _Found(chunks, scores, scores / max(scores.sum(), 1e-9), matches)
        chunks, scores = POOLS[settings.pool](view, question, size)
        return _Found(chunks, scores, softmax(scores.astype(float) / settings.temperature))


def _broad_evidence(view: View, question: Question, k: int) -> Evidence:
    chunks, themes, fit, shares = overview(view, k)
    prior = shares[fit.argmax(axis=0)] * fit.max(axis=0) / len(chunks)  # small, so that the themes decide
    evidence = _evidence(
        view, question, _Found(chunks, prior, prior), Reading(view, question, chunks), themes, fit, shares
    )
    return replace(evidence, broad=True)


def _reranked(view: View, question: Question, found: _Found, settings: MatchSettings) -> _Found:
    records = view.records(found.chunks)
    logits = load_reranker(settings.reranker).logits(
        [(question.text, f"{each['title']} {each['text']}") for each in records]
    )
    order = best(logits, len(logits))
    return replace(found, chunks=found.chunks[order], scores=logits[order], prior=softmax(logits[order]))


def _subqueries(
    view: View, embedder: Embedder, texts: list[str], question: Question, reading: Reading, settings: MatchSettings
) -> tuple[list[str], Array, Array]:
    """Those that pass GeoRAG's two filters, their fit to each candidate, and their quality."""
    vectors = question.vector[None] if len(texts) == 1 and texts == question.clauses else embedder.queries(texts)
    kept = spread(vectors, question.vector, settings.subqueries_kept)
    retrieved = [set(nearest(view, vectors[each], settings.validation_depth)[0].tolist()) for each in kept]
    quality = validate(retrieved, set(reading.chunks.tolist()), settings.min_subquery_quality)
    passed = np.array(kept)[quality > 0]
    return [texts[each] for each in passed], np.maximum(vectors[passed] @ reading.vectors.T, 0), quality[quality > 0]


def _evidence(
    view: View,
    question: Question,
    found: _Found,
    reading: Reading,
    demands: list[str],
    fit: Array,
    quality: Array,
) -> Evidence:
    snapshot, scale, pool = view.snapshot, view.snapshot.manifest.scale, found.chunks.tolist()
    chains = {chunk: found.chains[chunk] for chunk in pool if chunk in found.chains}
    shown = list({*pool, *(chunk for chain in chains.values() for chunk, _ in chain)})
    links = np.array(list({node for chain in chains.values() for _, node in chain} - {-1}), int)
    names = dict(zip(links.tolist(), view.graph.names(links), strict=True))
    unmatched: tuple[list[NodeMatch], Array] = [], np.zeros((len(pool), 0), bool)
    return Evidence(
        snapshot.manifest.snapshot,
        Pool(reading.vectors, found.scores, found.prior, fit, quality, scale),
        pool,
        dict(zip(shown, view.stored(np.array(shown)), strict=True)),
        {"bm25": reading.bm25.sum(axis=1), "cosine": scale.to_question(reading.vectors @ question.vector)},
        demands,
        *(_shown_matches(question, found.matches, reading) if found.matches else unmatched),
        {chunk: [(member, names.get(node)) for member, node in chain] for chunk, chain in chains.items()},
    )


def _shown_matches(question: Question, matches: Matches, reading: Reading) -> tuple[list[NodeMatch], Array]:
    """The matches as records, and which chunks mention each."""
    queries = [node.name or node.description for node in question.graph.nodes]
    values = np.column_stack([matches.score, matches.signals]).astype(float).round(4).tolist()
    found = [
        NodeMatch(queries[query], name, *scores)
        for query, name, scores in zip(matches.query.tolist(), matches.names, values, strict=True)
    ]
    nodes, position = np.unique(matches.node, return_inverse=True)
    mention, column = hits(nodes, reading.mention_node)
    mentions = np.zeros((len(reading.chunks), len(nodes)), bool)
    mentions[reading.mention_chunk[mention], column] = True
    return found, mentions[:, position]
