"""The manifest: the one file that says which snapshot is published. It is swapped in last."""

import json
import os
import shutil
from pathlib import Path

from pydantic import ValidationError

from ..config import ChunkSettings, GraphSettings, Section
from ..documents.sources import MANIFEST
from ..errors import StoreError
from ..models.embedder import EmbedderSpec

FORMAT = 1
SNAPSHOTS, TRAINING = "snapshots", "training"


class Gine(Section):
    """A trained model, and its node vectors for each segment. All are folders beside the segments."""

    model: str
    vectors: list[str]
    weights: tuple[float, float, float]  # direct, text, graph


class Manifest(Section):
    format: int = FORMAT
    snapshot: int = 0
    embedder: EmbedderSpec | None = None  # chosen by the first `add`
    chunking: ChunkSettings = ChunkSettings()
    graph: GraphSettings = GraphSettings()
    table: str = ""
    table_version: int = 1  # version 1 of a table is empty
    segments: list[str] = []  # the base and, after small changes, a delta
    gine: Gine | None = None
    documents: int = 0
    chunks: int = 0
    nodes: int = 0
    edges: int = 0
    unread_files: dict[str, str] = {}

    @property
    def graph_signal(self) -> str:
        return "gine" if self.gine else "lightgcn"

    @property
    def folders(self) -> list[str]:
        return self.segments + ([self.gine.model, *self.gine.vectors] if self.gine else [])


def read_manifest(root: Path) -> Manifest:
    not_an_index = StoreError(f"{root} is not an ngm index. Make one with `ngm index SOURCE --index DIR`.")
    try:
        fields = json.loads((root / MANIFEST).read_bytes())
        version = fields["format"]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        raise not_an_index from None
    if isinstance(version, int) and version > FORMAT:
        raise StoreError(f"{root} has format {version}, and this ngm reads up to {FORMAT}. Upgrade ngm.")
    try:
        return Manifest.model_validate(fields)
    except ValidationError:
        raise not_an_index from None


def publish(root: Path, manifest: Manifest) -> None:
    draft = root / f"{MANIFEST}.draft"
    draft.write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    sync(draft)
    draft.replace(root / MANIFEST)
    sync(root)


def publish_next(root: Path, manifest: Manifest) -> Manifest:
    """Publish as the next snapshot. The one before stays, for replicas on other machines that are still answering
    from it; older ones, and the work of killed writers, are removed."""
    previous = read_manifest(root)
    manifest = manifest.model_copy(update={"snapshot": previous.snapshot + 1})
    publish(root, manifest)
    for folder in (root / SNAPSHOTS).iterdir():
        if folder.name not in previous.folders + manifest.folders:
            shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(root / TRAINING, ignore_errors=True)  # its pairs and checkpoints are of the last snapshot
    return manifest


def sync(path: Path) -> None:
    """Flush a file or a folder's entries to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
