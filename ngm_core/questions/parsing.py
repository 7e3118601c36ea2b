"""A question as terms, clauses and a graph of names."""

import math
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
from ngm_core.store.graph_view import GraphView
from ngm_core.store.view import View
from ngm_core.text.words import TOKEN, WordColumns, as_columns, content_tokens, name_key, word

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

    @property
    def separate_clauses(self) -> list[str]:
        """None where the only clause is the whole question."""
        return self.clauses if len(self.clauses) > 1 else []

    def masks(self, texts: list[str]) -> Array:
        """[texts, terms], for clauses or nodes' descriptions."""
        return np.array([self.term_masks[text] for text in texts], np.float32).reshape(len(texts), len(self.terms))


def read_question(text: str, vector: Array, view: View, graph: QueryGraph | None = None) -> Question:
    """Without a `graph`, rules make one."""
    text = unicodedata.normalize("NFC", text)
    matches = list(TOKEN.finditer(text))
    columns = as_columns(word(match[1]) for match in matches)
    starts, ends = np.array([match.span() for match in matches], int).reshape(-1, 2).T
    names = _names(text, starts, ends, columns, view)
    clause_spans = _clauses(text, starts[columns.terms != 0], names)
    clauses = [_clause_text(text, span) for span in clause_spans]
    graph = graph or _graph(text, names, clause_spans)

    in_order = view.find_terms([match[1] for match, term in zip(matches, columns.terms, strict=True) if term])
    known = distinct(in_order[in_order >= 0])
    known = np.sort(known[best(view.idf(known), MAX_TERMS)])
    idf, position = view.idf(known), find(known, in_order)
    described = {*clauses, *(node.description for node in graph.nodes)}
    return Question(
        text=text,
        vector=vector,
        terms=known,
        idf=idf,
        shares=idf / max(float(idf.sum()), 1e-9),
        phrases=_phrases(position, len(known)),
        windows=_windows(position, len(known)),
        unknown=float((in_order < 0).sum()) / max(len(in_order), 1),
        clauses=clauses,
        graph=graph,
        term_masks={each: _mask(known, view.find_terms(content_tokens(each))) for each in described},
    )


def _mask(known: Array, terms: Array) -> Array:
    """[known]: 1 for those among `terms`."""
    mask = np.zeros(len(known) + 1, np.float32)  # the last takes the other terms
    mask[find(known, terms)] = 1
    return mask[:-1]


def _phrases(position: Array, terms: int) -> Array:
    """`position` has each word's place among the terms, or -1."""
    follows = np.zeros((terms + 1, terms + 1), bool)  # the last row and column take the unknown words
    follows[position[:-1], position[1:]] = True
    return follows[:-1, :-1]


def _windows(position: Array, terms: int) -> Array:
    """They start at about every second word, and the last one ends with the question."""
    position = position[position >= 0]
    last_start = max(len(position) - _WINDOW, 0)
    starts = np.linspace(0, last_start, min(math.ceil(last_start / 2) + 1, _MAX_WINDOWS)).round().astype(int)
    members = position[starts[:, None] + np.arange(min(_WINDOW, len(position)))]
    windows = np.zeros((len(starts), terms), np.float32)
    windows[np.arange(len(starts))[:, None], members] = 1
    return windows


class _Name(NamedTuple):
    start: int  # in the question's text
    end: int
    certainty: float
    is_title: bool = False
    rarity: float = 1.0


def _names(text: str, starts: Array, ends: Array, columns: WordColumns, view: View) -> list[_Name]:
    """The corpus's names, in any case, and whatever else is capitalised: that may be a name misspelt or shortened.
    A name inside a longer one counts only if it is a title."""
    candidates = _known_names(starts, ends, columns, view.graph)
    if not text.isupper():
        candidates += [_Name(start, end, certainty=1.0) for start, end in name_spans(text)]
    kept: dict[int, _Name] = {}
    reach = 0
    for name in sorted(candidates, key=lambda each: (each.start, -each.end)):
        if name.is_title or name.end > reach:
            kept.setdefault(name_key(text[name.start : name.end]), name)
        reach = max(reach, name.end)
    telling = sorted(kept.values(), key=lambda each: (each.rarity * each.certainty, each), reverse=True)
    return sorted(telling[:MAX_NODES])


def _known_names(starts: Array, ends: Array, columns: WordColumns, graph: GraphView) -> list[_Name]:
    found = look_up(columns, np.zeros(len(starts), int), graph.find, graph.titled)
    is_capitalised = (found.role <= Role.PART) & (found.start > 0)
    certainty = np.maximum(graph.certainty(found.node), is_capitalised)
    wanted = np.flatnonzero((certainty >= _MIN_CERTAINTY) & (found.role != Role.SHADOWED))
    titled, rarity = graph.titled(found.node), graph.rarity(found.node)
    return [
        _Name(
            start=int(starts[found.start[at]]),
            end=int(ends[found.end[at] - 1]),
            certainty=float(certainty[at]),
            is_title=bool(titled[at]),
            rarity=float(rarity[at]),
        )
        for at in wanted.tolist()
    ]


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
