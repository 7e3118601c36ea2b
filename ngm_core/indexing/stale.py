"""Stored documents that are removed by their source, and not by their ids."""

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..locations import is_remote, location
from ..store.table import ChunkTable
from ..words import hash_text
from .intake import Intake


def superseded(table: ChunkTable, intake: Intake) -> Array:
    """A record with no id is known by its content, so an edit makes it another. The old one goes when its file is
    read again."""
    keys, origins = table.integers("doc_key", "origin")
    read = np.array([*map(hash_text, _read(intake)), *intake.origins[intake.origins != 0]], np.int64)
    return np.setdiff1d(keys[np.isin(origins, read)], intake.keys)


def pruned(table: ChunkTable, intake: Intake) -> Array:
    """What came from the sources before and is no longer in them. A file that could not be read keeps its own."""
    if not intake.listings:
        raise InputError("Pruning needs files or folders to compare with. For records, use delete.")
    for listing in intake.listings:
        if intake.with_text.isdisjoint(map(str, listing.files)):
            raise InputError(
                f"{listing.path} holds no document, so nothing was pruned: it may not be mounted. "
                "To remove all that came from it, use `ngm delete`."
            )
    keys, numbers, sources = table.sources()
    read = _read(intake)
    gone = [
        number
        for number, source in enumerate(sources)
        if source in read or (any(each.covers(source) for each in intake.listings) and not location(source).exists())
    ]
    return np.setdiff1d(keys[np.isin(numbers, gone)], intake.keys)


def came_from(table: ChunkTable | None, names: list[str]) -> Array:
    """A folder must be written with its final slash, so that a mistyped id cannot take one with it."""
    keys, numbers, sources = table.sources() if table else (np.empty(0), np.empty(0), [])
    wanted: list[int] = []
    for name in names:
        is_path = name and "\0" not in name and ("://" not in name or is_remote(name))
        path = str(location(name)) if is_path else None
        folder = (f"{path.rstrip('/')}/",) if path and name.endswith("/") else ()
        if not (
            own := [at for at, each in enumerate(sources) if each and (each in (name, path) or each.startswith(folder))]
        ):
            raise InputError(
                f"No document has the id {name!r} or came from it, so nothing was deleted. "
                "Give an id, a file, or a folder with its final slash."
            )
        wanted += own
    return keys[np.isin(numbers, wanted)]


def _read(intake: Intake) -> set[str]:
    return {str(path) for listing in intake.listings for path in listing.files} - intake.unread.keys()
