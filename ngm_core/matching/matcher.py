"""The matcher: a question in, a pool of evidence out."""

from pathlib import Path

import numpy as np

from ..arrays import Array, hits, softmax
from ..config import EmbedderSettings, MatchSettings
from ..models.embedder import choose_embedder, load_embedder
from ..records import NodeMatch
from ..request import Request
from ..store.snapshot import Published, Snapshot
from .baselines import POOLS
from .chains import Chain, search_chains
from .evidence import Evidence
from .features import clause_fit
from .hops import Hops
from .nodes import Matches
from .question import Question, read_question
from .reading import Reading
from .scorers import SHIPPED, Scorers


class Matcher:
    def __init__(self, root: Path, embedder: EmbedderSettings) -> None:
        self._published = Published(root)
        self._embedder = embedder
        self._scorers: dict[Path, Scorers] = {}

    @np.errstate(invalid="ignore")  # OpenBLAS raises that flag on some short products whose results are right
    def match(self, request: Request, settings: MatchSettings) -> Evidence:
        manifest, snapshot = self._published.latest()
        if not snapshot or (view := snapshot.view(request.where)).is_empty:
            return Evidence(manifest.snapshot)
        embedder = load_embedder(choose_embedder(self._embedder, manifest.embedder), self._embedder.runtime)
        question = read_question(request.query, embedder.queries([request.query])[0], snapshot)
        size = max(settings.pool_size, request.k)
        if settings.pool != "chains":
            chunks, scores = POOLS[settings.pool](view, question, size)
            return _evidence(snapshot, question, chunks, softmax(scores.astype(float) / settings.temperature), None, {})
        hops = Hops(view, question, settings, request.k)
        chains = search_chains(hops, self._load(settings.scorers or SHIPPED), settings)
        return _evidence(snapshot, question, chains.chunks[:size], chains.mass[:size], hops.matches, chains.likeliest)

    def _load(self, path: Path) -> Scorers:
        if path not in self._scorers:
            self._scorers[path] = Scorers.load(path)
        return self._scorers[path]


def _evidence(
    snapshot: Snapshot,
    question: Question,
    chunks: Array,
    prior: Array,
    matches: Matches | None,
    chains: dict[int, Chain],
) -> Evidence:
    if not len(chunks):
        return Evidence(snapshot.manifest.snapshot)
    reading = Reading(snapshot, question, chunks)
    pool = chunks.tolist()
    chains = {chunk: chains[chunk] for chunk in pool if chunk in chains}
    shown = list({*pool, *(chunk for chain in chains.values() for chunk, _ in chain)})
    links = list({node for chain in chains.values() for _, node in chain} - {-1})
    names = dict(zip(links, snapshot.node_names.take(np.array(links, int)), strict=True))
    found, mentions = _shown_matches(question, matches, reading) if matches else ([], np.zeros((len(pool), 0), bool))
    return Evidence(
        snapshot.manifest.snapshot,
        pool,
        dict(zip(shown, snapshot.records.take(np.array(shown)), strict=True)),
        reading.vectors,
        prior,
        {"bm25": reading.bm25.sum(axis=1), "cosine": reading.vectors @ question.vector},
        question.clauses,
        clause_fit(question, reading)[0],
        found,
        mentions,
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
