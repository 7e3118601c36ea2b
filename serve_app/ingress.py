"""The ingress deployment: the HTTP application, over a pipeline whose parts are handles to the other deployments."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI
from ray.exceptions import RayActorError, RayTaskError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError

from ngm_core import NgmError, Settings
from ngm_core.config import MatchSettings
from ngm_core.config.presets import resolve_presets
from ngm_core.errors import BusyError
from ngm_core.pipeline import Pipeline
from ngm_core.questions.plan import Plan
from ngm_core.questions.planning import make_plan
from ngm_core.questions.request import Request

from .access import Collection, Service
from .http import make_app
from .logs import take_over_replica
from .metrics import Metrics

_log = logging.getLogger(__name__)


class Ingress:
    def __init__(self, collections: list[str], settings: Settings, handles: dict[str, Any]) -> None:
        take_over_replica()
        self._settings, self._handles, self._metrics = settings, handles, Metrics()
        self._streaming = handles["generator"].options(method_name="stream", stream=True)
        presets, select = resolve_presets(settings), self._method("selector", "select")
        answer = self._method("generator", "answer")
        served = {
            name: Collection(
                Pipeline(presets, self._plan, self._method("matcher", "match", name), select, answer, self._in_pieces),
                self._method("matcher", "read", name),
                self._method("writer", "write", name),
            )
            for name in collections
        }
        self._service = Service.of(served, settings, metrics=self._metrics)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return make_app(self._service)

    async def drain(self) -> None:
        """Refuse new requests, and wait for the running ones, which still need the other deployments."""
        self._service.draining = True
        while self._service.running:
            await asyncio.sleep(0.05)

    def _method(self, deployment: str, name: str, *first: Any) -> Any:
        method = partial(getattr(self._handles[deployment], name).remote, *first)

        async def call(*arguments: Any) -> Any:
            with self._calling(deployment, response := method(*arguments)):
                return await response

        return call

    async def _in_pieces(self, *arguments: Any) -> AsyncGenerator[Any]:
        with self._calling("generator", pieces := self._streaming.remote(*arguments)):
            async for piece in pieces:
                yield piece

    async def _plan(self, request: Request, settings: MatchSettings) -> Plan:
        """By rules when the generator is down, loading or busy, so that search never depends on it."""
        if self._settings.llm.capable:
            try:
                async with asyncio.timeout(self._settings.serving.search_timeout_seconds * 0.8):
                    return await self._method("generator", "plan")(request, settings)
            except (NgmError, TimeoutError) as error:
                _log.warning("A question is read by rules, since the generator did not plan it: %r", error)
        return await make_plan(None, request, settings)

    @contextmanager
    def _calling(self, deployment: str, response: Any) -> Iterator[None]:
        try:
            with self._metrics.queue.labels(deployment).track_inprogress():
                yield
        except asyncio.CancelledError, GeneratorExit:  # a disconnect, or a time-out
            response.cancel()
            raise
        except BackPressureError:
            raise BusyError(f"The {deployment}'s queue is full. Try again shortly.") from None
        except RayActorError, DeploymentUnavailableError:
            raise BusyError(f"The {deployment} is down or restarting. Try again shortly.") from None
        except RayTaskError as error:  # Ray wraps another deployment's error, traceback and all
            raise error.cause from None
