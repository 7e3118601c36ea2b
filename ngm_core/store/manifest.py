"""The manifest: the one file that says which snapshot is published. It is swapped in last."""

import json
from pathlib import Path

from pydantic import ValidationError

from ..config import ChunkSettings, GraphSettings, Section
from ..errors import StoreError
from ..locations import MANIFEST, SNAPSHOTS, is_remote, reaching, remove_tree, s3_call, write_whole
from ..models.embedder import EmbedderSpec

FORMAT = 1
TRAINING = "training"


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
    unread_files: dict[str, str] = {}  # and why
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
        with reaching(root):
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
    write_whole(root / MANIFEST, manifest.model_dump_json(indent=2).encode(), durable=True)


def publish_next(root: Path, manifest: Manifest, keep_previous: bool = True) -> Manifest:
    """Publish as the next snapshot. The one before stays, for replicas on other machines that are still answering
    from it or fetching it."""
    version = s3_call(root / MANIFEST, "head_object")["ETag"] if is_remote(root) else None
    previous = read_manifest(root)
    if previous.snapshot != manifest.snapshot:  # on S3, a stalled writer can lose its lock
        raise StoreError(f"Another writer has changed {root}, so this change was not published. Run it again.")
    retired = [name for name in previous.folders if keep_previous and name not in manifest.folders]
    manifest = manifest.model_copy(update={"snapshot": previous.snapshot + 1, "retired": retired})
    if version:
        s3_call(root / MANIFEST, "put_object", Body=manifest.model_dump_json(indent=2).encode(), IfMatch=version)
    else:
        publish(root, manifest)
    sweep(root, manifest)
    remove_tree(root / TRAINING)  # its pairs and checkpoints are of the last snapshot
    return manifest


def sweep(root: Path, manifest: Manifest) -> None:
    """Remove older snapshots, and what failed writers left."""
    for folder in (root / SNAPSHOTS).glob("*"):
        if folder.name not in manifest.folders + manifest.retired:
            remove_tree(folder)
