"""What an index remembers of its sources, and where they have moved.

A file is known by its path. So that a moved one leaves no twin behind, a move is recognised by:
- a link that was given before, and now leads elsewhere;
- a folder that is gone, while another has its marks (see KnownSource) and some of its files;
- files that are gone, while new ones say the same. If that is most of a folder, the folder has moved.
A disk that is not mounted is gone too, so being gone is never enough.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Postfix

from ngm_core.config import DocumentSettings
from ngm_core.documents.sources import Listing, base_of, covers, is_inside
from ngm_core.execution.paths import is_remote, location
from ngm_core.indexing.catalogue import Catalogue
from ngm_core.indexing.intake import Intake
from ngm_core.indexing.source_options import SourceOptions, named_columns, updated
from ngm_core.store.manifest import KnownSource, Manifest
from ngm_core.text.words import valid_text


class Places:
    def __init__(self, root: Path, manifest: Manifest, stored: Catalogue, settings: DocumentSettings) -> None:
        """What no stored document came from is forgotten."""
        self._root, self._stored, self._settings = root, stored, settings
        self.sources = {name: known for name, known in manifest.sources.items() if self._holds(base_of(known.path))}
        self.moved = {old: new for old, new in manifest.moved.items() if self._holds(old)}
        self._by_mark: dict[str, list[KnownSource]] = defaultdict(list)
        for known in self.sources.values():
            for mark in known.marks:
                self._by_mark[mark].append(known)
        self._suspected: dict[str, str] = {}  # moves that only the marks speak for
        self._settled: set[str] = set()  # the sources given now that have their earlier options already
        self._moved_files: dict[str, str] = {}
        self._is_gone = cache(_is_gone)

    def meet(self, listings: list[Listing]) -> None:
        """Before the sources are read."""
        named = named_columns(self._settings)
        for listing in listings:
            path, before = str(listing.path), self.sources.get(listing.name)
            marks = self._marks(base_of(path))
            if before and before.path != path:
                self._record_move(base_of(before.path), base_of(path))
            elif earlier := self._with_marks(marks, listing):
                self._suspected[base_of(earlier.path)] = base_of(path)
                before = before or earlier
            if before:
                self._settled.add(listing.name)
            known = updated(before or KnownSource(path=path), self._settings)
            if named:
                self.sources.pop(listing.name, None)  # so that it comes last
            if listing.name == path and listing.path in listing.files and not known.has_options:
                self.sources.pop(listing.name, None)
            elif valid_text(listing.name + path) == listing.name + path:
                self.sources[listing.name] = known.model_copy(update={"path": path, "marks": marks})
        # A place that is a source in its own right has not moved, whatever once led to it.
        given = [known.path for known in self.sources.values()] + [str(each.path) for each in listings]
        self.moved = {
            old: new
            for old, new in self.moved.items()
            if not any(covers(path, old) or is_inside(path, old) for path in given) or self._is_gone(old)
        }

    def options(self) -> SourceOptions:
        return SourceOptions(self._settings, self.sources.values())

    def find_moves(self, intake: Intake, prune: bool) -> bool:
        """Once the sources are read. With `prune` the user has asked to drop what is gone, so the marks suffice.

        Returns whether options came along with a move, so that the sources have to be read again.
        """
        self._moved_files = dict(self._same_files(intake))
        votes = Counter(folders for pair in self._moved_files.items() for folders in self._folders_of(*pair))
        for (old, new), same in votes.items():
            if 2 * same > len(self._stored.inside(old)):
                self._record_move(old, new)
        for old, new in self._suspected.items():
            if prune or votes[old, new]:
                self._record_move(old, new)
        carried = [self._carry_options(known) for known in list(self.sources.values()) if known.has_options]
        self.sources = {name: known for name, known in self.sources.items() if not self._has_moved(base_of(known.path))}
        return any(carried)

    def present_paths(self) -> dict[str, str]:
        """For each stored source that has moved, where it would be now."""
        paths = {}
        for old in sorted(self.moved):  # an inner folder comes later, and so wins
            for source in [*self._stored.inside(old), *filter(self._stored.has, [old])]:
                paths[source] = self.moved[old] + source[len(old) :]
        return paths | self._moved_files

    def _carry_options(self, old: KnownSource) -> bool:
        """A folder keeps its labels and its exclusions wherever it goes. What was given for the new place wins."""
        inside = (each for each in self.moved if old.path == each or is_inside(old.path, each))
        folder = max(inside, key=len, default=None)
        path = self.moved[folder] + old.path[len(folder) :] if folder else self._moved_files.get(old.path)
        if path is None:
            return False
        name = next((name for name, known in self.sources.items() if known.path == path), path)
        if name in self._settled:
            return False
        new = self.sources.get(name, KnownSource(path=path))
        merged = {
            "columns": old.columns | new.columns,
            "labels": old.labels | new.labels,
            "exclude": list(dict.fromkeys([*old.exclude, *new.exclude])),
            "url_prefix": new.url_prefix or old.url_prefix,
        }
        self.sources[name] = new.model_copy(update=merged)
        self.sources = {each: known for each, known in self.sources.items() if known is not old}
        return self.sources[name] != new

    def _has_moved(self, folder: str) -> bool:
        return any(folder == old or is_inside(folder, old) for old in self.moved) and self._is_gone(folder)

    def _record_move(self, old: str, new: str) -> None:
        for earlier, then in self.moved.items():
            if then == old or is_inside(then, old):
                self.moved[earlier] = new + then[len(old) :]
        self.moved[old] = new
        self.moved = {old: new for old, new in self.moved.items() if old != new}

    def _holds(self, path: str) -> bool:
        return self._stored.has(path) or bool(self._stored.inside(path))

    def _marks(self, path: str) -> list[str]:
        if is_remote(path):
            return []
        from_index = [] if is_remote(self._root) else [valid_text(os.path.relpath(path, self._root))]
        status = Path(path).stat()
        return [f"inode {status.st_dev}:{status.st_ino}", *from_index]

    def _with_marks(self, marks: list[str], listing: Listing) -> KnownSource | None:
        """The known source that this one seems to be, after a move."""
        new = base_of(str(listing.path))
        for known in (known for mark in marks for known in self._by_mark.get(mark, [])):
            old = base_of(known.path)
            if self._is_gone(old) and any(self._stored.has(old + str(path)[len(new) :]) for path in listing.files):
                return known
        return None

    def _same_files(self, intake: Intake) -> Iterator[tuple[str, str]]:
        """Stored files that are gone, each with a new one that says the same."""
        read, stored = intake.documents, self._stored
        new = {source for source in intake.whole if not stored.has(source)} if stored.sources else set()
        if not new:
            return
        arrivals: dict[int, list[str]] = defaultdict(list)
        for source, content in read.content_by_source(read.from_sources(new) & (intake.sizes > 0)).items():
            arrivals[content].append(source)
        for old, content in stored.content_by_source(np.ones(len(stored.keys), bool)).items():
            copies = [each for each in arrivals.get(content, []) if is_remote(each) == is_remote(old)]
            if (
                copies
                and (Path(old).is_absolute() or is_remote(old))
                and old not in intake.whole
                and self._is_gone(old)
            ):
                yield old, max(copies, key=partial(Postfix.similarity, old))

    def _folders_of(self, old: str, new: str) -> Iterator[tuple[str, str]]:
        """The pairs of folders whose move would explain a file's: below them, both paths are the same."""
        while True:
            (old, _, old_name), (new, _, new_name) = old.rpartition("/"), new.rpartition("/")
            if old_name != new_name or min(old.count("/"), new.count("/")) <= is_remote(old) or not self._is_gone(old):
                return
            yield old, new


def _is_gone(path: str) -> bool:
    """What may not be looked at is not known to be gone."""
    try:
        return not location(path).exists()
    except OSError:
        return False
