"""What an index remembers of its sources, and where they have moved.

A file is known by its path. So that a moved one leaves no twin behind, a move is recognised by:
- a link that was given before, and now leads elsewhere;
- a folder that is gone, while another has its marks (see KnownSource) and some of its files;
- files that are gone, while new ones say the same. If that is most of a folder, the folder has moved.
A disk that is not mounted is gone too, so being gone is never enough.
"""

import glob
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Postfix

from ngm_core.config import DocumentSettings
from ngm_core.documents.sources import Listing, covers, is_inside
from ngm_core.execution.paths import is_remote, location
from ngm_core.indexing.catalogue import Catalogue
from ngm_core.indexing.columns import Columns, named_columns
from ngm_core.indexing.intake import Intake
from ngm_core.store.manifest import KnownSource, Manifest
from ngm_core.text.words import valid_text


class Places:
    def __init__(self, root: Path, manifest: Manifest, stored: Catalogue, settings: DocumentSettings) -> None:
        """What no stored document came from is forgotten."""
        self._root, self._stored, self._settings = root, stored, settings
        self.sources = {name: known for name, known in manifest.sources.items() if self._holds(_base(known.path))}
        self.moved = {old: new for old, new in manifest.moved.items() if self._holds(old)}
        self._by_mark: dict[str, list[KnownSource]] = defaultdict(list)
        for known in self.sources.values():
            for mark in known.marks:
                self._by_mark[mark].append(known)
        self._suspected: dict[str, str] = {}  # moves that only the marks speak for
        self._moved_files: dict[str, str] = {}
        self._is_gone = cache(_is_gone)

    def meet(self, listings: list[Listing]) -> None:
        """Before the sources are read."""
        named = named_columns(self._settings)
        for listing in listings:
            path, before = str(listing.path), self.sources.get(listing.name)
            marks = self._marks(_base(path))
            if before and before.path != path:
                self._record_move(_base(before.path), _base(path))
            elif earlier := self._with_marks(marks, listing):
                self._suspected[_base(earlier.path)] = _base(path)
                before = before or earlier
            columns = (before.columns if before else {}) | named
            if named:
                self.sources.pop(listing.name, None)  # so that it comes last
            is_plain_file = listing.name == path and listing.path in listing.files and not columns
            if not is_plain_file and valid_text(listing.name + path) == listing.name + path:
                self.sources[listing.name] = KnownSource(path=path, columns=columns, marks=marks)
        # A place that is a source in its own right has not moved, whatever once led to it.
        given = [known.path for known in self.sources.values()] + [str(each.path) for each in listings]
        self.moved = {
            old: new
            for old, new in self.moved.items()
            if not any(covers(path, old) or is_inside(path, old) for path in given) or self._is_gone(old)
        }

    def columns(self) -> Columns:
        return Columns(self._settings, self.sources.values())

    def find_moves(self, intake: Intake, prune: bool) -> None:
        """Once the sources are read. With `prune` the user has asked to drop what is gone, so the marks suffice."""
        self._moved_files = dict(self._same_files(intake))
        votes = Counter(folders for pair in self._moved_files.items() for folders in self._folders_of(*pair))
        for (old, new), same in votes.items():
            if 2 * same > len(self._stored.inside(old)):
                self._record_move(old, new)
        for old, new in self._suspected.items():
            if prune or votes[old, new]:
                self._record_move(old, new)
        self.sources = {name: known for name, known in self.sources.items() if not self._has_moved(_base(known.path))}

    def present_paths(self) -> dict[str, str]:
        """For each stored source that has moved, where it would be now."""
        paths = {}
        for old in sorted(self.moved):  # an inner folder comes later, and so wins
            for source in [*self._stored.inside(old), *filter(self._stored.has, [old])]:
                paths[source] = self.moved[old] + source[len(old) :]
        return paths | self._moved_files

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
        new = _base(str(listing.path))
        for known in (known for mark in marks for known in self._by_mark.get(mark, [])):
            old = _base(known.path)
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


def _base(path: str) -> str:
    """A glob's folder, or the path itself."""
    if not glob.has_magic(path) or (not is_remote(path) and Path(path).exists()):
        return path
    return "/".join(takewhile(lambda part: not glob.has_magic(part), path.split("/"))) or "/"


def _is_gone(path: str) -> bool:
    """What may not be looked at is not known to be gone."""
    try:
        return not location(path).exists()
    except OSError:
        return False
