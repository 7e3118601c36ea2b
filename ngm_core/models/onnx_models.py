"""From a torch model to ONNX, and running that without torch."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ngm_core.execution.process import NO_TELEMETRY, temporary_environment, unset


def start_session(network: Path | bytes) -> Any:
    """On one thread. Several inputs at once use the cores better than several threads on one input."""
    with temporary_environment(unset(NO_TELEMETRY)):  # which it reads once, as it starts
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])


def trace(module: Any, sample: dict[str, Any], free_axes: dict[str, int]) -> bytes:
    """A torch module as ONNX. Each input may have any length along its free axis."""
    import torch

    shapes = [{free_axes[name]: torch.export.Dim.DYNAMIC} for name in sample]
    # With gradients on, the exporter of torch 2.9 and 2.11 fails on an integer plus a parameter, as in GINE.
    with torch.no_grad(), _without_advice():
        program = torch.onnx.export(
            module.eval(), tuple(sample.values()), input_names=list(sample), dynamic_shapes=shapes, verbose=False
        )
    assert program
    network = program.model_proto
    del network.graph.value_info[:]  # the quantiser transposes weights, and then trips over their recorded shapes
    for node in network.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this installation
    return network.SerializeToString()


@contextmanager
def _without_advice() -> Iterator[None]:
    """The exporter logs and warns about things that no user can change."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
