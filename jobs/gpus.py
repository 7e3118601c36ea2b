"""The cluster's GPUs that torch can use. Ray also reports Apple's, Intel's, and those whose driver is too old."""

import os
from functools import cache

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ngm_core.models.devices import torch_has_gpu


def usable_gpus() -> int:
    """None if any node's are unusable, since a task that asks for a GPU may be given any of them."""
    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("GPU")]
    if not _all_usable(tuple(node["NodeID"] for node in nodes)):
        return 0
    return int(sum(node["Resources"]["GPU"] for node in nodes))


@cache
def _all_usable(node_ids: tuple[str, ...]) -> bool:
    """The probe reserves no GPU, so that it does not wait for a free one. Its process ends, which frees its memory."""
    probe = ray.remote(num_cpus=0, max_calls=1)(_probe)
    pinned = [probe.options(scheduling_strategy=NodeAffinitySchedulingStrategy(each, True)) for each in node_ids]
    return all(ray.get([each.remote() for each in pinned]))


def _probe() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":  # how Ray may hide the GPUs from a task that reserved none
        del os.environ["CUDA_VISIBLE_DEVICES"]
    return torch_has_gpu()
