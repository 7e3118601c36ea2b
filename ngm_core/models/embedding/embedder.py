"""Text to unit vectors with any sentence-transformers model: int8 ONNX on a CPU, half precision on a GPU."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ngm_core.arrays import Array, unit
from ngm_core.config import EmbedderSettings
from ngm_core.config.sections import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from ngm_core.errors import ModelError, StoreError
from ngm_core.execution.threads import in_threads
from ngm_core.models.devices import has_gpu, torch_has_gpu
from ngm_core.models.embedding.model_cache import converted, load_tokenizer
from ngm_core.models.embedding.model_files import CARD, NETWORK, ModelCard
from ngm_core.models.loading import loading
from ngm_core.models.onnx_models import start_session

# Families that need prefixes and do not say so in their configuration.
_PREFIXES = {
    "e5-": ("query: ", "passage: "),
    "-en-v1.5": ("Represent this sentence for searching relevant passages: ", ""),  # BGE
}


class EmbedderSpec(ModelCard):
    """All that decides a vector. An index records it."""

    model: str


def choose_embedder(settings: EmbedderSettings, recorded: EmbedderSpec | None, foreign: bool = False) -> EmbedderSpec:
    """The index's own embedder, unless it has none yet. Settings that contradict it are refused. The default
    for a `foreign` corpus is multilingual."""
    asked = settings.model_dump(exclude={"runtime"}, exclude_none=True)
    if settings.model and "/" not in settings.model:
        asked["model"] = f"sentence-transformers/{settings.model}"
    if recorded:
        for key, value in asked.items():
            if value != getattr(recorded, key):
                raise StoreError(
                    f"This index was made with the embedder {key} {getattr(recorded, key)!r}, but the settings ask "
                    f"for {value!r}. Unset embedder.{key}, or change it with `ngm embed`."
                )
        return recorded
    model = asked.get("model", MULTILINGUAL_EMBEDDER if foreign else DEFAULT_EMBEDDER)
    card = _current_card(model).model_dump()
    for family, (query, passage) in _PREFIXES.items():
        if family in Path(model).name and not card["query_prefix"]:
            card |= {"query_prefix": query, "passage_prefix": passage}
    return EmbedderSpec(**card | asked | {"model": model})


def _current_card(model: str) -> ModelCard:
    return ModelCard.model_validate_json(converted(model, "embedder", CARD).read_bytes())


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

    def knows_word(self, word: str) -> bool:
        """Whether its vocabulary has the word whole, as it has the common words and names of its languages."""
        return 1 in self.count_tokens([f" {word}", f" {word.lower()}"])

    def queries(self, texts: list[str]) -> Array:
        return self._encode([self.spec.query_prefix + text for text in texts], 1, self._runtime == "torch")

    def passages(self, texts: list[str], threads: int | None = None) -> Array:
        use_torch = self._runtime == "torch" or (self._runtime == "auto" and has_gpu())
        return self._encode([self.spec.passage_prefix + text for text in texts], threads, use_torch)

    def _encode(self, texts: list[str], threads: int | None, use_torch: bool) -> Array:
        if not texts:
            return np.empty((0, self.spec.dimension), np.float32)
        if use_torch:
            vectors = self._torch_model.encode(texts, prompt="", batch_size=256, show_progress_bar=False).astype(
                np.float32
            )
        else:
            vectors = self._by_onnx(texts, threads)
        if not np.isfinite(vectors).all():
            raise ModelError(
                f"The embedder {self.spec.model} gave vectors that are not finite, which nothing could find. "
                "On a GPU, set embedder.runtime = onnx; or choose another embedder.model."
            )
        return unit(vectors)

    def _by_onnx(self, texts: list[str], threads: int | None) -> Array:
        session, tokenizer = self._session, self._tokenizer

        # One text a call. That wastes nothing on padding, and int8 scales, which are taken over a whole
        # batch, cannot make a vector depend on its neighbours.
        def encode(text: str) -> Array:
            return session.run(None, {"ids": np.array([tokenizer.encode(text).ids], np.int64)})[0]

        return np.concatenate(in_threads(encode, texts, threads))

    @cached_property
    def _earlier_revision(self) -> str | None:
        """The index's revision, if the model has changed since. Another's vectors would not compare with its own."""
        model, revision = self.spec.model, self.spec.revision
        if revision in ("", _current_card(model).revision):
            return None
        if Path(model).is_absolute():
            raise ModelError(
                f"The model in {model} has changed since this index was embedded. Restore it, or run `ngm embed`."
            )
        return revision

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return load_tokenizer(self.spec.model, "embedder", self.spec.window, self._earlier_revision)

    @cached_property
    def _session(self) -> Any:
        return start_session(converted(self.spec.model, "embedder", NETWORK, self._earlier_revision))

    @cached_property
    def _torch_model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        name = self.spec.model
        revision = self._earlier_revision if Path(name).is_absolute() else self.spec.revision or None
        with loading(name, "embedder.model"):
            model = SentenceTransformer(name, device=_device(), revision=revision)
        model.max_seq_length = self.spec.window
        return model.half() if model.device.type == "cuda" else model


def _device() -> str | None:
    """None leaves the choice to sentence-transformers, which would also take an NVIDIA GPU that torch cannot use."""
    import torch

    return "cpu" if torch.cuda.is_available() and not torch_has_gpu() else None


@cache
def load_embedder(spec: EmbedderSpec, runtime: str) -> Embedder:
    """One instance a process, however many stages and indexes use it."""
    return Embedder(spec, runtime)
