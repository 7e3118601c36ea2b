"""Many searches at once. Matching holds the interpreter's lock, so a large batch goes to worker processes."""

import asyncio
from functools import lru_cache
from pathlib import Path

from ngm_core.config import Settings
from ngm_core.execution import background
from ngm_core.execution.paths import location
from ngm_core.execution.process import take_over_process
from ngm_core.execution.threads import cores
from ngm_core.generation.generator import Generator
from ngm_core.matching.matcher import Matcher
from ngm_core.pipeline import Pipeline
from ngm_core.questions.planning import wants_llm
from ngm_core.questions.request import Request
from ngm_core.records import SearchResult
from ngm_core.store.published import Published

_WORTH_PROCESSES = 128  # questions; starting the workers takes about as long as that many searches
_PER_TASK = 32
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def search_many(
    path: Path, settings: Settings, pipeline: Pipeline, blocking_pipeline: Pipeline, requests: list[Request]
) -> list[SearchResult]:
    """The two pipelines are those of the index at `path`, in this process."""
    matching = pipeline.preset(requests[0].preset if requests else "default").matching
    if settings.llm.capable and wants_llm(matching):
        return background.run(_together(pipeline, requests))
    if len(requests) < _WORTH_PROCESSES or cores() == 1:
        return _in_turn(blocking_pipeline, requests)
    from loky import get_reusable_executor

    workers = get_reusable_executor(min(cores(), 16), timeout=60, env=_ONE_THREAD, initializer=take_over_process)
    shared = settings.model_dump_json(include={"embedder", "matching", "coverage", "presets"}, exclude_unset=True)
    tasks = [
        workers.submit(_in_worker, str(path), shared, requests[start : start + _PER_TASK])
        for start in range(0, len(requests), _PER_TASK)
    ]
    return [result for task in tasks for result in task.result()]


async def _together(pipeline: Pipeline, requests: list[Request]) -> list[SearchResult]:
    return await asyncio.gather(*map(pipeline.search, requests))


def _in_turn(pipeline: Pipeline, requests: list[Request]) -> list[SearchResult]:
    return [background.finish(pipeline.search(request)) for request in requests]


def _in_worker(path: str, settings: str, requests: list[Request]) -> list[SearchResult]:
    return _in_turn(_workers_pipeline(path, settings), requests)


@lru_cache(maxsize=1)
def _workers_pipeline(path: str, settings_json: str) -> Pipeline:
    settings = Settings.model_validate_json(settings_json)
    matcher = Matcher(Published(location(path)), settings.embedder)
    return Pipeline.blocking(matcher, settings, Generator(settings.llm))
