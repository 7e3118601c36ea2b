import numpy as np

from ngm_core.config import EmbedderSettings
from ngm_core.models.embedder import Embedder, choose_embedder

TEXTS = ["A bridge.", "The river runs through the market town, past the old rope works. " * 9, "橋", "Who built it?"]


def test_a_vector_does_not_depend_on_its_batch():
    embedder = Embedder(choose_embedder(EmbedderSettings(), None), "onnx")
    assert np.array_equal(embedder.passages(TEXTS), np.concatenate([embedder.passages([text], 1) for text in TEXTS]))


def test_the_fast_encoder_agrees_with_sentence_transformers():
    spec = choose_embedder(EmbedderSettings(), None)
    cosines = (Embedder(spec, "onnx").passages(TEXTS) * Embedder(spec, "torch").passages(TEXTS)).sum(axis=1)
    assert cosines.min() > 0.97
