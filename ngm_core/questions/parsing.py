"""A question as terms, clauses and a graph of names."""

import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from ngm_core.arrays import Array, best, distinct, find
from ngm_core.graph.lookup import look_up
from ngm_core.graph.names import name_spans
from ngm_core.graph.roles import Role
from ngm_core.questions.plan import QueryEdge, QueryGraph, QueryNode
from ngm_core.store.view import View
from ngm_core.text.words import TOKEN, as_columns, name_key, terms, word

MAX_TERMS, MAX_NODES, MAX_CLAUSES = 64, 12, 8
_MIN_CLAUSE_TERMS = 3
_WINDOW, _MAX_WINDOWS = 6, 16
_MIN_CERTAINTY = 0.25
_CLAUSE_END = regex.compile(
    r"[;?!、。？；，]|[,.]\s|\s(?=(?:and|but|while|whereas|versus|compared)\s)", regex.IGNORECASE
)


@dataclass(frozen=True)
class Question:
    text: str
    vector: Array
    terms: Array  # [terms], sorted; only those that the corpus has
    idf: Array  # [terms]
    shares: Array  # [terms], the IDFs scaled to sum to 1
    phrases: Array  # [terms, terms], whether one follows the other
    windows: Array  # [windows, terms], runs of neighbouring terms: the parts of a question, whatever its grammar
    unknown: float  # share of its terms that the corpus lacks
    clauses: list[str]
    graph: QueryGraph
    term_masks: dict[str, Array]  # for each clause and each node's description, [terms]

    def masks(self, texts: list[str]) -> Array:
        return np.array([self.term_masks[text] for text in texts], np.float32).reshape(len(texts), len(self.terms))


def read_question(text: str, vector: Array, view: View, graph: QueryGraph | None = None) -> Question:
    """Without a `graph`, rules make one."""
    text, snapshot = unicodedata.normalize("NFC", text), view.snapshot
    matches = list(TOKEN.finditer(text))
    columns = as_columns(word(match[1]) for match in matches)
    starts, ends = np.array([match.span() for match in matches], int).reshape(-1, 2).T
    names = _names(text, starts, ends, columns, view)
    clauses = _clauses(text, starts[columns[1] != 0], names)
    graph = graph or _graph(text, names, clauses)

    numbers = view.find_terms(columns[1][columns[1] != 0])
    known = distinct(numbers[numbers >= 0])
    known = np.sort(known[best(snapshot.term_idf[known], MAX_TERMS)])
    idf = snapshot.term_idf[known]
    position = find(known, numbers)
    phrases = np.zeros((len(known) + 1, len(known) + 1), bool)  # the last row and column take the unknown terms
    phrases[position[:-1], position[1:]] = True

    clause_texts = [_clause_text(text, span) for span in clauses]
    masks = {}
    for each in {*clause_texts, *(node.description for node in graph.nodes)}:
        mask = np.zeros(len(known) + 1, np.float32)
        mask[find(known, snapshot.terms.find(np.array(terms(each), np.int64)))] = 1
        masks[each] = mask[:-1]
    unknown = float((numbers < 0).sum()) / max(len(numbers), 1)
    shares = idf / max(float(idf.sum()), 1e-9)
    return Question(
        text,
        vector,
        known,
        idf,
        shares,
        phrases[:-1, :-1],
        _windows(position, len(known)),
        unknown,
        clause_texts,
        graph,
        masks,
    )


def _windows(position: Array, terms: int) -> Array:
    position = position[position >= 0]
    last = max(len(position) - _WINDOW, 0)
    starts = np.linspace(0, last, min(-(-last // 2) + 1, _MAX_WINDOWS)).round().astype(int)
    windows = np.zeros((len(starts), terms), np.float32)
    windows[np.arange(len(starts))[:, None], position[starts[:, None] + np.arange(min(_WINDOW, len(position)))]] = 1
    return windows


class _Name(NamedTuple):
    start: int
    end: int
    certainty: float


def _names(text: str, starts: Array, ends: Array, columns: tuple[Array, Array, Array], view: View) -> list[_Name]:
    """The corpus's names, in any case, and whatever else is capitalised: that may be a name misspelt or shortened."""
    snapshot, graph = view.snapshot, view.graph
    found = look_up(columns, np.zeros(len(starts), int), graph.find, graph.titled)
    certainty = np.maximum(snapshot.node_certainty[found.node], (found.role <= Role.PART) & (found.start > 0))
    wanted = (certainty >= _MIN_CERTAINTY) & (found.role != Role.SHADOWED)
    known = zip(
        starts[found.start[wanted]].tolist(),
        ends[found.end[wanted] - 1].tolist(),
        certainty[wanted].tolist(),
        graph.titled(found.node[wanted]).tolist(),
        snapshot.node_rarity[found.node[wanted]].tolist(),
        strict=True,
    )
    spans = [] if text.isupper() else [(start, end, 1.0, False, 1.0) for start, end in name_spans(text)]
    kept: dict[int, tuple[float, _Name]] = {}
    reach = 0
    for start, end, sure, titled, rarity in sorted([*known, *spans], key=lambda each: (each[0], -each[1])):
        if titled or end > reach:
            kept.setdefault(name_key(text[start:end]), (rarity * sure, _Name(start, end, sure)))
        reach = max(reach, end)
    return sorted(name for _, name in sorted(kept.values(), reverse=True)[:MAX_NODES])


def _clauses(text: str, term_starts: Array, names: list[_Name]) -> list[tuple[int, int]]:
    """Cuts at commas and conjunctions, never inside a name, and never leaving a clause too short to search by."""
    least = max(_MIN_CLAUSE_TERMS, len(term_starts) // MAX_CLAUSES + 1)
    cuts, taken = [0], 0
    for match in _CLAUSE_END.finditer(text):
        before = int(term_starts.searchsorted(match.end()))
        in_name = any(name.start < match.end() < name.end for name in names)
        if not in_name and before - taken >= least and len(term_starts) - before >= least:
            cuts.append(match.end())
            taken = before
    return list(pairwise([*cuts, len(text)]))


def _graph(text: str, names: list[_Name], clauses: list[tuple[int, int]]) -> QueryGraph:
    """A name is described by its clause. A clause with no name describes a node that has none."""
    nodes: list[QueryNode] = []
    edges = []
    for start, end in clauses:
        clause = _clause_text(text, (start, end))
        inside = [name for name in names if start <= name.start < end]
        for number, (head, tail) in enumerate(pairwise(inside), len(nodes)):
            edges.append(QueryEdge(number, number + 1, text[head.end : tail.start].strip()))
        nodes += [QueryNode(text[name.start : name.end], clause, name.certainty) for name in inside]
        if not inside:
            nodes.append(QueryNode("", clause))
    return QueryGraph(nodes, edges)


def _clause_text(text: str, span: tuple[int, int]) -> str:
    return text[span[0] : span[1]].strip().rstrip(",;")
