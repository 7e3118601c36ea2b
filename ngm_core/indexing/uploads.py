"""Files that come as bytes, with a name that is only a label.

An upload is a new edition of the file of that name that its sender can see, wherever that one came from. It takes the
other's place only if the sender asks for that, or if it is plainly the sender's own table again.
"""

import json
import unicodedata

import numpy as np

from ngm_core.arrays import Array
from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document
from ngm_core.documents.exclusion import is_excluded
from ngm_core.documents.readers import as_part, read_part
from ngm_core.errors import ConflictError, ForbiddenError, InputError
from ngm_core.indexing.catalogue import Catalogue
from ngm_core.indexing.intake import EXCLUDED, ReadFile, repeated_id
from ngm_core.indexing.places import Places
from ngm_core.indexing.scope import Scope
from ngm_core.indexing.source_options import UPLOAD, updated
from ngm_core.records import FileReport
from ngm_core.store.manifest import KnownSource
from ngm_core.text.words import valid_text

_NAMED_IN_A_MESSAGE = 5


class _TakenError(InputError):
    """The name of one upload is another file's."""


class Uploads:
    def __init__(
        self, stored: Catalogue, scope: Scope, places: Places, settings: DocumentSettings, may_replace: bool
    ) -> None:
        self._stored, self._scope, self._may_replace = stored, scope, may_replace
        self._places, self._settings, self._options = places, settings, places.options()
        self._seen = scope.sees(stored.keys)
        self._contents = stored.content_by_source(self._seen)
        self._by_file_name: dict[str, list[str]] = {}
        for source in self._contents:
            self._by_file_name.setdefault(_file_name(source), []).append(source)
        self._taken: dict[str, int] = {}  # the sources and contents of this batch

    def read(self, files: list[tuple[str, bytes]]) -> tuple[list[ReadFile], list[FileReport]]:
        """Those that go in, and the outcomes of the others. If none goes in, it raises."""
        accepted, others, errors = [], [], list[InputError | ForbiddenError]()
        for name, data in files:
            label = valid_text(f"upload:{self._scope.owner}{name}")
            try:
                if is_excluded(name, "", list(filter(None, self._settings.exclude))):
                    others.append(FileReport(label, "skipped", EXCLUDED))
                elif file := self._read(valid_text(name), label, data):
                    accepted.append(file)
                else:
                    others.append(FileReport(label, "skipped", "sent twice"))
            except (InputError, ForbiddenError) as error:
                others.append(FileReport(label, "conflict" if isinstance(error, _TakenError) else "failed", str(error)))
                errors.append(error)
        if accepted:
            return accepted, others
        if any(isinstance(error, _TakenError) for error in errors):
            raise ConflictError(others)
        is_forbidden = any(isinstance(error, ForbiddenError) for error in errors)
        raise (ForbiddenError if is_forbidden else InputError)(
            "\n".join(map(str, errors)) or "Send a file that is not excluded."
        )

    def _read(self, name: str, label: str, data: bytes) -> ReadFile | None:
        """None for an exact repeat of an earlier one of the batch."""
        namesakes = [label] if label in self._contents else self._namesakes(name)
        if namesakes[1:]:
            raise _TakenError(
                f"{name}: {len(namesakes)} files have this name, such as {', '.join(namesakes[:_NAMED_IN_A_MESSAGE])}. "
                "To replace one, send it under that whole name. To add another, rename it."
            )
        source = namesakes[0] if namesakes else label
        old = self._stored.keys[self._stored.from_sources(namesakes) & self._seen] if namesakes else np.empty(0, int)
        known = self._places.sources.get(source, KnownSource(path=source))
        known, left_out = updated(known, self._settings).model_copy(update={"columns": {}, "exclude": []}), list[str]()
        origin = self._options.origin_of(source, known)
        documents = self._labelled(self._documents(name, source, data, left_out), source, old)
        documents = [self._scope.labelled(origin.stamped(each)) for each in documents]  # a label may be another key's
        content = int(_content_keys(documents).sum())  # as `Catalogue.content_by_source` has it
        if source in self._taken:
            if content == self._taken[source]:
                return None
            raise _TakenError(f"{name}: two different files of this name were sent, and this is the second. Rename it.")
        differs = bool(namesakes) and content != self._contents[source]
        if differs and not self._may_replace and not (source == label and self._shares_most_rows(documents, old)):
            raise _TakenError(f"{name}: {source} is there already, and differs. Ask to replace it, or rename this one.")
        if not documents:
            raise InputError(f"{name}: has no text, so nothing was changed. To remove a file, delete it.")
        self._scope.check_changes(old)
        self._taken[source] = content
        if UPLOAD.fullmatch(source):  # a sender's options do not outlast its edition of a folder's file
            self._places.sources.pop(source, None)
            self._places.sources |= {source: known} if known.has_options else {}
        return ReadFile(source, documents, left_out)

    def _shares_most_rows(self, documents: list[Document], old: Array) -> bool:
        """Whether at least half of each edition's rows stand in the other word for word."""
        shared = np.intersect1d(_content_keys(documents), self._stored.contents[self._stored.positions(old)])
        return 2 * len(shared) >= max(len(documents), len(old))

    def _namesakes(self, name: str) -> list[str]:
        """Uploads of the same name, and files whose paths end with it."""
        name, found = _composed(name), []
        for source in self._by_file_name.get(_file_name(name), []):
            whole = _composed(source)
            upload = UPLOAD.fullmatch(whole)
            if whole == name:
                return [source]
            if upload["name"] == name if upload else whole.endswith(f"/{name}"):
                found.append(source)
        return found

    def _documents(self, name: str, source: str, data: bytes, left_out: list[str]) -> list[Document]:
        """Those with text, each once."""
        first: dict[str, tuple[int, Document]] = {}
        with as_part(name, data, source) as part:
            for line, document in read_part(part, self._options.settings_of(source), left_out=left_out):
                earlier_line, earlier = first.setdefault(document.full_id, (line, document))
                if earlier != document:
                    raise InputError(repeated_id(document.id, part.place(earlier_line), part.place(line)))
        return [document for _, document in first.values() if document.text.strip()]

    def _labelled(self, documents: list[Document], source: str, old: Array) -> list[Document]:
        """A new edition of another key's upload stays that key's: it keeps the metadata that all the old rows had."""
        upload, view = UPLOAD.fullmatch(source), self._scope.view
        if view and len(old) and upload and upload["owner"] not in (None, self._scope.owner):
            first, *rest = (each.metadata() for each in view.read(view.first_chunks_of(old)))
            labels = {field: value for field, value in first.items() if all(each.get(field) == value for each in rest)}
            documents = [each.with_metadata(labels | json.loads(each.metadata)) for each in documents]
        return list(map(self._scope.labelled, documents))


def _content_keys(documents: list[Document]) -> Array:
    return np.array([each.content() for each in documents], np.int64)


def _file_name(source: str) -> str:
    return _composed(source.removeprefix("upload:").rpartition("/")[2])


def _composed(name: str) -> str:
    """macOS writes an accent as a character of its own."""
    return unicodedata.normalize("NFC", name)
