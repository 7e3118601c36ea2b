"""The matcher: a question in, a pool of evidence out."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ngm_core.arrays import best, softmax, unit
from ngm_core.config import EmbedderSettings, MatchSettings
from ngm_core.coverage.evidence import Evidence
from ngm_core.matching.chains.beam import search_chains
from ngm_core.matching.chains.cited import with_cited
from ngm_core.matching.chains.hops import prepare_hops
from ngm_core.matching.chains.review import reviewed
from ngm_core.matching.chains.scorers import SHIPPED, Scorers
from ngm_core.matching.demands import Demands, clause_demands, subquery_demands
from ngm_core.matching.nodes.matches import match_nodes_alone
from ngm_core.matching.nodes.pool import node_pool, statements
from ngm_core.matching.nodes.spelling import find_lookalikes, find_slips
from ngm_core.matching.retrieval.baselines import POOLS
from ngm_core.matching.retrieval.empty_filters import why_nothing_passes
from ngm_core.matching.retrieval.overview import is_broad, overview
from ngm_core.matching.retrieval.term_matches import match_terms
from ngm_core.matching.retrieved import Retrieved, gather_evidence
from ngm_core.models.embedding.embedder import choose_embedder, load_embedder
from ngm_core.models.embedding.reranker import load_reranker
from ngm_core.questions.lookalikes import mended, note_on
from ngm_core.questions.parsing import Question, read_question
from ngm_core.questions.plan import Plan
from ngm_core.questions.request import Request
from ngm_core.store.published import Published
from ngm_core.store.view import View


class Matcher:
    def __init__(self, published: Published, embedder: EmbedderSettings) -> None:
        self.published = published
        self._embedder = embedder
        self._scorers = lru_cache(maxsize=8)(Scorers.load)

    @np.errstate(invalid="ignore")  # OpenBLAS raises that flag on some short products whose results are right
    def match(self, request: Request, plan: Plan, settings: MatchSettings) -> Evidence:
        manifest, view = self.published.latest(request.where, request.scope)
        if view and not view.is_empty:
            evidence = self._match(view, request, plan, settings)
        else:
            evidence = Evidence(manifest.snapshot, notes=why_nothing_passes(view, request.where))
        evidence.notes.extend(self.published.notes())
        return evidence

    def _match(self, view: View, request: Request, plan: Plan, settings: MatchSettings) -> Evidence:
        embedder = load_embedder(choose_embedder(self._embedder, view.manifest.embedder), self._embedder.runtime)
        question = read_question(request.query, embedder.queries([request.query])[0], view, plan.graph)
        if settings.pool == "overview" or (settings.pool == "chains" and is_broad(request.query, view)):
            return _broad_evidence(view, question, request.k)
        slips = find_slips(view, question, embedder, settings) if settings.pool == "chains" else []
        if slips:
            text = mended(question.text, slips)
            both = unit(question.vector + embedder.queries([text])[0])  # the name as typed is searched for too
            question = read_question(text, both, view, plan.graph)
        found = self._retrieve(view, question, request.k, settings)
        if not len(found.chunks):
            return Evidence(view.manifest.snapshot)
        if settings.rerank:
            found = _reranked(view, question, found, settings)
        matches = match_terms(view, question, found.chunks)
        if settings.demands == "subqueries":
            demands = subquery_demands(view, embedder, plan.subqueries or question.clauses, question, matches, settings)
        else:
            demands = clause_demands(question, matches)
        evidence = gather_evidence(view, question, found, matches, demands)
        evidence.lookalikes.extend(slips + find_lookalikes(view, question, embedder, found.chunks, request.k))
        evidence.notes.extend(map(note_on, evidence.lookalikes))
        if settings.pool == "nodes" and found.node_matches:
            evidence.statements.update(statements(view, found.node_matches, found.chunks))
        return evidence

    def _retrieve(self, view: View, question: Question, k: int, settings: MatchSettings) -> Retrieved:
        size = max(settings.pool_size, k)
        if settings.pool == "chains":
            return self._by_chains(view, question, k, size, settings)
        if settings.pool == "nodes":
            node_matches = match_nodes_alone(view, question, settings)
            chunks, scores = node_pool(view, node_matches, size)
            return Retrieved(chunks, scores, prior=scores / max(scores.sum(), 1e-9), node_matches=node_matches)
        chunks, scores = POOLS[settings.pool](view, question, size)
        return Retrieved(chunks, scores, prior=softmax(scores.astype(float) / settings.temperature))

    def _by_chains(self, view: View, question: Question, k: int, size: int, settings: MatchSettings) -> Retrieved:
        hops = prepare_hops(view, question, settings, at_least=k)
        scorers = self._scorers(settings.scorers or view.own_scorers or SHIPPED, settings.fold)
        ranked = search_chains(hops, scorers, settings)
        if settings.review:
            ranked = reviewed(hops.context, ranked, scorers.review, load_reranker(settings.reranker), k)
        if settings.max_chain > 1:
            ranked = with_cited(hops.context, ranked)
        return Retrieved(
            chunks=ranked.chunks[:size],
            scores=ranked.mass[:size],
            prior=ranked.mass[:size],
            node_matches=hops.context.node_matches,
            chains=ranked.likeliest,
        )


def _broad_evidence(view: View, question: Question, k: int) -> Evidence:
    chunks, themes, fit, shares = overview(view, k)
    prior = shares[fit.argmax(axis=0)] * fit.max(axis=0) / len(chunks)  # small, so that the themes decide
    found, demands = Retrieved(chunks, scores=prior, prior=prior), Demands(themes, fit, quality=shares)
    return replace(gather_evidence(view, question, found, match_terms(view, question, chunks), demands), broad=True)


def _reranked(view: View, question: Question, found: Retrieved, settings: MatchSettings) -> Retrieved:
    pairs = [(question.text, f"{each.title} {each.text}") for each in view.read(found.chunks)]
    logits = load_reranker(settings.reranker).logits(pairs)
    order = best(logits, len(logits))
    return replace(found, chunks=found.chunks[order], scores=logits[order], prior=softmax(logits[order]))
