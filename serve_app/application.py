"""Composes the four deployments."""

from collections.abc import AsyncGenerator
from functools import partial
from typing import Any

from fastapi import FastAPI
from ray import serve

from ngm_core import Settings
from ngm_core.pipeline import Pipeline
from ngm_core.presets import resolve_presets

from .deployments import GeneratorService, MatcherService, SelectorService
from .http import make_app


class Ingress:
    def __init__(self, collections: list[str], settings: Settings, matcher: Any, selector: Any, generator: Any) -> None:
        presets = resolve_presets(settings)
        streaming = generator.options(method_name="stream", stream=True)

        async def in_pieces(*arguments: Any) -> AsyncGenerator[Any]:
            pieces = streaming.remote(*arguments)
            try:
                async for piece in pieces:
                    yield piece
            finally:
                pieces.cancel()

        rest = selector.select.remote, generator.answer.remote, in_pieces
        self._pipelines = {
            name: Pipeline(presets, generator.plan.remote, partial(matcher.match.remote, name), *rest)
            for name in collections
        }
        self._key = settings.api_key.get_secret_value() if settings.api_key else None

    def __serve_build_asgi_app__(self) -> FastAPI:
        return make_app(self._pipelines, self._key)


def compose(collections: dict[str, str], settings: Settings, has_gpus: bool) -> Any:
    """`collections` maps names to index folders. Fractional CPUs let all four fit on a laptop."""

    def deployment(name: str, service: type, cpus: float, ongoing: int, gpus: int = 0) -> Any:
        resources = {"num_cpus": cpus, "num_gpus": gpus}
        return serve.deployment(service, name=name, ray_actor_options=resources, max_ongoing_requests=ongoing)

    llm = settings.llm
    gpus = llm.tensor_parallel if has_gpus and not llm.base_url else 0

    return deployment("ingress", serve.ingress()(Ingress), 0.1, 1000).bind(
        list(collections),
        settings,
        deployment("matcher", MatcherService, 0.4, 4).bind(collections, settings),
        deployment("selector", SelectorService, 0.1, 16).bind(),
        deployment("generator", GeneratorService, 0.4, 256, gpus).bind(llm),
    )
