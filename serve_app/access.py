"""What a caller may do. Every interface reaches a collection through a `Caller`, so a key's limits hold on all."""

import asyncio
import hmac
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from ngm_core import Answer, BuildReport, Index, NgmError, SearchResult, Settings
from ngm_core.config import KeySettings, ServingSettings
from ngm_core.errors import ForbiddenError, InputError, NotFoundError
from ngm_core.execution.paths import location
from ngm_core.pipeline import Pipeline
from ngm_core.questions.request import Query, Request
from ngm_core.records import Where

from .metrics import Metrics

_OPEN = KeySettings(key="none")
_BATCH_AT_ONCE = 16


class TooSlowError(NgmError):
    """A request ran out of time."""


@dataclass(frozen=True)
class Collection:
    pipeline: Pipeline
    read: Callable[..., Awaitable[Any]]  # (function, scope, *arguments): runs the function on the scope's view
    write: Callable[..., Awaitable[BuildReport]]  # (function, *arguments): runs the function on the index, in turn

    @classmethod
    def in_process(cls, index: Index) -> Collection:
        async def read(function: Callable[..., Any], scope: Where | None, *arguments: Any) -> Any:
            return function(index.published.view(scope=scope), *arguments)

        return cls(index.pipeline, read, lambda function, *arguments: asyncio.to_thread(function, index, *arguments))


@dataclass
class Service:
    collections: dict[str, Collection]
    limits: ServingSettings
    keys: list[KeySettings]
    metrics: Metrics = field(default_factory=Metrics)
    writes: dict[str, int] = field(default_factory=dict)  # waiting or running, by collection
    running: int = 0
    draining: bool = False

    @classmethod
    def of(cls, collections: dict[str, Collection], settings: Settings, **more: Any) -> Service:
        return cls(collections, settings.serving, keys_of(settings), **more)

    def caller(self, key: str) -> Caller | None:
        """A server with no keys lets anyone do anything."""
        given = key.encode("latin-1")
        rights = [each for each in self.keys if hmac.compare_digest(given, each.key.get_secret_value().encode())]
        return Caller(self, (rights or [_OPEN])[0]) if rights or not self.keys else None


def collection_paths(indexes: Sequence[str]) -> dict[str, str]:
    """A collection is named after its folder, less the suffix."""
    paths = {path.stem: str(path) for path in map(location, indexes)}
    if len(paths) < len(indexes):
        raise InputError("Two indexes have the same name, so they cannot be told apart as collections. Rename one.")
    return paths


def keys_of(settings: Settings) -> list[KeySettings]:
    return [*([KeySettings(key=settings.api_key)] if settings.api_key else []), *settings.keys]


@dataclass(frozen=True)
class Caller:
    service: Service
    rights: KeySettings = _OPEN

    @property
    def names(self) -> list[str]:
        allowed = self.rights.collections
        return [name for name in self.service.collections if allowed is None or name in allowed]

    def name(self, name: str | None) -> str:
        """It may be left out where the caller has one collection. Another key's looks like one that is not there."""
        if name is None and len(self.names) != 1:
            raise InputError(f"Name a collection: {', '.join(self.names)}.")
        if name is not None and name not in self.names:
            raise NotFoundError(f"There is no collection {name!r}. Choose from {', '.join(self.names)}.")
        return self.names[0] if name is None else name

    def collection(self, name: str | None) -> Collection:
        return self.service.collections[self.name(name)]

    async def search(self, name: str | None, query: Query) -> SearchResult:
        async with _within(self.service.limits.search_timeout_seconds):
            return self.service.metrics.record(await self.collection(name).pipeline.search(self._request(query)))

    async def search_many(self, name: str | None, queries: list[Query]) -> list[SearchResult]:
        """A few at a time, so that one batch cannot fill the queue."""
        turns = asyncio.Semaphore(_BATCH_AT_ONCE)

        async def one(query: Query) -> SearchResult:
            async with turns:
                return await self.search(name, query)

        return await _all([one(query) for query in queries])

    async def ask(self, name: str | None, query: Query) -> Answer:
        async with _within(self.service.limits.answer_timeout_seconds):
            return self.service.metrics.record(await self.collection(name).pipeline.ask(self._request(query)))

    async def stream(self, name: str | None, query: Query) -> AsyncGenerator[SearchResult | str]:
        """Once a stream has begun its status is 200, so whatever can be refused is raised by this call."""
        pieces = self._pieces(self.collection(name).pipeline.stream(self._request(query)))
        first = [await anext(pieces), await anext(pieces)]

        async def resumed() -> AsyncGenerator[SearchResult | str]:
            async with aclosing(pieces):
                for piece in first:
                    yield piece
                async for piece in pieces:
                    yield piece

        return resumed()

    async def read[T](self, name: str | None, function: Callable[..., T], *arguments: Any) -> T:
        async with _within(self.service.limits.search_timeout_seconds):
            return await self.collection(name).read(function, self.rights.where, *arguments)

    def check_writes(self) -> None:
        if self.rights.read_only:
            raise ForbiddenError("This key is read-only.")

    async def write(self, name: str | None, function: Callable[..., BuildReport], *arguments: Any) -> BuildReport:
        self.check_writes()
        name, writes = self.name(name), self.service.writes
        writes[name] = writes.get(name, 0) + 1
        try:
            return await self.collection(name).write(function, self.rights.where, *arguments)
        finally:
            writes[name] -= 1

    async def _pieces(self, pieces: AsyncGenerator[SearchResult | str]) -> AsyncGenerator[SearchResult | str]:
        """The time limit holds for each piece."""
        async with aclosing(pieces):
            while True:
                async with _within(self.service.limits.answer_timeout_seconds):
                    piece = await anext(pieces, None)
                if piece is None:
                    return
                yield self.service.metrics.record(piece) if isinstance(piece, Answer) else piece

    def _request(self, query: Query) -> Request:
        return Request.model_construct(
            **{name: getattr(query, name) for name in Query.model_fields}, scope=self.rights.where
        )


@asynccontextmanager
async def _within(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise TooSlowError(f"No reply within {seconds:g} s. Try again, or raise the time-outs in [serving].") from None


async def _all[T](work: list[Coroutine[Any, Any, T]]) -> list[T]:
    """The first failure cancels the rest."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = list(map(group.create_task, work))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
