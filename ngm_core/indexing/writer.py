"""The one writer of an index. Nothing that it does is visible until it swaps the manifest."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import Array, find
from ..config import EmbedderSettings, Settings
from ..documents.language import is_foreign
from ..documents.readers import FORMATS
from ..errors import InputError, NgmError, StoreError
from ..locations import remove_tree, write_whole
from ..models.embedder import EmbedderSpec, choose_embedder
from ..records import BuildReport
from ..store.lock import write_lock
from ..store.manifest import publish, publish_next, read_manifest, sweep
from ..store.table import ChunkTable
from ..words import hash_text
from .chunks import REPLIES, ChunkBuilder
from .derive import derive
from .describing import ReplyCache
from .engine import Engine, Progress, spill
from .intake import Intake, Source, take_in
from .node_vectors import with_node_vectors
from .runner import Runner
from .stages import Read
from .stale import came_from, pruned, superseded

RULES_VERSION = 1  # raise it when a reader, the chunker or the extractor changes, so that each document is redone
_MAX_UNREAD_LISTED = 1000
_NONE = np.empty(0, np.int64)


@contextmanager
def writing(root: Path, engine: Engine, progress: Progress | None) -> Iterator[Runner]:
    """Holds the index's write lock, and a scratch folder for the stages."""
    scratch = root / "scratch"

    def tidy() -> None:
        remove_tree(scratch)
        with suppress(NgmError):
            sweep(root, read_manifest(root))

    try:
        with write_lock(root):
            tidy()  # after a killed writer
            try:
                write_whole(probe := scratch / f"probe-{time.time_ns()}", b"")
                engine.check_visible([probe])
                yield Runner(engine, scratch, progress or (lambda *_: None))
            finally:
                tidy()
    except OSError as error:
        cause = str(error).partition(", /")[0]  # Lance adds a place in its own source
        raise StoreError(f"Cannot write to {root}: {cause}. The last snapshot is whole; fix that and rerun.") from error


class Writer:
    def __init__(self, root: Path, settings: Settings, runner: Runner) -> None:
        self._root, self._settings, self._runner = root, settings, runner
        self._manifest = read_manifest(root)
        self._report = BuildReport(engine=runner.engine.name)
        self._started = time.perf_counter()

    def add(self, sources: Iterable[Source], prune: bool = False, dry_run: bool = False) -> BuildReport:
        report, before, settings = self._report, self._manifest, self._settings
        report.dry_run = dry_run
        chunking = before.chunking.model_copy(update=settings.chunking.model_dump(exclude_unset=True))
        graph = before.graph.model_copy(update=settings.graph.model_dump(exclude_unset=True))
        recipe = hash_text(f"{RULES_VERSION} {chunking.model_dump_json()} {graph.extractor}")
        indexed = spill(self._runner.scratch, pa.table({"digest": np.sort(self._stored[1] ^ recipe)}))
        read = Read(self._runner.scratch, settings.documents, graph.triples, indexed)
        intake = take_in(sources, read, self._runner, report)

        position = find(self._stored[0], intake.keys)
        exists, has_text = position >= 0, intake.sizes > 0
        same = exists & (np.append(self._stored[1], 0)[position] == intake.digests ^ recipe)
        gone = (pruned if prune else superseded)(self._table, intake) if before.documents else _NONE
        if not (has_text.any() or exists.any() or len(gone)):
            raise InputError("\n".join(report.failed.values()) or _nothing_to_index(report))
        wanted, dropped = has_text & ~same, exists & ~same
        report.unchanged, report.deleted = int(same.sum()), int((dropped & ~wanted).sum()) + len(gone)
        report.added, report.replaced = int((wanted & ~exists).sum()), int((wanted & exists).sum())

        foreign = is_foreign(intake.samples)
        self._use(choose_embedder(settings.embedder, before.embedder, foreign), chunking=chunking, graph=graph)
        self._change(unread_files=self._unread_files(intake))
        if (wanted | dropped).any() or len(gone):
            chunks = self._builder().extract(intake, np.flatnonzero(wanted), recipe)
            if not dry_run:
                fragments = self._builder().embed(chunks, self._table)
                table = self._table.commit(fragments, np.concatenate([intake.keys[dropped], gone]))
                self._publish(table, np.concatenate([intake.keys[wanted | dropped], gone]))
        elif self._manifest != before and not dry_run:
            publish(self._root, self._manifest)
        return self._finish()

    def delete(self, ids: list[str]) -> BuildReport:
        """What is no document's id may be a file or a folder that documents came from."""
        keys = np.array([hash_text(each) for each in ids], np.int64)
        known = find(self._stored[0], keys) >= 0
        if others := [each for each, is_id in zip(ids, known, strict=True) if not is_id]:
            keys = np.concatenate([keys[known], came_from(self._table if self._manifest.documents else None, others)])
        keys = np.unique(keys)
        self._report.deleted = len(keys)
        if ids:
            self._publish(self._table.commit([], keys), keys)
        return self._finish()

    def compact(self) -> BuildReport:
        if self._manifest.embedder:
            self._publish(self._table.commit([], _NONE), None)
        return self._finish()

    def change_embedder(self, settings: EmbedderSettings) -> BuildReport:
        """Chunks and their graphs stay. A trained GINE reads the old vectors, so it goes."""
        embedder, old = choose_embedder(settings, None), self._manifest.embedder
        if embedder != old:
            source = self._table if old else None
            self._use(embedder, gine=None)
            fragments = self._builder().embed(source, self._table) if source else []
            self._publish(self._table.commit(fragments, _NONE), None)
        return self._finish()

    def _change(self, **fields: Any) -> None:
        self._manifest = self._manifest.model_copy(update=fields)

    def _use(self, embedder: EmbedderSpec, **fields: Any) -> None:
        if embedder != self._manifest.embedder:
            self._change(
                embedder=embedder, table=f"chunks-{hash_text(embedder.model_dump_json()):016x}", table_version=1
            )
            vars(self).pop("_table", None)
        self._change(**fields)

    def _builder(self) -> ChunkBuilder:
        return ChunkBuilder(self._root, self._manifest, self._settings, self._runner, self._report)

    @cached_property
    def _table(self) -> ChunkTable:
        manifest = self._manifest
        assert manifest.embedder
        return ChunkTable.open(self._root, manifest.table, manifest.table_version, manifest.embedder.dimension)

    @cached_property
    def _stored(self) -> tuple[Array, Array]:
        """The documents' keys, sorted, and their digests."""
        keys, digests = self._table.integers("doc_key", "digest") if self._manifest.documents else (_NONE, _NONE)
        order = np.lexsort((digests, keys))  # a chunk marked for retry comes first, and speaks for its document
        keys, first = np.unique(keys[order], return_index=True)
        return keys, digests[order[first]]

    def _unread_files(self, intake: Intake) -> dict[str, str]:
        before = self._manifest.unread_files
        elsewhere = {name: before[name] for name in before if not any(each.covers(name) for each in intake.listings)}
        listed = islice((self._report.failed | intake.unread | elsewhere).items(), _MAX_UNREAD_LISTED)
        return {name.encode(errors="replace").decode(): cause.removeprefix(f"{name}: ") for name, cause in listed}

    def _publish(self, table: ChunkTable, changed: Array | None) -> None:
        """`changed` holds the keys of the documents that differ. None derives all afresh and keeps nothing older."""
        before = self._manifest
        fields = derive(self._root, table, before.segments, changed, self._runner)
        if len(fields["segments"]) < 2:
            table = table.compact()
        self._change(**fields, table_version=table.version)
        manifest = with_node_vectors(self._root, before, self._manifest, self._runner)
        self._manifest = publish_next(self._root, manifest, keep_previous=changed is not None)
        table.drop_history()
        if (self._root / REPLIES).exists():
            ReplyCache(self._root / REPLIES).forget(changed, *table.integers("doc_key", "text_key"))

    def _finish(self) -> BuildReport:
        for field in ("documents", "chunks", "nodes", "edges", "snapshot"):
            setattr(self._report, field, getattr(self._manifest, field))
        self._report.seconds = round(time.perf_counter() - self._started, 3)
        return self._report


def _nothing_to_index(report: BuildReport) -> str:
    skipped = ", ".join(f"{reason}: {count}" for reason, count in report.skipped.items())
    return (
        f"The input has no text to index{f' ({skipped})' if skipped else ''}. "
        f"Give records, or files of these formats: {' '.join(sorted(FORMATS))}."
    )
