"""The manifest: the one file that says which snapshot is published. It is swapped in last."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ngm_core.config import ChunkSettings, GraphSettings, StrictModel
from ngm_core.errors import StoreError
from ngm_core.execution.paths import MANIFEST, s3_errors
from ngm_core.models.embedding.cosine_scale import CosineScale
from ngm_core.models.embedding.embedder import EmbedderSpec
from ngm_core.store.schema import FORMAT
from ngm_core.text.words import ENGLISH, Languages


class TrainedGine(StrictModel):
    """A trained model, and its node vectors for each segment. All are folders beside the segments."""

    model: str
    vectors: list[str]
    weights: tuple[float, float, float]  # direct, text, graph


class KnownSource(StrictModel):
    """A folder, pattern or file that was given to `add`; or an upload that came with options."""

    path: str  # what its name led to, through any links
    columns: dict[str, str | int] = {}  # the settings of `documents` that its tables were read with
    labels: dict[str, Any] = {}
    exclude: list[str] = []
    url_prefix: str = ""
    # Its inode, which a move on one disk keeps; and its path from the index, which a move with the index keeps.
    marks: list[str] = []

    @property
    def has_options(self) -> bool:
        return bool(self.columns or self.labels or self.exclude or self.url_prefix)


class Manifest(StrictModel):
    format: int = FORMAT
    snapshot: int = 0
    embedder: EmbedderSpec | None = None  # chosen by the first `add`
    scale: CosineScale = CosineScale()
    languages: Languages = ENGLISH  # whose stemmers made the terms
    chunking: ChunkSettings = ChunkSettings()
    graph: GraphSettings = GraphSettings()
    extraction_model: str = ""  # the LLM that last made graphs
    sources: dict[str, KnownSource] = {}  # by absolute name; those whose columns were named last come last
    moved: dict[str, str] = {}  # a folder that documents came from, and where it is now
    table: str = ""
    table_version: int = 1  # version 1 of a table is empty
    segments: list[str] = []  # the base and, after small changes, a delta
    gine: TrainedGine | None = None
    documents: int = 0
    chunks: int = 0
    nodes: int = 0
    edges: int = 0
    unread_files: dict[str, str] = {}  # and why
    textless: list[int] = []  # the digests of pictures and scans in which OCR found nothing
    scorers: str | None = None  # the folder of the index's own chain scorers
    retired: list[str] = []  # the folders of the snapshot before

    @property
    def graph_signal(self) -> str:
        return "gine" if self.gine else "lightgcn"

    @property
    def folders(self) -> list[str]:
        trained = [self.gine.model, *self.gine.vectors] if self.gine else []
        return [*self.segments, *trained, *filter(None, [self.scorers])]


def read_manifest(root: Path) -> Manifest:
    not_an_index = StoreError(f"{root} is not an ngm index. Make one with `ngm index SOURCE --index DIR`.")
    try:
        with s3_errors(root):
            fields = json.loads((root / MANIFEST).read_bytes())
        version = fields["format"]
    except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError:
        raise not_an_index from None
    if isinstance(version, int) and version > FORMAT:
        raise StoreError(f"{root} has format {version}, and this ngm reads up to {FORMAT}. Upgrade ngm.")
    try:
        return Manifest.model_validate(fields)
    except ValidationError:
        raise not_an_index from None
