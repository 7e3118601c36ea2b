"""The columns that a file of records is read with: those named now, over those that its sources were given with."""

import glob
from collections.abc import Iterable
from pathlib import Path

from ngm_core.config import DocumentSettings
from ngm_core.documents.readers import RECORD_READERS
from ngm_core.documents.sources import covers, format_of
from ngm_core.store.manifest import KnownSource


def named_columns(settings: DocumentSettings) -> dict[str, str]:
    """An empty name means the usual column."""
    return settings.model_dump(include={"text_column", "title_column", "id_column", "vector_column"}, exclude_none=True)


class Columns:
    def __init__(self, settings: DocumentSettings, sources: Iterable[KnownSource]) -> None:
        """Of two sources that hold a file, the later one wins."""
        self._settings, self._named = settings, named_columns(settings)
        self._by_path = {known.path: (at, known.columns) for at, known in enumerate(sources) if known.columns}
        self._globs = list(filter(glob.has_magic, self._by_path))

    def settings_of(self, source: str) -> DocumentSettings:
        if not (self._by_path or self._named) or format_of(Path(source)) not in RECORD_READERS:
            return self._settings
        folders = [source[:at] or "/" for at, character in enumerate(source) if character == "/"]
        paths = {source, *folders, *(each for each in self._globs if covers(each, source))}
        columns: dict[str, str] = {}
        for path in sorted(paths & self._by_path.keys(), key=self._by_path.__getitem__):
            columns |= self._by_path[path][1]
        return self._settings.model_copy(update={key: name or None for key, name in (columns | self._named).items()})
