"""The one writer of an index. Nothing that it does is visible until it swaps the manifest."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ..arrays import Array, find, offsets_of
from ..config import Settings
from ..documents.readers import READERS
from ..errors import InputError, StoreError
from ..models.embedder import EmbedderSpec, choose_embedder
from ..records import BuildReport
from ..store.manifest import SNAPSHOTS, publish, read_manifest
from ..store.table import ChunkTable
from ..words import hash_text
from .derive import derive
from .engine import Engine, Progress
from .intake import Intake, Source, Spilled, take_in
from .runner import Runner
from .stages import Embed, Extract

RULES_VERSION = 1  # raise it when the chunker or the extractor changes, so that indexing again redoes each document
_CHARACTERS_PER_TASK = 1 << 20
_CHUNKS_PER_FRAGMENT = 512


@contextmanager
def writing(root: Path, settings: Settings, engine: Engine, progress: Progress | None) -> Iterator["Writer"]:
    scratch = root / "scratch"
    try:
        with FileLock(root / "write.lock", blocking=False):
            shutil.rmtree(scratch, ignore_errors=True)  # a killed writer's
            scratch.mkdir()
            try:
                yield Writer(root, settings, Runner(engine, scratch, progress or (lambda *_: None)))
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

    def add(self, sources: Iterable[Source]) -> BuildReport:
        report = self._report
        intake = take_in(sources, self._runner, report)
        has_text = intake.sizes > 0
        if not has_text.any() and not (self._manifest.documents and self._stored(intake.keys)[0].any()):
            raise InputError("\n".join(report.failed.values()) or _nothing_to_index(report))
        embedder = choose_embedder(self._settings.embedder, self._manifest.embedder)
        chunking = self._manifest.chunking.model_copy(update=self._settings.chunking.model_dump(exclude_unset=True))
        recipe = hash_text(f"{RULES_VERSION} {chunking.model_dump_json()}")
        name = f"chunks-{hash_text(embedder.model_dump_json()):016x}"
        self._manifest = self._manifest.model_copy(update={"embedder": embedder, "chunking": chunking, "table": name})

        exists, digests = self._stored(intake.keys)
        same = exists & (digests == intake.digests ^ recipe)
        wanted, dropped = has_text & ~same, exists & ~same
        report.unchanged, report.deleted = int(same.sum()), int((dropped & ~wanted).sum())
        report.added, report.replaced = int((wanted & ~exists).sum()), int((wanted & exists).sum())
        if (wanted | dropped).any():
            fragments = self._write_chunks(intake, np.flatnonzero(wanted), embedder, recipe)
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
        order = stored_keys.argsort()
        position = find(stored_keys[order], keys)
        return position >= 0, np.append(digests[order], 0)[position]

    def _write_chunks(self, intake: Intake, wanted: Array, embedder: EmbedderSpec, recipe: int) -> list[str]:
        runner = self._runner
        groups = runner.cut(intake.sizes[wanted], _CHARACTERS_PER_TASK)
        extract = Extract(runner.scratch, embedder, self._manifest.chunking, recipe)
        tasks = [intake.spilled.rows(intake.numbers[wanted[group]]) for group in groups]
        extracted = runner.run("Extracting", extract, tasks, "pool")

        chunks = Spilled(
            [each["path"] for each in extracted], offsets_of(np.array([each["rows"] for each in extracted]))
        )
        tasks = [chunks.rows(group) for group in runner.cut(np.ones(chunks.offsets[-1]), _CHUNKS_PER_FRAGMENT)]
        runtime = self._settings.embedder.runtime
        embed = Embed(self._table().with_unfinished_work(), embedder, runtime, runner.engine.threads)
        written = runner.run("Embedding", embed, tasks, "model")
        self._report.embedded = sum(each["embedded"] for each in written)
        return [fragment for each in written for fragment in each["fragments"]]

    def _publish(self, table: ChunkTable, changed: Array | None) -> None:
        previous = self._manifest
        fields: dict[str, Any] = derive(self._root, table, previous.segments, changed, self._runner)
        fields |= {"snapshot": previous.snapshot + 1, "table_version": table.version}
        self._manifest = previous.model_copy(update=fields)
        publish(self._root, self._manifest)
        table.drop_history()
        # The snapshot before stays, for replicas on other machines that are still answering from it.
        for folder in (self._root / SNAPSHOTS).iterdir():
            if folder.name not in previous.segments + self._manifest.segments:
                shutil.rmtree(folder, ignore_errors=True)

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
