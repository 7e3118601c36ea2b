"""ONNX files: made once from a torch model, kept in the user's cache, and run without torch."""

import io
import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeVar

from filelock import FileLock
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from ..words import hash_text

CARD, TOKENIZER, NETWORK = "card.json", "tokenizer.json", "int8.onnx"
Kind = Literal["embedder", "reranker"]
T = TypeVar("T")
U = TypeVar("U")


def converted(model: str, kind: Kind, file: str) -> Path:
    """One of the files made from a model on its first use."""
    stamp = max((path.stat().st_mtime_ns for path in Path(model).glob("*.safetensors")), default=0)
    folder = user_cache_path("ngm") / "models" / f"{Path(model).name}-{hash_text(f'{model} {kind} {stamp}'):x}"
    if not folder.exists():
        from .export import convert

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                draft = Path(scratch, "draft")
                draft.mkdir()
                convert(model, kind, draft)
                draft.rename(folder)
    return folder / file


def load_tokenizer(model: str, kind: Kind, window: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(converted(model, kind, TOKENIZER)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(window)
    return tokenizer


def start_session(network: Path | bytes) -> Any:
    """On one thread. Several inputs at once use the cores better than several threads on one input."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(function: Callable[[T], U], items: Sequence[T], threads: int | None) -> list[U]:
    """`threads` of None means one for each core."""
    if threads == 1 or len(items) == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads or cores()) as pool:
        return list(pool.map(function, items))


def trace(module: Any, sample: dict[str, Any], free_axes: dict[str, int]) -> bytes:
    """A torch module as ONNX. Each input may have any length along its free axis."""
    import torch

    file = io.BytesIO()
    axes = {name: {axis: f"{name}_length"} for name, axis in free_axes.items()}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(sample.values()),
            file,  # type: ignore[arg-type]
            input_names=list(sample),
            dynamic_axes=axes,
            dynamo=False,
        )
    return file.getvalue()
