"""The one question flow: match, select, answer. Its parts are objects in the library and handles in Ray Serve."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ParamSpec, Self, TypeVar

from .config import CoverageSettings, MatchSettings, Settings
from .coverage.selector import Selection, select
from .errors import InputError
from .generation.generator import Generator, Reply
from .matching.evidence import Evidence
from .matching.matcher import Matcher
from .presets import Preset, resolve_presets
from .records import Answer, Passage, SearchResult
from .request import Request

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Pipeline:
    presets: dict[str, Preset]
    match: Callable[[Request, MatchSettings], Awaitable[Evidence]]
    select: Callable[[Evidence, Request, CoverageSettings], Awaitable[Selection]]
    answer: Callable[[str, list[Passage]], Awaitable[Reply]]

    @classmethod
    def in_process(cls, root: Path, settings: Settings) -> Self:
        matcher, generator = Matcher(root, settings.embedder), Generator(settings.llm)
        return cls(resolve_presets(settings), _awaitable(matcher.match), _awaitable(select), generator.answer)

    async def search(self, request: Request) -> SearchResult:
        preset, timings = self.preset(request.preset), dict[str, float]()
        evidence = await _timed(timings, "match", self.match(request, preset.matching))
        selection = await _timed(timings, "select", self.select(evidence, request, preset.coverage))
        return SearchResult(
            request.query,
            request.preset,
            selection.passages,
            evidence.matches,
            evidence.demands,
            selection.coverage,
            evidence.snapshot,
            timings,
        )

    async def ask(self, request: Request) -> Answer:
        result = await self.search(request)
        reply = await _timed(result.timings_ms, "generate", self.answer(request.query, result.passages))
        return Answer(**{field.name: getattr(result, field.name) for field in fields(result)}, **vars(reply))

    def preset(self, name: str) -> Preset:
        if name not in self.presets:
            raise InputError(f"There is no preset {name!r}. Choose from {', '.join(self.presets)}.")
        return self.presets[name]


async def _timed(timings: dict[str, float], stage: str, work: Awaitable[T]) -> T:
    started = time.perf_counter()
    result = await work
    timings[stage] = round((time.perf_counter() - started) * 1000, 2)
    return result


def _awaitable(function: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return function(*args, **kwargs)

    return call
