"""How each file is read: by the options named now, and those that its sources were given with before."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ngm_core.config import DocumentSettings
from ngm_core.documents.exclusion import is_excluded
from ngm_core.documents.formats import RECORD_READERS
from ngm_core.documents.origin import Origin
from ngm_core.documents.sources import base_of, covers, format_of
from ngm_core.store.manifest import KnownSource

UPLOAD = re.compile(r"upload:(?P<owner>[0-9a-f]{16}/)?(?P<name>.*)", re.DOTALL)
_OF_TABLES = {"text_column", "title_column", "id_column", "vector_column", "delimiter", "header_row"}


def named_columns(settings: DocumentSettings) -> dict[str, Any]:
    """The settings for files of records. An empty one means the usual."""
    return settings.model_dump(include=_OF_TABLES, exclude_none=True)


def updated(known: KnownSource, settings: DocumentSettings) -> KnownSource:
    """What is named now is added to what was remembered, so that one more pattern or label never lifts another.
    An empty value takes one back."""
    labels = {key: value for key, value in (known.labels | settings.labels).items() if value != ""}
    patterns = [*([] if "" in settings.exclude else known.exclude), *filter(None, settings.exclude)]
    changes = {
        "columns": known.columns | named_columns(settings),
        "labels": labels,
        "exclude": list(dict.fromkeys(patterns)),
        "url_prefix": known.url_prefix if settings.url_prefix is None else settings.url_prefix,
    }
    return known.model_copy(update=changes)


class SourceOptions:
    def __init__(self, settings: DocumentSettings, sources: Iterable[KnownSource]) -> None:
        self._settings, self._named = settings, named_columns(settings)
        self._by_path: dict[str, list[tuple[int, KnownSource]]] = {}
        for at, known in enumerate(sources):
            self._by_path.setdefault(known.path, []).append((at, known))
        self._globs = list(filter(glob.has_magic, self._by_path))
        self._bases = {path: base_of(path) for path in self._by_path}

    def settings_of(self, source: str) -> DocumentSettings:
        """Of two sources that hold a file, the one whose columns were named later wins."""
        if format_of(Path(source)) not in RECORD_READERS:
            return self._settings
        columns: dict[str, Any] = {}
        for _, known in sorted(self._holders(source), key=lambda each: each[0]):
            columns |= known.columns
        chosen = {key: None if value == "" else value for key, value in (columns | self._named).items()}
        return self._settings.model_copy(update=chosen) if chosen else self._settings

    def origin_of(self, source: str, own: KnownSource | None = None) -> Origin:
        """The innermost source wins, so indexing a whole drive never relabels a folder that has labels of its own.
        `own` takes the place of what is remembered for the file itself."""
        holders = [known for _, known in self._holders(source) if not own or known.path != source]
        holders += [own] if own else []
        labels = {key: value for known in holders for key, value in known.labels.items()}
        prefixed = [known for known in holders if known.url_prefix]
        url = ""
        if prefixed:
            prefix = prefixed[-1].url_prefix
            url = prefix + ("" if prefix.endswith(("/", "=")) else "/") + quote(self._below(source, prefixed[-1]))
        if upload := UPLOAD.fullmatch(source):
            return Origin(upload["name"], labels, url)
        root = self._folder(source, holders[0] if holders else None)
        return Origin(source[root.rfind("/") + 1 :].lstrip("/"), labels, url)

    def excludes(self, source: str) -> bool:
        holders = (known for _, known in self._holders(source) if known.exclude)
        return any(is_excluded(source, self._folder(source, known), known.exclude) for known in holders)

    def _holders(self, source: str) -> list[tuple[int, KnownSource]]:
        """The outermost first."""
        folders = [source[:at] or "/" for at, character in enumerate(source) if character == "/"]
        paths = {source, *folders, *(each for each in self._globs if covers(each, source))}
        inwards = sorted(paths & self._by_path.keys(), key=lambda path: (len(self._bases[path]), path))
        return [holder for path in inwards for holder in self._by_path[path]]

    def _folder(self, source: str, known: KnownSource | None) -> str:
        """The one that was given or, for a file that was given itself, the one that it is in."""
        if known is None or known.path == source:
            return source.rpartition("/")[0]
        return self._bases[known.path]

    def _below(self, source: str, known: KnownSource) -> str:
        upload = UPLOAD.fullmatch(source)
        return upload["name"] if upload else source[len(self._folder(source, known)) :].lstrip("/")
