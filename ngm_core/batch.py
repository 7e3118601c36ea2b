"""Many searches at once. Matching holds the interpreter's lock, so a large batch goes to worker processes."""

import asyncio
from functools import lru_cache
from typing import TYPE_CHECKING

from ngm_core.config import Settings
from ngm_core.execution import background
from ngm_core.execution.threads import cores
from ngm_core.questions.planning import wants_llm
from ngm_core.questions.request import Request
from ngm_core.records import SearchResult

if TYPE_CHECKING:
    from ngm_core.api import Index

_WORTH_PROCESSES = 128  # questions; starting the workers takes about as long as that many searches
_PER_TASK = 32
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def search_many(index: "Index", requests: list[Request]) -> list[SearchResult]:
    matching = index.pipeline.preset(requests[0].preset if requests else "default").matching
    if index.settings.llm.capable and wants_llm(matching):
        return background.run(_together(index, requests))
    if len(requests) < _WORTH_PROCESSES or cores() == 1:
        return _in_turn(index, requests)
    from loky import get_reusable_executor

    workers = get_reusable_executor(min(cores(), 16), timeout=60, env=_ONE_THREAD)
    settings = index.settings.model_dump_json(
        include={"embedder", "matching", "coverage", "presets"}, exclude_unset=True
    )
    tasks = [
        workers.submit(_in_worker, str(index.path), settings, requests[start : start + _PER_TASK])
        for start in range(0, len(requests), _PER_TASK)
    ]
    return [result for task in tasks for result in task.result()]


async def _together(index: "Index", requests: list[Request]) -> list[SearchResult]:
    return await asyncio.gather(*map(index.pipeline.search, requests))


def _in_turn(index: "Index", requests: list[Request]) -> list[SearchResult]:
    return [background.finish(index.blocking_pipeline.search(request)) for request in requests]


def _in_worker(path: str, settings: str, requests: list[Request]) -> list[SearchResult]:
    return _in_turn(_opened(path, settings), requests)


@lru_cache(maxsize=1)
def _opened(path: str, settings: str) -> "Index":
    from ngm_core.api import Index

    return Index.open(path, Settings.model_validate_json(settings))
