"""ONNX files: made once from a torch model, kept in the user's cache, and run without torch."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from filelock import FileLock
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from ngm_core.text.words import hash_text

CARD, TOKENIZER, NETWORK = "card.json", "tokenizer.json", "int8.onnx"
Kind = Literal["embedder", "reranker"]
_CONVERSION = 2  # raise it when the files that are made change
_DECIDING = {".safetensors", ".bin", ".json", ".txt", ".model"}


def model_files(model: str) -> list[Path]:
    """The weights, vocabulary and configuration of a model in a local folder. One on the hub has none here."""
    folder = Path(model)
    files = [*folder.glob("[!.]*"), *folder.glob("[0-9]_*/[!.]*")] if folder.is_absolute() else []
    return sorted(path for path in files if path.suffix in _DECIDING)


def converted(model: str, kind: Kind, file: str, revision: str | None = None) -> Path:
    """One of the files made from a model on its first use. Without a `revision`, from the one that was current then."""
    stamp = max((path.stat().st_mtime_ns for path in model_files(model)), default=0)
    made_from = f"{_CONVERSION} {model} {kind} {stamp} {revision}"
    folder = user_cache_path("ngm") / "models" / f"{Path(model).name}-{hash_text(made_from):x}"
    if not folder.exists():
        from ngm_core.models.embedding.conversion import convert

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                draft = Path(scratch, "draft")
                draft.mkdir()
                convert(model, kind, draft, revision)
                draft.rename(folder)
    return folder / file


def load_tokenizer(model: str, kind: Kind, window: int, revision: str | None = None) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(converted(model, kind, TOKENIZER, revision)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(window)
    return tokenizer


def start_session(network: Path | bytes) -> Any:
    """On one thread. Several inputs at once use the cores better than several threads on one input."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])


def trace(module: Any, sample: dict[str, Any], free_axes: dict[str, int]) -> bytes:
    """A torch module as ONNX. Each input may have any length along its free axis."""
    import torch

    shapes = [{free_axes[name]: torch.export.Dim.DYNAMIC} for name in sample]
    with without_advice():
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
def without_advice() -> Iterator[None]:
    """The exporter and the quantiser log and warn about things that no user can change."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
