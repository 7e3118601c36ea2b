"""Turns an embedder or a cross-encoder into an int8 ONNX file. `model_cache.py` runs it as a program."""

import hashlib
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import torch
from huggingface_hub import try_to_load_from_cache
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ngm_core.errors import ModelError
from ngm_core.models.embedding.model_files import CARD, NETWORK, REFUSAL, TOKENIZER, Kind, ModelCard, model_files
from ngm_core.models.loading import loading
from ngm_core.models.onnx_models import trace


class _Embedding(torch.nn.Module):
    """The whole model, pooling included, for one unpadded text."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})["sentence_embedding"]


class _Relevance(torch.nn.Module):
    """A cross-encoder's logit for one unpadded pair."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=ids, token_type_ids=types).logits[:, -1]


def convert(name: str, kind: Kind, folder: Path, revision: str | None) -> None:
    """Write the model's tokenizer, its network and, for an embedder, its card."""
    eager = {"attn_implementation": "eager", "dtype": torch.float32}
    module: torch.nn.Module
    if kind == "embedder":
        with loading(name, "embedder.model"):
            model = SentenceTransformer(name, device="cpu", revision=revision, model_kwargs=eager)
        tokenizer, module, inputs = model.tokenizer, _Embedding(model), ["ids"]
        card = ModelCard(
            dimension=model.get_embedding_dimension(),
            window=min(model.max_seq_length, 512),
            query_prefix=model.prompts.get("query") or "",
            passage_prefix=model.prompts.get("document") or model.prompts.get("passage") or "",
            revision=revision or _revision(name),
        )
        (folder / CARD).write_text(card.model_dump_json())
    else:
        with loading(name, "matching.reranker"):
            tokenizer = AutoTokenizer.from_pretrained(name)
            module = _Relevance(AutoModelForSequenceClassification.from_pretrained(name, **eager))
        inputs = ["ids", "types"]
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    ids = torch.tensor([tokenizer("A sentence to trace the model with.")["input_ids"]])
    sample = {"ids": ids, "types": torch.zeros_like(ids)}
    with TemporaryDirectory(dir=folder) as scratch:
        full = Path(scratch, "full.onnx")
        full.write_bytes(trace(module, {name: sample[name] for name in inputs}, dict.fromkeys(inputs, 1)))
        # Seven-bit weights: with eight, CPUs without VNNI overflow and give other vectors.
        quantize_dynamic(full, folder / NETWORK, per_channel=True, reduce_range=True, op_types_to_quantize=["MatMul"])


def _revision(name: str) -> str:
    """The hub's commit that was just loaded or, for a local folder, a hash of its files."""
    if not Path(name).is_absolute():
        cached = try_to_load_from_cache(name, "config.json", os.environ.get("SENTENCE_TRANSFORMERS_HOME"))
        return Path(cached).parent.name if isinstance(cached, str) else ""
    whole = hashlib.sha1()
    for path in model_files(name):
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha1").digest())
    return whole.hexdigest()


def main(name: str, kind: str, folder: str, revision: str) -> None:
    try:
        convert(name, cast(Kind, kind), Path(folder), revision or None)
    except ModelError as error:
        Path(folder, REFUSAL).write_text(str(error), encoding="utf-8")
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
