"""The files of a model in a local folder, and those that converting any model makes."""

from pathlib import Path
from typing import Literal

from ngm_core.config import StrictModel

CARD, TOKENIZER, NETWORK = "card.json", "tokenizer.json", "int8.onnx"
REFUSAL = "refusal.txt"  # in their place: why the model cannot be loaded
Kind = Literal["embedder", "reranker"]
_DECIDING = {".safetensors", ".bin", ".json", ".txt", ".model"}


def model_files(model: str) -> list[Path]:
    """The weights, vocabulary and configuration of a model in a local folder. One on the hub has none here."""
    folder = Path(model)
    files = [*folder.glob("[!.]*"), *folder.glob("[0-9]_*/[!.]*")] if folder.is_absolute() else []
    return sorted(path for path in files if path.suffix in _DECIDING)


class ModelCard(StrictModel):
    dimension: int
    window: int
    query_prefix: str
    passage_prefix: str
    revision: str = ""  # the hub's commit, or a hash of a local folder's files
