"""From what a pool retrieved to evidence that can be read without the index."""

from dataclasses import dataclass, field

import numpy as np

from ngm_core.arrays import Array, hits
from ngm_core.coverage.demand import Pool
from ngm_core.coverage.evidence import Evidence
from ngm_core.matching.chains.candidates import Chain
from ngm_core.matching.chains.context import NO_LINK
from ngm_core.matching.demands import Demands
from ngm_core.matching.nodes.matches import NodeMatches
from ngm_core.matching.retrieval.term_matches import TermMatches
from ngm_core.questions.parsing import Question
from ngm_core.records import NodeMatch
from ngm_core.store.view import View


@dataclass(frozen=True)
class Retrieved:
    """Chunks, best first, and what led to them."""

    chunks: Array
    scores: Array  # the pool's own
    prior: Array  # how likely each is to be evidence
    node_matches: NodeMatches | None = None
    chains: dict[int, Chain] = field(default_factory=dict)


def gather_evidence(
    view: View, question: Question, found: Retrieved, matches: TermMatches, demands: Demands
) -> Evidence:
    scale, pool = view.manifest.scale, found.chunks.tolist()
    chains = {chunk: found.chains[chunk] for chunk in pool if chunk in found.chains}
    steps = [step for chain in chains.values() for step in chain]
    shown = list({*pool, *(step.chunk for step in steps)})
    links = list({step.via for step in steps} - {NO_LINK})
    names = dict(zip(links, view.graph.names(np.array(links, int)), strict=True))
    return Evidence(
        snapshot=view.manifest.snapshot,
        pool=Pool(matches.vectors, found.scores, found.prior, demands.fit, demands.quality, scale),
        chunks=pool,
        encoded=dict(zip(shown, view.read_encoded(np.array(shown)), strict=True)),
        signals={"bm25": matches.bm25.sum(axis=1), "cosine": scale.to_question(matches.vectors @ question.vector)},
        demands=demands.texts,
        matches=_as_records(question, found.node_matches) if found.node_matches else [],
        mentions=_mentioned(matches, found.node_matches.node if found.node_matches else np.empty(0, int)),
        chains={chunk: [(step.chunk, names.get(step.via)) for step in chain] for chunk, chain in chains.items()},
    )


def _as_records(question: Question, found: NodeMatches) -> list[NodeMatch]:
    queries = [node.name or node.description for node in question.graph.nodes]
    values = np.column_stack([found.score, found.signals]).astype(float).round(4).tolist()
    return [
        NodeMatch(query=queries[query], node=name, score=score, direct=direct, text=text, graph=graph)
        for query, name, (score, direct, text, graph) in zip(found.query.tolist(), found.names, values, strict=True)
    ]


def _mentioned(matches: TermMatches, nodes: Array) -> Array:
    """[chunks, nodes]: whether the one mentions the other."""
    unique, position = np.unique(nodes, return_inverse=True)
    mention, column = hits(unique, matches.mentions.node)
    mentioned = np.zeros((len(matches.chunks), len(unique)), bool)
    mentioned[matches.mentions.chunk[mention], column] = True
    return mentioned[:, position]
