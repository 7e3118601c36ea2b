"""Composes the four deployments."""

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
        self._pipelines = {
            name: Pipeline(
                presets, partial(matcher.match.remote, name), selector.select.remote, generator.answer.remote
            )
            for name in collections
        }
        self._key = settings.api_key.get_secret_value() if settings.api_key else None

    def __serve_build_asgi_app__(self) -> FastAPI:
        return make_app(self._pipelines, self._key)


def compose(collections: dict[str, str], settings: Settings) -> Any:
    """`collections` maps names to index folders. Fractional CPUs let all four fit on a laptop."""

    def deployment(name: str, service: type, cpus: float, ongoing: int) -> Any:
        return serve.deployment(service, name=name, ray_actor_options={"num_cpus": cpus}, max_ongoing_requests=ongoing)

    return deployment("ingress", serve.ingress()(Ingress), 0.1, 1000).bind(
        list(collections),
        settings,
        deployment("matcher", MatcherService, 0.4, 4).bind(collections, settings),
        deployment("selector", SelectorService, 0.1, 16).bind(),
        deployment("generator", GeneratorService, 0.4, 64).bind(settings.llm),
    )
