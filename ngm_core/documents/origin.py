"""What a document gains from where it was found: a name, a place, labels and a URL."""

import json
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import regex

from ngm_core.documents.document import Document, metadata_json
from ngm_core.records import URL_FIELD
from ngm_core.text.words import fold, tokens

_NAMELESS = {"index", "_index", "readme", "default", "__init__"}  # such a file goes by its folder's name
_SUFFIX = regex.compile(r"(?<=.)(?:\.(?=\d?[a-z])[a-z\d]{1,8})?(?:\.gz)?$", regex.IGNORECASE)
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L}{3})(?=\d)")


@dataclass(frozen=True)
class Origin:
    path: str = ""  # of the file, from the name of the folder that was given on
    labels: Mapping[str, Any] = field(default_factory=dict)
    url: str = ""

    def stamped(self, document: Document) -> Document:
        """Labels win over a document's own metadata, since keys may go by them. Its own absolute URL stays.

        A record has a name of its own or none. A whole file, a message and a table's row go by their file's.
        """
        has_file_name = bool(document.fingerprint) or document.is_row or document.id == document.source
        if not (has_file_name or self.labels or self.url):
            return document
        title, place, metadata = document.title, "", document.metadata
        if has_file_name:
            title = title or self._name
            in_title = set(tokens(fold(title)))
            place = " ".join(word for folded, word in self._words.items() if folded not in in_title)
        if self.labels or self.url:
            own = json.loads(metadata)
            has_url = "://" in str(own.get(URL_FIELD))
            metadata = metadata_json(own | ({} if has_url or not self.url else {URL_FIELD: self.url}) | {**self.labels})
        return replace(
            document,
            title=title,
            place=place,
            metadata=metadata,
            own_content=document.content(),
            fingerprint=document.fingerprint and document.fingerprint + self._as_text,
        )

    @cached_property
    def _name(self) -> str:
        return posixpath.basename(named_path(self.path))

    @cached_property
    def _words(self) -> dict[str, str]:
        """By their folded forms: the file's, then its folders' from the nearest. "HRLinks" also gives "HR Links"."""
        names = reversed(without_suffix(self.path).split("/"))
        spelt = (word for name in names for word in tokens(f"{name} {_HUMP.sub(' ', name)}"))
        return {fold(word): word for word in spelt}

    @cached_property
    def _as_text(self) -> str:
        return json.dumps([self.path, self.labels, self.url], sort_keys=True)


def without_suffix(path: str) -> str:
    """The end of "Notes v1.2" is no suffix."""
    return _SUFFIX.sub("", path, count=1)


def named_path(path: str) -> str:
    """The path whose last part names the file: "hr/leave" for "hr/leave.md", and "hr" for "hr/README.md"."""
    folder, name = posixpath.split(without_suffix(path))
    return folder if name.lower() in _NAMELESS and folder.strip("/") else posixpath.join(folder, name)
