"""The pipeline's three parts, each as a deployment. They only wire; the work is the library's."""

import asyncio
import contextlib
import threading

from ngm_core import Index, NgmError, Settings
from ngm_core.config import CoverageSettings, LLMSettings, MatchSettings
from ngm_core.coverage.selector import Selection, select
from ngm_core.generation.generator import Generator
from ngm_core.matching.evidence import Evidence
from ngm_core.matching.matcher import Matcher
from ngm_core.matching.question import Plan
from ngm_core.request import Request


class MatcherService:
    def __init__(self, collections: dict[str, str], settings: Settings) -> None:
        self._matchers = {
            name: Matcher(Index.open(path, settings).published, settings.embedder) for name, path in collections.items()
        }
        for matcher in self._matchers.values():
            matcher.match(Request(query="Ready?"), Plan(), settings.matching)  # a replica is ready once search works

    async def match(self, collection: str, request: Request, plan: Plan, settings: MatchSettings) -> Evidence:
        return await asyncio.to_thread(self._matchers[collection].match, request, plan, settings)


class SelectorService:
    async def select(self, evidence: Evidence, request: Request, settings: CoverageSettings) -> Selection:
        return await asyncio.to_thread(select, evidence, request, settings)


class GeneratorService(Generator):
    """Ready at once, so that search never waits for the model. Answers do. One model serves every call."""

    def __init__(self, settings: LLMSettings) -> None:
        super().__init__(settings)
        threading.Thread(target=self._preload, daemon=True).start()

    def _preload(self) -> None:
        with contextlib.suppress(NgmError):  # each question tries again, and its caller gets the message
            self.load()
