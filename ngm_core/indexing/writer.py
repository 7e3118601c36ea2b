"""The one writer of an index. Nothing that it does is visible until it swaps the manifest."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ..arrays import Array, find
from ..config import Settings
from ..documents.readers import READERS
from ..errors import InputError, StoreError
from ..models.embedder import choose_embedder
from ..records import BuildReport
from ..store.manifest import publish_next, read_manifest
from ..store.table import ChunkTable
from ..words import hash_text
from .chunks import REPLIES, ChunkBuilder
from .derive import derive
from .describing import ReplyCache
from .engine import Engine, Progress
from .intake import Source, take_in
from .node_vectors import with_node_vectors
from .runner import Runner
from .stages import Read

RULES_VERSION = 1  # raise it when the chunker or the extractor changes, so that indexing again redoes each document


@contextmanager
def writing(root: Path, engine: Engine, progress: Progress | None) -> Iterator[Runner]:
    """Holds the index's write lock, and a scratch folder for the stages."""
    scratch = root / "scratch"
    try:
        with FileLock(root / "write.lock", blocking=False):
            shutil.rmtree(scratch, ignore_errors=True)  # a killed writer's
            scratch.mkdir()
            try:
                yield Runner(engine, scratch, progress or (lambda *_: None))
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except Timeout:
        raise StoreError(f"Another process is writing to {root}. Try again when it has finished.") from None
    except OSError as error:
        raise StoreError(f"Cannot write to {root}: {error}. The last snapshot is whole; fix that and rerun.") from error


class Writer:
    def __init__(self, root: Path, settings: Settings, runner: Runner) -> None:
        self._root, self._settings, self._runner = root, settings, runner
        self._manifest = read_manifest(root)
        self._report = BuildReport(engine=runner.engine.name)
        self._started = time.perf_counter()

    def add(self, sources: Iterable[Source], dry_run: bool = False) -> BuildReport:
        report, manifest, settings = self._report, self._manifest, self._settings
        report.dry_run = dry_run
        chunking = manifest.chunking.model_copy(update=settings.chunking.model_dump(exclude_unset=True))
        graph = manifest.graph.model_copy(update=settings.graph.model_dump(exclude_unset=True))
        intake = take_in(sources, Read(self._runner.scratch, graph.triples), self._runner, report)
        has_text = intake.sizes > 0
        if not has_text.any() and not (manifest.documents and self._stored(intake.keys)[0].any()):
            raise InputError("\n".join(report.failed.values()) or _nothing_to_index(report))
        embedder = choose_embedder(settings.embedder, manifest.embedder)
        table = f"chunks-{hash_text(embedder.model_dump_json()):016x}"
        self._manifest = manifest.model_copy(
            update={"embedder": embedder, "chunking": chunking, "graph": graph, "table": table}
        )

        recipe = hash_text(f"{RULES_VERSION} {chunking.model_dump_json()} {graph.extractor}")
        exists, digests = self._stored(intake.keys)
        same = exists & (digests == intake.digests ^ recipe)
        wanted, dropped = has_text & ~same, exists & ~same
        report.unchanged, report.deleted = int(same.sum()), int((dropped & ~wanted).sum())
        report.added, report.replaced = int((wanted & ~exists).sum()), int((wanted & exists).sum())
        if (wanted | dropped).any():
            builder = ChunkBuilder(self._root, self._manifest, settings, self._runner, report)
            chunks = builder.extract(intake, np.flatnonzero(wanted), recipe)
            if not dry_run:
                fragments = builder.embed(chunks, self._table())
                self._publish(self._table().commit(fragments, intake.keys[dropped]), intake.keys[wanted | dropped])
        return self._finish()

    def delete(self, ids: list[str]) -> BuildReport:
        keys = np.array([hash_text(each) for each in ids], np.int64)
        exists = self._stored(keys)[0] if self._manifest.documents else np.zeros(len(keys), bool)
        if not exists.all():
            missing = ", ".join(repr(ids[position]) for position in np.flatnonzero(~exists)[:5])
            raise InputError(f"No document has the id {missing}, so nothing was deleted. A file's id is its full path.")
        self._report.deleted = len(set(ids))
        if ids:
            self._publish(self._table().commit([], keys), keys)
        return self._finish()

    def _table(self) -> ChunkTable:
        manifest = self._manifest
        assert manifest.embedder
        return ChunkTable.open(self._root, manifest.table, manifest.table_version, manifest.embedder.dimension)

    def _stored(self, keys: Array) -> tuple[Array, Array]:
        """Whether the index has each document, and its digest if so."""
        stored_keys, digests = self._table().integers("doc_key", "digest")
        order = np.lexsort((digests, stored_keys))  # a chunk marked for retry comes first
        position = find(stored_keys[order], keys)
        return position >= 0, np.append(digests[order], 0)[position]

    def _publish(self, table: ChunkTable, changed: Array) -> None:
        fields = derive(self._root, table, self._manifest.segments, changed, self._runner)
        manifest = self._manifest.model_copy(update=fields | {"table_version": table.version})
        self._manifest = publish_next(self._root, with_node_vectors(self._root, self._manifest, manifest, self._runner))
        table.drop_history()
        if (self._root / REPLIES).exists():
            doc_keys, text_keys = table.integers("doc_key", "text_key")
            theirs = np.isin(doc_keys, changed)
            ReplyCache(self._root / REPLIES).forget(changed, doc_keys[theirs], text_keys[theirs])

    def _finish(self) -> BuildReport:
        for field in ("documents", "chunks", "nodes", "edges", "snapshot"):
            setattr(self._report, field, getattr(self._manifest, field))
        self._report.seconds = round(time.perf_counter() - self._started, 3)
        return self._report


def _nothing_to_index(report: BuildReport) -> str:
    skipped = ", ".join(f"{reason}: {count}" for reason, count in report.skipped.items())
    return (
        f"The input has no text to index{f' ({skipped})' if skipped else ''}. "
        f"Give records, or files of these formats: {' '.join(READERS)}."
    )
