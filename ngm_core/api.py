"""The library's front door."""

from __future__ import annotations  # so that `inspect.signature` works on names imported only for type checking

import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from ngm_core.config import EmbedderSettings, Settings, load_settings, with_source_options
from ngm_core.errors import BusyError, InputError, StoreError, UnreadFilesError
from ngm_core.execution import background
from ngm_core.execution.paths import MANIFEST, SNAPSHOTS, is_remote, location, s3_errors
from ngm_core.indexing.publisher import publish_empty_index
from ngm_core.models.embedding.embedder import choose_embedder
from ngm_core.questions.local_filters import with_local_paths
from ngm_core.questions.request import ExtraOptions, Request, make_request
from ngm_core.records import Answer, BuildReport, Entity, SearchResult, StoredDocument, Where
from ngm_core.store.lock import LOCK, write_lock
from ngm_core.store.manifest import read_manifest
from ngm_core.store.published import Published
from ngm_core.store.schema import FORMAT

if TYPE_CHECKING:
    from ngm_core.execution.engine import Engine, Progress
    from ngm_core.generation.generator import Generator
    from ngm_core.indexing.intake import Source
    from ngm_core.indexing.writer import Writer
    from ngm_core.matching.matcher import Matcher
    from ngm_core.pipeline import Pipeline

_UPGRADE_POLL_SECONDS = 3
_log = logging.getLogger(__name__)


class Index:
    """A folder of indexed documents. Safe to share between threads; it always answers from the latest snapshot."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self.settings = settings
        self.published = Published(path)

    @classmethod
    def create(cls, path: str | os.PathLike[str], settings: Settings | None = None, *, exist_ok: bool = False) -> Self:
        """Make an empty index in a new or empty folder. With `exist_ok`, open the index that is there already."""
        root, settings = location(path), settings or load_settings()
        with s3_errors(root):
            if (root / MANIFEST).exists():
                read_manifest(root)
                if not exist_ok:
                    raise StoreError(f"{root} is an index already. Use Index.open, or pass exist_ok=True.")
            elif root.is_file() or _holds_other_files(root):
                raise StoreError(f"{root} is not an ngm index, and is not empty. Choose a new folder for the index.")
            else:
                if not is_remote(root):
                    (root / SNAPSHOTS).mkdir(parents=True, exist_ok=True)
                with write_lock(root) as lock:
                    publish_empty_index(lock)
        return cls.open(root, settings)

    @classmethod
    def open(cls, path: str | os.PathLike[str], settings: Settings | None = None) -> Self:
        """`path` may be on S3. Without `settings`, they are read from `NGM_*` variables.

        An index of an older format is upgraded first.
        """
        root, settings = location(path), settings or load_settings()
        if recorded := read_manifest(root).embedder:
            choose_embedder(settings.embedder, recorded)
        index = cls(root, settings)
        index._upgrade()
        return index

    def add(
        self,
        sources: Source | Iterable[Source],
        *,
        prune: bool = False,
        replace: bool = False,
        labels: Mapping[str, Any] | None = None,
        exclude: str | Iterable[str] = (),
        url_prefix: str | None = None,
        engine: Engine | None = None,
        progress: Progress | None = None,
        dry_run: bool = False,
    ) -> BuildReport:
        """Add records, files, folders and globs. A record whose id is known replaces that document, and a file
        replaces all that came from it before.

        If some files cannot be read, the rest are indexed and `UnreadFilesError` is raised.
        `prune` also removes what came from these sources before and is no longer in them.
        `replace` lets a file's records also replace those of the same ids that came from elsewhere.
        `labels` become metadata, `exclude` has globs of files to leave out, and `url_prefix` with a file's path below
        its source gives its `url`. The index remembers these three for each source.
        `dry_run` changes nothing, and estimates the LLM calls and tokens that the real run would need.
        """
        listed = sources if isinstance(sources, Iterable) and not isinstance(sources, str | Mapping) else [sources]
        settings = with_source_options(self.settings, labels, exclude, url_prefix)
        with self.writing(engine, progress, settings=settings) as writer:
            report = writer.add(listed, prune, dry_run, replace)
        if report.failed:
            raise UnreadFilesError(report)
        return report

    def delete(self, ids: str | Iterable[str], *, engine: Engine | None = None) -> BuildReport:
        """Remove documents, or those of a file or of a `folder/`. If one name is unknown, none is removed."""
        with self.writing(engine) as writer:
            return writer.delete([ids] if isinstance(ids, str) else list(map(str, ids)))

    def compact(self, *, engine: Engine | None = None, progress: Progress | None = None) -> BuildReport:
        """Derive the graph afresh and drop older snapshots. Deleted text is then nowhere in the folder."""
        with self.writing(engine, progress) as writer:
            return writer.compact()

    def change_embedder(
        self, embedder: str | EmbedderSettings, *, engine: Engine | None = None, progress: Progress | None = None
    ) -> BuildReport:
        """Embed every chunk with another model. Nothing is read or extracted again."""
        chosen = EmbedderSettings(model=embedder) if isinstance(embedder, str) else embedder
        with self.writing(engine, progress) as writer:
            report = writer.change_embedder(chosen)
        self.settings = self.settings.model_copy(update={"embedder": chosen})
        for made_with_the_old in ("_matcher", "pipeline", "blocking_pipeline"):
            vars(self).pop(made_with_the_old, None)
        return report

    def search(
        self,
        query: str,
        k: int = 5,
        where: Where | None = None,
        preset: str = "default",
        **options: Unpack[ExtraOptions],
    ) -> SearchResult:
        """The `k` passages that best cover the question."""
        return background.finish(self.blocking_pipeline.search(_request(query, k, where, preset, **options)))

    def ask(
        self,
        query: str,
        k: int = 5,
        where: Where | None = None,
        preset: str = "default",
        **options: Unpack[ExtraOptions],
    ) -> Answer:
        """Search, then answer from the passages, with citations."""
        return background.finish(self.blocking_pipeline.ask(_request(query, k, where, preset, **options)))

    async def asearch(
        self,
        query: str,
        k: int = 5,
        where: Where | None = None,
        preset: str = "default",
        **options: Unpack[ExtraOptions],
    ) -> SearchResult:
        """`search`, without blocking the caller's event loop."""
        return await background.wait(self.pipeline.search(_request(query, k, where, preset, **options)))

    async def aask(
        self,
        query: str,
        k: int = 5,
        where: Where | None = None,
        preset: str = "default",
        **options: Unpack[ExtraOptions],
    ) -> Answer:
        """`ask`, without blocking the caller's event loop."""
        return await background.wait(self.pipeline.ask(_request(query, k, where, preset, **options)))

    def search_many(
        self, queries: Iterable[str], k: int = 5, where: Where | None = None, preset: str = "default"
    ) -> list[SearchResult]:
        """`search` for each question, in order, on every core."""
        from ngm_core.batch import search_many

        requests = [_request(query, k, where, preset) for query in queries]
        return search_many(self.path, self.settings, self.pipeline, self.blocking_pipeline, requests)

    def document(self, doc_id: str) -> StoredDocument:
        """A document's text, which the offsets of passages and citations point into."""
        from ngm_core.inspection.browse import read_document

        return read_document(self.published.view(), doc_id)

    def entity(self, name: str) -> Entity:
        """A node of the graph, with its neighbours and the documents that mention it."""
        from ngm_core.inspection.browse import read_entity

        return read_entity(self.published.view(), name)

    def info(self) -> dict[str, Any]:
        """Counts, models, snapshots and unread files."""
        manifest = read_manifest(self.path)
        kept = {"snapshots_kept": min(manifest.snapshot, 1 + bool(manifest.retired))}
        shown = manifest.model_dump(mode="json", exclude={"retired", "moved", "textless"})
        return {"path": str(self.path), "graph_signal": manifest.graph_signal} | shown | kept

    def export(self, target: str | os.PathLike[str], format: Literal["graphml", "parquet"] = "graphml") -> Path:
        """Write the graph as one GraphML file, or everything as a folder of Parquet files."""
        from ngm_core.inspection.export import write_graphml, write_parquet

        writers, path = {"graphml": write_graphml, "parquet": write_parquet}, Path(target).expanduser().resolve()
        if not (view := self.published.view()) or format not in writers:
            raise InputError(f"Exporting needs documents in {self.path}, and the format graphml or parquet.")
        writers[format](view, path)
        return path

    @cached_property
    def generator(self) -> Generator:
        from ngm_core.generation.generator import Generator

        return Generator(self.settings.llm)

    @cached_property
    def pipeline(self) -> Pipeline:
        from ngm_core.pipeline import Pipeline

        return Pipeline.in_process(self._matcher, self.settings, self.generator)

    @cached_property
    def blocking_pipeline(self) -> Pipeline:
        from ngm_core.pipeline import Pipeline

        return Pipeline.blocking(self._matcher, self.settings, self.generator)

    @cached_property
    def _matcher(self) -> Matcher:
        from ngm_core.matching.matcher import Matcher

        return Matcher(self.published, self.settings.embedder)

    @contextmanager
    def writing(
        self,
        engine: Engine | None = None,
        progress: Progress | None = None,
        scope: Where | None = None,
        settings: Settings | None = None,
    ) -> Iterator[Writer]:
        """Holds the write lock."""
        from ngm_core.execution.engine import LocalEngine
        from ngm_core.indexing.writer import Writer
        from ngm_core.indexing.writing import writing

        try:
            with writing(self.path, engine or LocalEngine(), progress) as runner:
                yield Writer(self.path, settings or self.settings, runner, scope)
        finally:
            self.published.forget()

    def _upgrade(self) -> None:
        """A writer does it before anything else. Of several replicas that start together, the others wait."""
        while (found := read_manifest(self.path).format) < FORMAT:
            try:
                with self.writing():
                    pass
            except BusyError:
                _log.warning("Waiting for the writer of %s, which has to be upgraded from format %d.", self.path, found)
                time.sleep(_UPGRADE_POLL_SECONDS)
            except StoreError as error:
                raise StoreError(
                    f"{self.path} has format {found}. Upgrade it by running `ngm info` where it may be written. {error}"
                ) from None

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"


def _request(query: str, k: int, where: Where | None, preset: str, **options: Any) -> Request:
    return make_request(query, k, with_local_paths(where), preset, **options)


def _holds_other_files(root: Path) -> bool:
    """What a killed `create` leaves does not count, nor does what a file manager does."""
    return any(
        path.name not in (SNAPSHOTS, LOCK, ".DS_Store", "Thumbs.db") and path.suffix != ".draft"
        for path in root.rglob("*")
    )
