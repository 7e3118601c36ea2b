"""The one question flow: match, select, answer. Its parts are objects in the library and handles in Ray Serve."""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, fields, replace
from typing import Self

from ngm_core.config import CoverageSettings, MatchSettings, Settings
from ngm_core.config.presets import Preset, resolve_presets
from ngm_core.coverage.evidence import Evidence
from ngm_core.coverage.selector import Selection, select
from ngm_core.errors import InputError
from ngm_core.execution import background
from ngm_core.generation.generator import Generator, Reply, Shown
from ngm_core.matching.matcher import Matcher
from ngm_core.questions.lookalikes import preface, to_read
from ngm_core.questions.plan import Plan
from ngm_core.questions.planning import wants_llm
from ngm_core.questions.request import Request
from ngm_core.records import NOT_FOUND, Answer, Passage, SearchResult


@dataclass(frozen=True)
class Pipeline:
    presets: dict[str, Preset]
    plan: Callable[[Request, MatchSettings], Awaitable[Plan]]
    match: Callable[[Request, Plan, MatchSettings], Awaitable[Evidence]]
    select: Callable[[Evidence, Request, CoverageSettings], Awaitable[Selection]]
    answer: Callable[[str, list[Passage], Shown], Awaitable[Reply]]
    answer_in_pieces: Callable[[str, list[Passage], Shown], AsyncGenerator[str | Reply]]

    @classmethod
    def in_process(cls, matcher: Matcher, settings: Settings, generator: Generator) -> Self:
        """For an event loop."""
        return cls(
            presets=resolve_presets(settings),
            plan=generator.plan,
            match=background.in_thread(matcher.match),
            select=background.in_thread(select),
            answer=generator.answer,
            answer_in_pieces=generator.stream,
        )

    @classmethod
    def blocking(cls, matcher: Matcher, settings: Settings, generator: Generator) -> Self:
        """For `background.finish`: each caller's thread does its own matching and selecting."""
        return cls(
            presets=resolve_presets(settings),
            plan=background.blocking(lambda *arguments: background.run(generator.plan(*arguments))),
            match=background.blocking(matcher.match),
            select=background.blocking(select),
            answer=background.blocking(lambda *arguments: background.run(generator.answer(*arguments))),
            answer_in_pieces=generator.stream,
        )

    async def search(self, request: Request) -> SearchResult:
        preset, timings, plan = self.preset(request.preset), dict[str, float](), Plan()
        if request.history or wants_llm(preset.matching):
            plan = await _timed(timings, "plan", self.plan(request, preset.matching))
            request = request.model_copy(update={"query": plan.question, "history": []})
        evidence = await _timed(timings, "match", self.match(request, plan, preset.matching))
        selection = await _timed(timings, "select", self.select(evidence, request, preset.coverage))
        return SearchResult(
            query=request.query,
            preset=request.preset,
            passages=selection.passages,
            matches=evidence.matches,
            demands=evidence.demands,
            broad=evidence.broad,
            coverage=selection.coverage,
            notes=plan.notes + evidence.notes,
            lookalikes=evidence.lookalikes,
            snapshot=evidence.snapshot,
            timings_ms=timings,
        )

    async def ask(self, request: Request) -> Answer:
        result = await self.search(request)
        return _joined(result, await _timed(result.timings_ms, "generate", self.answer(*self._to_read(result))))

    async def stream(self, request: Request) -> AsyncGenerator[SearchResult | str | Answer]:
        """The passages, then the answer's text piece by piece, then the whole answer."""
        yield (result := await self.search(request))
        opening = preface(result.lookalikes)
        async with aclosing(self.answer_in_pieces(*self._to_read(result))) as pieces:
            async for piece in pieces:
                if not isinstance(piece, str):
                    yield _joined(result, piece)
                else:
                    yield piece if piece == NOT_FOUND else opening + piece
                    opening = ""

    def _to_read(self, result: SearchResult) -> tuple[str, list[Passage], Shown]:
        return *to_read(result), "overview" if result.broad else self.preset(result.preset).context

    def preset(self, name: str) -> Preset:
        if name not in self.presets:
            raise InputError(f"There is no preset {name!r}. Choose from {', '.join(self.presets)}.")
        return self.presets[name]


def _joined(result: SearchResult, reply: Reply) -> Answer:
    if reply.text != NOT_FOUND:
        reply = replace(reply, text=preface(result.lookalikes) + reply.text)
    return Answer(**{field.name: getattr(result, field.name) for field in fields(result)}, **vars(reply))


async def _timed[T](timings: dict[str, float], stage: str, work: Awaitable[T]) -> T:
    started = time.perf_counter()
    result = await work
    timings[stage] = round((time.perf_counter() - started) * 1000, 2)
    return result
