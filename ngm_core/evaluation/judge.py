"""UltraDomain's protocol: an LLM writes users' broad questions about a corpus, then judges pairs of answers."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import numpy as np

from ngm_core.api import Index
from ngm_core.errors import InputError, ModelError
from ngm_core.evaluation.run import Figures, summarise
from ngm_core.execution import background
from ngm_core.generation.generator import Generator
from ngm_core.models.llm.structured import Shape, ask_for
from ngm_core.text.markers import without_markers

USERS = TASKS = QUESTIONS = 5
_EXCERPTS, _EXCERPT_CHARACTERS = 12, 250
Winner = Literal["A", "B"]
_log = logging.getLogger(__name__)


class Names(Shape):
    items: list[str]


class Verdict(Shape):
    comprehensiveness: Winner
    diversity: Winner
    empowerment: Winner
    directness: Winner
    overall: Winner


def write_questions(index: Index, limit: int | None = None) -> list[str]:
    """Five questions for each of five tasks of each of five users, or the first `limit` of them."""
    view = index.published.view()
    if not view or not index.settings.llm.capable:
        raise InputError("Judging needs documents in the index, and a capable LLM: set llm.base_url or llm.runtime.")
    excerpts = view.read(np.random.default_rng(0).permutation(view.chunks)[:_EXCERPTS])
    corpus = "\n".join(f"- {each.title} {each.text}"[:_EXCERPT_CHARACTERS] for each in excerpts)

    def some(count: int, what: str) -> list[str]:
        prompt = f'Excerpts from a collection:\n{corpus}\n\nList {count} {what}. Reply with JSON: {{"items": ["..."]}}'
        return list(filter(str.strip, _ask(index, Names, prompt).items))[:count]

    questions: list[str] = []
    for user in some(USERS, "kinds of people who would use this collection"):
        for task in some(TASKS, f"tasks for which this user would turn to it: {user}"):
            questions += some(QUESTIONS, f"questions that need the whole collection, from {user}, for the task: {task}")
            if limit and len(questions) >= limit:
                return questions[:limit]
    return questions


def judge(index: Index, questions: Iterable[str], presets: list[str], k: int = 5) -> Figures:
    """The first preset's win rate against each other, in percent. Each pair is judged in both orders, so a judge
    that only favours a position gives 50."""
    llm = index.settings.llm.model_copy(update={"style": "long"})
    writer = Index(index.path, index.settings.model_copy(update={"llm": llm}))
    writer.generator = Generator(llm, index.generator.load())
    wins: dict[str, dict[str, list[float]]] = {other: defaultdict(list) for other in presets[1:]}
    for question in questions:
        ours, *others = (without_markers(writer.ask(question, k, preset=preset).text) for preset in presets)
        for by_criterion, theirs in zip(wins.values(), others, strict=True):
            try:
                first, second = (
                    _ask(index, Verdict, _prompt(question, *pair)) for pair in ((ours, theirs), (theirs, ours))
                )
            except ModelError as error:
                _log.warning("A pair of answers was not judged: %s", error)
                by_criterion["unjudged"].append(100)
                continue
            by_criterion["unjudged"].append(0)
            for criterion in Verdict.model_fields:
                by_criterion[criterion].append(
                    50 * (getattr(first, criterion) == "A") + 50 * (getattr(second, criterion) == "B")
                )
    return {f"{presets[0]} over {other}": summarise(scores) for other, scores in wins.items()}


def _prompt(question: str, first: str, second: str) -> str:
    return (
        "Compare two answers to a question. For each criterion, say which is better, A or B.\n"
        "comprehensiveness: covers every aspect, in detail\n"
        "diversity: offers varied perspectives and insights\n"
        "empowerment: helps the reader understand the topic and judge it\n"
        "directness: addresses the question specifically and clearly\n"
        "overall: is better on the whole\n"
        f"Reply with one JSON object whose keys are the criteria.\n\nQuestion: {question}\n\n"
        f"Answer A: {first}\n\nAnswer B: {second}"
    )


def _ask[S: Shape](index: Index, shape: type[S], prompt: str) -> S:
    return background.run(ask_for(index.generator.load(), shape, prompt, 400))
