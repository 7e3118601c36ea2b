"""Text to unit vectors with any sentence-transformers model: int8 ONNX on a CPU, half precision on a GPU."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from ..arrays import Array, unit
from ..config import DEFAULT_EMBEDDER, EmbedderSettings, Section
from ..errors import StoreError
from ..words import hash_text
from .loading import loading

CARD, TOKENIZER, NETWORK = "card.json", "tokenizer.json", "int8.onnx"
# Families that need prefixes and do not say so in their configuration.
_PREFIXES = {
    "e5-": ("query: ", "passage: "),
    "-en-v1.5": ("Represent this sentence for searching relevant passages: ", ""),  # BGE
}


class ModelCard(Section):
    dimension: int
    window: int
    query_prefix: str
    passage_prefix: str


class EmbedderSpec(ModelCard):
    """All that decides a vector. An index records it."""

    model: str


def choose_embedder(settings: EmbedderSettings, recorded: EmbedderSpec | None) -> EmbedderSpec:
    """The index's own embedder, unless it has none yet. Settings that contradict it are refused."""
    asked = settings.model_dump(exclude={"runtime"}, exclude_none=True)
    if settings.model and "/" not in settings.model:
        asked["model"] = f"sentence-transformers/{settings.model}"
    if recorded:
        for key, value in asked.items():
            if value != getattr(recorded, key):
                raise StoreError(
                    f"This index was made with the embedder {key} {getattr(recorded, key)!r}, but the settings ask "
                    f"for {value!r}. Unset embedder.{key}, or index into a new folder."
                )
        return recorded
    model = asked.get("model", DEFAULT_EMBEDDER)
    card = ModelCard.model_validate_json(_cached(model, CARD).read_bytes()).model_dump()
    for family, (query, passage) in _PREFIXES.items():
        if family in Path(model).name and not card["query_prefix"]:
            card |= {"query_prefix": query, "passage_prefix": passage}
    return EmbedderSpec(**card | asked | {"model": model})


class Embedder:
    def __init__(self, spec: EmbedderSpec, runtime: str = "auto") -> None:
        self.spec = spec
        self._runtime = runtime

    def passage_window(self) -> int:
        """Tokens left for a chunk, after the prefix and the special tokens."""
        return self.spec.window - len(self._tokenizer.encode(self.spec.passage_prefix).ids) - 1

    def count_tokens(self, texts: list[str]) -> list[int]:
        """Counts stop at the window."""
        return [len(each) for each in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def queries(self, texts: list[str]) -> Array:
        return self._encode([self.spec.query_prefix + text for text in texts], 1, self._runtime == "torch")

    def passages(self, texts: list[str], threads: int | None = None) -> Array:
        use_torch = self._runtime == "torch" or (self._runtime == "auto" and has_gpu())
        return self._encode([self.spec.passage_prefix + text for text in texts], threads or cpu_count(), use_torch)

    def _encode(self, texts: list[str], threads: int, use_torch: bool) -> Array:
        if not texts:
            return np.empty((0, self.spec.dimension), np.float32)
        if use_torch:
            return unit(self._torch_model.encode(texts, prompt="", batch_size=256).astype(np.float32))
        session, tokenizer = self._session, self._tokenizer

        # One text a call. That wastes nothing on padding, and int8 scales, which are taken over a whole
        # batch, cannot make a vector depend on its neighbours.
        def encode(text: str) -> Array:
            return session.run(None, {"ids": np.array([tokenizer.encode(text).ids], np.int64)})[0]

        if threads == 1:
            return unit(np.concatenate(list(map(encode, texts))))
        with ThreadPoolExecutor(threads) as pool:
            return unit(np.concatenate(list(pool.map(encode, texts))))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(_cached(self.spec.model, TOKENIZER)))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.spec.window)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(_cached(self.spec.model, NETWORK), options, ["CPUExecutionProvider"])

    @cached_property
    def _torch_model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        with loading(self.spec.model, "embedder.model"):
            model = SentenceTransformer(self.spec.model)
        model.max_seq_length = self.spec.window
        return model.half() if model.device.type == "cuda" else model


@cache
def load_embedder(spec: EmbedderSpec, runtime: str) -> Embedder:
    """One instance a process, however many stages and indexes use it."""
    return Embedder(spec, runtime)


def cpu_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):  # spares a CPU machine the seconds that importing torch takes
        return False
    import torch

    return torch.cuda.is_available()


def _cached(model: str, file: str) -> Path:
    """A file made from the model, on first use."""
    stamp = max((path.stat().st_mtime_ns for path in Path(model).glob("*.safetensors")), default=0)
    folder = user_cache_path("ngm") / "encoders" / f"{Path(model).name}-{hash_text(f'{model}{stamp}'):x}"
    if not (folder / file).exists():
        from .export import describe, export

        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"), TemporaryDirectory(dir=folder) as scratch:
            if not (folder / file).exists():
                (export if file == NETWORK else describe)(model, Path(scratch))
                for made in Path(scratch).iterdir():
                    made.replace(folder / made.name)
    return folder / file
