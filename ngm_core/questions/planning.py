"""What an LLM makes of a question before the search: its standalone form, its graph, or sub-queries."""

import logging

from ngm_core.config import MatchSettings
from ngm_core.errors import ModelError
from ngm_core.graph.triples import Graph, graph_prompt
from ngm_core.models.llm.interface import LLM
from ngm_core.models.llm.structured import Shape, ask_for
from ngm_core.questions.follow_ups import standalone
from ngm_core.questions.parsing import MAX_NODES
from ngm_core.questions.plan import Plan, QueryEdge, QueryGraph, QueryNode
from ngm_core.questions.request import Request
from ngm_core.text.words import name_key

_GRAPH_TOKENS = 512
_TURNS, _TURN_CHARACTERS = 6, 600
_TOKENS_PER_SUBQUERY = 40
_log = logging.getLogger(__name__)


class Subqueries(Shape):
    subqueries: list[str]


class Standalone(Shape):
    question: str


def wants_llm(settings: MatchSettings) -> bool:
    return settings.query_graph == "llm" or settings.demands == "subqueries"


async def make_plan(llm: LLM | None, request: Request, settings: MatchSettings) -> Plan:
    question, graph, subqueries, notes = standalone(request.query, request.history), None, [], []
    if request.history and llm:
        try:
            question = await _rewritten(llm, request)
        except ModelError as error:
            notes.append(f"The history was read by rules. {error}")
    if settings.query_graph == "llm":
        try:
            graph = _query_graph(await ask_for(_needed(llm), Graph, graph_prompt(question, True), _GRAPH_TOKENS))
        except ModelError as error:
            notes.append(f"The question's graph was made by rules. {error}")
    if settings.demands == "subqueries":
        try:
            subqueries = await _subqueries(_needed(llm), question, settings.subqueries_written)
        except ModelError as error:
            notes.append(f"The question's clauses stand in for sub-queries. {error}")
    for note in notes if llm else ():  # without one, nothing has failed
        _log.warning("%s", note)
    return Plan(graph=graph, subqueries=subqueries, notes=notes, question=question)


async def _rewritten(llm: LLM, request: Request) -> str:
    turns = "\n".join(f"{turn.role}: {turn.content[:_TURN_CHARACTERS]}" for turn in request.history[-_TURNS:])
    prompt = (
        "Rewrite the last question so that it can be understood without the conversation. Do not answer it. "
        f'Reply with one JSON object: {{"question": "..."}}\n\n{turns}\n\nLast question: {request.query}'
    )
    if not (question := (await ask_for(llm, Standalone, prompt, _GRAPH_TOKENS)).question.strip()):
        raise ModelError("The LLM wrote no question.")
    return question


def _needed(llm: LLM | None) -> LLM:
    if not llm:
        raise ModelError("No capable LLM is set.")
    return llm


def _query_graph(graph: Graph) -> QueryGraph:
    entities = graph.entities[:MAX_NODES]
    if not entities:
        raise ModelError("The LLM found no entity in it.")
    position = {name_key(entity.name): at for at, entity in enumerate(entities)}
    ends = [(position.get(name_key(link.head)), position.get(name_key(link.tail)), link) for link in graph.relations]
    edges = [
        QueryEdge(head, tail, link.description) for head, tail, link in ends if head is not None and tail is not None
    ]
    return QueryGraph([QueryNode(each.name, f"{each.name} {each.description}".strip()) for each in entities], edges)


async def _subqueries(llm: LLM, question: str, count: int) -> list[str]:
    prompt = (
        f"Write {count} short search queries that together would find all the evidence needed to answer the question. "
        "Cover each entity, each step of the reasoning and each possible reading. Each query must stand alone. "
        f'Reply with one JSON object: {{"subqueries": ["...", "..."]}}\n\nQuestion: {question}'
    )
    reply = await ask_for(llm, Subqueries, prompt, count * _TOKENS_PER_SUBQUERY)
    if not (written := list(dict.fromkeys(filter(None, map(str.strip, reply.subqueries))))):
        raise ModelError("The LLM wrote none.")
    return written[:count]
