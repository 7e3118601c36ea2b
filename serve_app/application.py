"""Composes the deployments, for `ngm serve` and for a Serve config file."""

from collections.abc import Sequence
from typing import Any

import ray
from ray import serve

from ngm_core import Settings, load_settings
from ngm_core.config import DeploymentSettings, StrictModel

from .access import collection_paths
from .deployments import GeneratorService, MatcherService, SelectorService, WriterService
from .ingress import Ingress


class Arguments(StrictModel):
    indexes: list[str]
    config: str | None = None  # a settings file
    settings: dict[str, Any] = {}  # noqa: RUF012


def build(args: dict[str, Any]) -> Any:
    """The `import_path` of a Serve config file."""
    given = Arguments(**args)
    return compose(given.indexes, load_settings(given.config, **given.settings))


def compose(indexes: Sequence[str], settings: Settings) -> Any:
    """Fractional CPUs let everything fit on a laptop."""
    collections, serving, llm = collection_paths(indexes), settings.serving, settings.llm
    resources = ray.cluster_resources()
    cpus, gpus = max(int(resources.get("CPU", 1)), 1), int(resources.get("GPU", 0))
    own_gpus = llm.tensor_parallel if gpus and not llm.base_url else 0
    generators = gpus // own_gpus if own_gpus else cpus // 4
    matcher = _with_defaults(serving.matcher, max_replicas=cpus, cpus=0.25 if cpus < 4 else 0.5, batch_size=8)
    selector = _with_defaults(serving.selector, max_replicas=cpus // 4, cpus=0.1, batch_size=32)
    at_once = 256 if llm.capable else 2
    generator = _with_defaults(serving.generator, max_replicas=generators, cpus=0.25, gpus=own_gpus, batch_size=at_once)

    def scaled(name: str, service: type, own: Any, batches: int) -> Any:
        return serve.deployment(
            service,
            name=name,
            ray_actor_options={"num_cpus": own.cpus, "num_gpus": own.gpus or 0},
            max_ongoing_requests=batches * own.batch_size,
            max_queued_requests=own.max_queued,
            autoscaling_config={
                "min_replicas": own.min_replicas,
                "max_replicas": max(own.max_replicas, own.min_replicas),
                "target_ongoing_requests": max(own.batch_size // 2, 1),
                "upscale_delay_s": serving.upscale_seconds,
                "downscale_delay_s": serving.downscale_seconds,
                "look_back_period_s": 12,
            },
        )

    light = {"ray_actor_options": {"num_cpus": 0.1}}
    keyless = settings.model_copy(update={"api_key": None, "keys": []})
    writer = serve.deployment(WriterService, name="writer", max_ongoing_requests=4, max_queued_requests=32, **light)
    handles = {
        "matcher": scaled("matcher", MatcherService, matcher, 2).bind(collections, keyless, matcher.batch_size),
        "selector": scaled("selector", SelectorService, selector, 2).bind(selector.batch_size),
        "generator": scaled("generator", GeneratorService, generator, 1).bind(llm),
        "writer": writer.bind(collections, keyless),
    }
    # Requests must queue behind the ingress, where a refusal gets its Retry-After.
    ingress = serve.deployment(serve.ingress()(Ingress), name="ingress", max_ongoing_requests=100_000, **light)
    return ingress.bind(list(collections), settings, handles)


def _with_defaults(own: DeploymentSettings, **defaults: float) -> DeploymentSettings:
    return own.model_copy(update={name: value for name, value in defaults.items() if getattr(own, name) is None})
