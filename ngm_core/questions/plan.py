"""A question's graph, and what else a language model can make of it before the search."""

from dataclasses import dataclass, field
from typing import NamedTuple


class QueryNode(NamedTuple):
    name: str
    description: str
    certainty: float = 1.0  # that it is meant as a name


class QueryEdge(NamedTuple):
    head: int
    tail: int
    text: str


class QueryGraph(NamedTuple):
    nodes: list[QueryNode]
    edges: list[QueryEdge]


@dataclass(frozen=True)
class Plan:
    """What an LLM made of a question. Whatever is missing here is made by rules."""

    graph: QueryGraph | None = None
    subqueries: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    question: str = ""  # a follow-up, made to stand alone
