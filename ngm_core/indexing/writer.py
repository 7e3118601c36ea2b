"""The one writer of an index. Nothing that it does is visible until it swaps the manifest."""

import logging
import os
import time
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array
from ngm_core.config import EmbedderSettings, Settings
from ngm_core.documents.origin import Origin
from ngm_core.documents.sources import list_source
from ngm_core.errors import InputError, NotFoundError
from ngm_core.execution.spill import spill
from ngm_core.indexing.catalogue import COLUMNS, Catalogue
from ngm_core.indexing.changes import Changes, compare, outdated_sources, removal, report_changes, sources_named
from ngm_core.indexing.chunk_builder import ChunkBuilder, whole_documents
from ngm_core.indexing.intake import Intake, Reception, Source, records_of
from ngm_core.indexing.places import Places
from ngm_core.indexing.publisher import publish_amendment, publish_snapshot
from ngm_core.indexing.replies import ReplyCache
from ngm_core.indexing.runner import Runner
from ngm_core.indexing.scope import Scope
from ngm_core.indexing.segments.derive import derive
from ngm_core.indexing.segments.gine_vectors import with_node_vectors
from ngm_core.indexing.stages.read import Read
from ngm_core.indexing.upgrade import UpgradeRows, upgraded_folder
from ngm_core.indexing.uploads import Uploads
from ngm_core.models.embedding.cosine_scale import measure_scale
from ngm_core.models.embedding.embedder import EmbedderSpec, choose_embedder, load_embedder
from ngm_core.records import BuildReport, Where
from ngm_core.store.manifest import read_manifest
from ngm_core.store.schema import FORMAT
from ngm_core.store.table import CHUNKS, ChunkTable
from ngm_core.text.language import is_foreign
from ngm_core.text.words import hash_text

RULES_VERSION = 2  # raise it when a reader, the chunker or the extractor changes, so that each document is redone
_MAX_UNREAD_LISTED = 1000
_MAX_TEXTLESS_KEPT = 20_000
_NONE = np.empty(0, np.int64)
_log = logging.getLogger(__name__)


class Writer:
    """For one change. With a `scope`, it sees and changes only the documents that have those labels."""

    def __init__(self, root: Path, settings: Settings, runner: Runner, scope: Where | None = None) -> None:
        self._root, self._settings, self._runner = root, settings, runner
        self._manifest = self._published = read_manifest(root)
        self._report = BuildReport(engine=runner.engine.name)
        self._started = time.perf_counter()
        if self._manifest.format < FORMAT:
            self._upgrade()
        self._scope = Scope(scope, root, self._published)

    def add(
        self, sources: Iterable[Source], prune: bool = False, dry_run: bool = False, replace: bool = False
    ) -> BuildReport:
        """`replace` lets a file's records replace those of the same ids that came from elsewhere."""
        self._report.dry_run = dry_run
        reception, named = self._reception(), list[str | os.PathLike[str]]()
        records = records_of(sources, named, self._settings.documents)
        origin = Origin(labels={key: value for key, value in self._settings.documents.labels.items() if value != ""})
        reception.take_records(map(origin.stamped, records) if origin.labels else records, self._scope.placed)
        listings = list(map(list_source, named))
        self._places.meet(listings)
        reception.take_listings(listings, self._places.options())
        intake = reception.finish()
        if self._places.find_moves(intake, prune):
            reception.take_listings(listings, self._places.options())
            intake = reception.finish()
        return self._apply(intake, self._places.present_paths(), prune, replace)

    def upload(self, files: list[tuple[str, bytes]], replace: bool = False) -> BuildReport:
        """Files as (name, bytes). `replace` lets each take the place of a different one of its name."""
        accepted, others = Uploads(self._stored, self._scope, self._places, self._settings.documents, replace).read(
            files
        )
        reception = self._reception()
        reception.take_read_files(accepted)
        report = self._apply(reception.finish(), {}, prune=False, replace=False)
        report.files += others
        refused = (each for each in others if each.outcome != "skipped")
        report.failed = {each.source.removeprefix(f"upload:{self._scope.owner}"): each.detail for each in refused}
        return report

    def delete(self, names: list[str], as_paths: bool = True) -> BuildReport:
        """What is no document's id may be a source or, with `as_paths`, a file or folder as typed on this machine."""
        stored, keys = self._stored, self._scope.keys_named(names)
        seen, sources = self._scope.sees(stored.keys), list[str]()
        seen_sources = stored.count_by_source(seen)
        for name in (name for name, key in zip(names, keys, strict=True) if key < 0):
            meant = sources_named(stored, name) if as_paths else [name]
            if not name or not any(source in seen_sources for source in meant):
                hint = " Give an id, a file, or a folder with its final slash." if as_paths else ""
                raise NotFoundError(f"No document has the id {name!r} or came from it, so nothing was deleted.{hint}")
            sources += meant
        deleted = np.isin(stored.keys, keys) | (stored.from_sources(sources) & seen)
        self._scope.check_changes(stored.keys[deleted])
        self._report.deleted = int(deleted.sum())
        counts = stored.count_by_source(deleted).items()
        self._report.files = [removal(source, count, seen_sources[source]) for source, count in counts if source]
        if names:
            self._publish(self._table.commit([], stored.keys[deleted]), stored.keys[deleted], stored.id_keys[deleted])
        return self._finish()

    def compact(self) -> BuildReport:
        if self._manifest.embedder:
            self._change(sources=self._places.sources, moved=self._places.moved)
            self._publish(self._table.commit([], _NONE), None)
        return self._finish()

    def change_embedder(self, settings: EmbedderSettings) -> BuildReport:
        """The chunks' graphs stay. A trained GINE reads the old vectors, so it goes."""
        embedder, old = choose_embedder(settings, None), self._manifest.embedder
        if embedder != old:
            source, fragments = self._table if old else None, []
            self._use(embedder, gine=None)
            if source and old:
                redo = embedder.window != old.window and self._manifest.graph.extractor == "rules"
                fragments = self._builder().embed(self._builder().recut(source, redo), self._table)
            self._publish(self._table.commit(fragments, _NONE), None)
        return self._finish()

    def _reception(self) -> Reception:
        before, settings = self._manifest, self._settings
        graph = before.graph.model_copy(update=settings.graph.model_dump(exclude_unset=True))
        self._change(
            chunking=before.chunking.model_copy(update=settings.chunking.model_dump(exclude_unset=True)), graph=graph
        )
        if graph.extractor == "llm" and settings.llm.capable:
            self._change(extraction_model=settings.llm.model)
        indexed = spill(self._runner.scratch, pa.table({"digest": np.sort(self._stored.digests ^ self._recipe())}))
        textless = frozenset(digest ^ RULES_VERSION for digest in before.textless)
        return Reception(Read(self._runner.scratch, graph.triples, indexed, textless), self._runner, self._report)

    def _recipe(self) -> int:
        """Of the settings that make a document's chunks and graph. It is mixed into each digest."""
        manifest = self._manifest
        model = manifest.extraction_model if manifest.graph.extractor == "llm" else ""
        return hash_text(f"{RULES_VERSION} {manifest.chunking.model_dump_json()} {manifest.graph.extractor}{model}")

    def _apply(self, intake: Intake, moves: dict[str, str], prune: bool, replace: bool) -> BuildReport:
        report, stored, read = self._report, self._stored, intake.documents
        outdated = stored.from_sources(outdated_sources(stored, intake, moves, prune))
        if replace:
            outdated |= np.isin(stored.id_keys, read.id_keys[intake.sizes > 0])
        changes = compare(stored, intake, self._recipe(), outdated & self._scope.sees(stored.keys))
        if not ((intake.sizes > 0).any() or changes.deleted.any()):
            raise InputError("\n".join(report.failed.values()) or _nothing_to_index(report))
        self._scope.check_changes(stored.keys[changes.given_again | changes.deleted])
        report_changes(report, stored, intake, changes, moves)

        foreign = self._manifest.embedder is None and is_foreign(intake.samples)
        self._use(choose_embedder(self._settings.embedder, self._manifest.embedder, foreign))
        self._change(unread_files=self._unread_files(intake), sources=self._places.sources, moved=self._places.moved)
        textless = dict.fromkeys([*self._manifest.textless, *(digest ^ RULES_VERSION for digest in intake.textless)])
        self._change(textless=list(textless)[-_MAX_TEXTLESS_KEPT:])
        if changes.wanted.any() or changes.dropped.any():
            self._carry_replies(read, changes)
            chunks = self._builder().extract(intake, np.flatnonzero(changes.wanted), self._recipe())
            if not report.dry_run:
                fragments = self._builder().embed(chunks, self._table)
                table = self._table.commit(fragments, stored.keys[changes.dropped])
                keys = np.concatenate([read.keys[changes.wanted], stored.keys[changes.deleted]])
                id_keys = np.concatenate([read.id_keys[changes.wanted], stored.id_keys[changes.deleted]])
                self._publish(table, keys, id_keys)
        elif self._manifest != self._published and not report.dry_run:
            publish_amendment(self._runner.lock, self._manifest)
        return self._finish()

    def _carry_replies(self, read: Catalogue, changes: Changes) -> None:
        """So that moving a file costs no LLM call."""
        if self._manifest.graph.extractor != "llm" or self._report.dry_run:
            return
        stored = self._stored
        old = dict(zip(stored.contents[changes.deleted], stored.id_keys[changes.deleted], strict=True))
        for content, id_key in zip(read.contents[changes.added], read.id_keys[changes.added], strict=True):
            if old.get(content, id_key) != id_key:
                ReplyCache(self._root).copy(old[content], id_key)

    def _upgrade(self) -> None:
        """Until the manifest is swapped, the index stays whole in its old format."""
        old = self._manifest
        _log.warning("Upgrading %s from format %d to %d. That is done once.", self._root, old.format, FORMAT)
        self._change(format=FORMAT)
        if not old.embedder:
            publish_amendment(self._runner.lock, self._manifest)
            self._published = self._manifest
            return
        source, asked = self._table, old.embedder.model_dump(include={"model", "query_prefix", "passage_prefix"})
        revision = choose_embedder(EmbedderSettings(**asked), None).revision
        self._change(embedder=None)
        self._use(old.embedder.model_copy(update={"revision": revision}))
        if old.gine:
            self._change(gine=old.gine.model_copy(update={"model": upgraded_folder(self._root, old.gine.model)}))
        if old.scorers:
            self._change(scorers=upgraded_folder(self._root, old.scorers))
        written = self._runner.run("Upgrading", UpgradeRows(source, self._table), whole_documents(source, self._runner))
        self._publish(self._table.commit([fragment for each in written for fragment in each], _NONE), None)

    def _change(self, **fields: Any) -> None:
        self._manifest = self._manifest.model_copy(update=fields)

    def _use(self, embedder: EmbedderSpec, **fields: Any) -> None:
        """Another embedder gets a new table. Its name is the same on a rerun, and never that of an earlier table."""
        if embedder != self._manifest.embedder:
            name = hash_text(f"{self._manifest.table} {embedder.model_dump_json()}")
            scale = measure_scale(load_embedder(embedder, self._settings.embedder.runtime))
            self._change(embedder=embedder, scale=scale, table=f"chunks-{name:016x}", table_version=1)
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
    def _stored(self) -> Catalogue:
        return Catalogue.of_chunks(self._table.columns(*COLUMNS) if self._manifest.documents else CHUNKS.empty_table())

    @cached_property
    def _places(self) -> Places:
        return Places(self._root, self._manifest, self._stored, self._settings.documents)

    def _unread_files(self, intake: Intake) -> dict[str, str]:
        before = self._manifest.unread_files
        elsewhere = {name: before[name] for name in before if not any(each.covers(name) for each in intake.listings)}
        listed = islice((self._report.failed | intake.skipped | elsewhere).items(), _MAX_UNREAD_LISTED)
        return {name: cause.removeprefix(f"{name}: ") for name, cause in listed}

    def _publish(self, table: ChunkTable, keys: Array | None, id_keys: Array = _NONE) -> None:
        """The keys are those of the documents that differ. None derives all afresh and keeps nothing older."""
        before, lock = self._published, self._runner.lock
        fields = derive(self._root, table, before, keys, self._runner)
        if len(fields["segments"]) < 2:
            table = table.compact()
        self._change(**fields, table_version=table.version)
        manifest = with_node_vectors(self._root, before, self._manifest, self._runner)
        if (replies := ReplyCache(self._root)).folder.exists():  # first, so that a kill cannot leave them behind
            lock.remove(replies.outdated(id_keys, table))
        self._manifest = self._published = publish_snapshot(lock, manifest, keep_previous=keys is not None)
        table.drop_history(lock)
        vars(self).pop("_table", None)

    def _finish(self) -> BuildReport:
        for field in ("documents", "chunks", "nodes", "edges", "snapshot"):
            setattr(self._report, field, getattr(self._manifest, field))
        self._report.seconds = round(time.perf_counter() - self._started, 3)
        return self._report


def _nothing_to_index(report: BuildReport) -> str:
    skipped = ", ".join(f"{reason}: {count}" for reason, count in report.skipped.items())
    return f"The input has no text to index{f' ({skipped})' if skipped else ''}. Give records, or files that hold text."
