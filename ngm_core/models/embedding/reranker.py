"""A cross-encoder: reads a question and a passage together."""

from functools import cache

import numpy as np

from ngm_core.arrays import Array
from ngm_core.execution.threads import in_threads
from ngm_core.models.embedding.model_cache import converted, load_tokenizer
from ngm_core.models.embedding.model_files import NETWORK
from ngm_core.models.onnx_models import start_session

_WINDOW = 384


class Reranker:
    def __init__(self, model: str) -> None:
        self._tokenizer = load_tokenizer(model, "reranker", _WINDOW)
        self._session = start_session(converted(model, "reranker", NETWORK))

    def logits(self, pairs: list[tuple[str, str]]) -> Array:
        def score(pair: tuple[str, str]) -> float:
            encoded = self._tokenizer.encode(*pair)
            inputs = {"ids": np.array([encoded.ids], np.int64), "types": np.array([encoded.type_ids], np.int64)}
            return float(self._session.run(None, inputs)[0][0])

        return np.array(in_threads(score, pairs, None))


@cache
def load_reranker(model: str) -> Reranker:
    return Reranker(model)
