"""The pipeline's three parts and the writer, each as a deployment. They only wire; the work is the library's, and
it runs in threads, off the event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ray import serve

from ngm_core import BuildReport, Index, NgmError, Settings
from ngm_core.config import LLMSettings, MatchSettings
from ngm_core.coverage.evidence import Evidence
from ngm_core.coverage.selector import select
from ngm_core.generation.generator import Generator
from ngm_core.matching.matcher import Matcher
from ngm_core.questions.plan import Plan
from ngm_core.questions.request import Request
from ngm_core.records import Where

from .logs import take_over_replica

_log = logging.getLogger(__name__)


class _Batching:
    """Calls that arrive while a batch runs form the next one, and share one trip to the thread. None waits for one."""

    def __init__(self, size: int) -> None:
        take_over_replica()
        self._batch.set_max_batch_size(size)

    async def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if isinstance(outcome := await self._batch((function, arguments)), Exception):
            raise outcome
        return outcome

    @serve.batch(batch_wait_timeout_s=0)
    async def _batch(self, calls: list[Any]) -> list[Any]:
        def attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
            try:
                return function(*arguments)
            except Exception as error:  # one bad request must not fail its batch
                return error

        return await asyncio.to_thread(lambda: [attempt(*call) for call in calls])


class MatcherService(_Batching):
    def __init__(self, collections: dict[str, str], settings: Settings, batch_size: int) -> None:
        super().__init__(batch_size)
        indexes = {name: Index.open(path, settings) for name, path in collections.items()}
        self._matchers = {name: Matcher(index.published, settings.embedder) for name, index in indexes.items()}
        for matcher in self._matchers.values():
            matcher.match(Request(query="Ready?"), Plan(), settings.matching)  # a replica is ready once search works

    async def match(self, collection: str, request: Request, plan: Plan, settings: MatchSettings) -> Evidence:
        run = asyncio.to_thread if settings.is_slow else self._run  # a cross-encoder would hold up its whole batch
        return await run(self._matchers[collection].match, request, plan, settings)

    async def read(self, collection: str, function: Callable[..., Any], scope: Where | None, *arguments: Any) -> Any:
        published = self._matchers[collection].published
        return await asyncio.to_thread(lambda: function(published.view(scope=scope), *arguments))


class SelectorService(_Batching):
    async def select(self, *arguments: Any) -> Any:
        return await self._run(select, *arguments)


class GeneratorService(Generator):
    """Ready at once, so that search never waits for the model. Answers do. One model serves every call."""

    def __init__(self, settings: LLMSettings) -> None:
        take_over_replica()
        super().__init__(settings)
        threading.Thread(target=self._preload, daemon=True).start()

    def _preload(self) -> None:
        try:
            self.load()
        except NgmError as error:
            _log.error("The model did not load, and each question will try again. %s", error)


class WriterService:
    """One replica with one thread, so changes take turns. One that has begun is finished even if its caller leaves."""

    def __init__(self, collections: dict[str, str], settings: Settings) -> None:
        take_over_replica()
        self._indexes = {name: Index.open(path, settings) for name, path in collections.items()}
        self._turns = ThreadPoolExecutor(1)

    async def write(self, collection: str, function: Callable[..., BuildReport], *arguments: Any) -> BuildReport:
        return await asyncio.wrap_future(self._turns.submit(function, self._indexes[collection], *arguments))
