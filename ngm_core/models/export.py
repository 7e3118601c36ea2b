"""Turns a sentence-transformers model into an int8 ONNX file, once, in the user's cache."""

import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import SentenceTransformer

from .embedder import CARD, NETWORK, TOKENIZER, ModelCard
from .loading import loading


class _OneText(torch.nn.Module):
    """The whole model, pooling included, for one unpadded text."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})["sentence_embedding"]


def describe(name: str, folder: Path) -> None:
    """Write the model's tokenizer and card."""
    model = _load(name)
    model.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    card = ModelCard(
        dimension=model.get_embedding_dimension(),
        window=min(model.max_seq_length, 512),
        query_prefix=model.prompts.get("query") or "",
        passage_prefix=model.prompts.get("document") or model.prompts.get("passage") or "",
    )
    (folder / CARD).write_text(card.model_dump_json())


def export(name: str, folder: Path) -> None:
    model = _load(name)
    sample = torch.tensor([model.tokenizer("A sentence to trace the model with.")["input_ids"]])
    with TemporaryDirectory(dir=folder) as scratch, warnings.catch_warnings(action="ignore"):
        full = Path(scratch, "full.onnx")
        torch.onnx.export(
            _OneText(model).eval(), (sample,), full, input_names=["ids"], dynamic_axes={"ids": {1: "n"}}, dynamo=False
        )
        logging.disable(logging.WARNING)  # the quantiser writes advice to the root logger
        try:
            # Seven-bit weights: with eight, CPUs without VNNI overflow and give other vectors.
            quantize_dynamic(
                full, folder / NETWORK, per_channel=True, reduce_range=True, op_types_to_quantize=["MatMul"]
            )
        finally:
            logging.disable(logging.NOTSET)


def _load(name: str) -> SentenceTransformer:
    with loading(name, "embedder.model"):
        return SentenceTransformer(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
