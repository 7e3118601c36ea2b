"""The documents that a writer may see and change: all of them or, for a key with a filter, its own."""

import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ngm_core.arrays import Array
from ngm_core.documents.document import Document
from ngm_core.errors import ForbiddenError
from ngm_core.records import Where
from ngm_core.store.facets import facets
from ngm_core.store.manifest import Manifest
from ngm_core.store.view import View, open_view
from ngm_core.text.words import hash_text


class Scope:
    def __init__(self, labels: Where | None, root: Path, manifest: Manifest) -> None:
        """`labels` are the key's filter, which has one plain value for each field."""
        self._labels, self._root, self._manifest = labels or {}, root, manifest
        # Keeps apart the ids and the uploads of keys with different filters.
        self.owner = f"{hash_text(json.dumps(labels, sort_keys=True)):016x}/" if labels else ""

    @cached_property
    def view(self) -> View | None:
        return open_view(self._root, self._manifest, scope=self._labels)

    def sees(self, keys: Array) -> Array:
        if not self._labels or not self.view:
            return np.ones(len(keys), bool)
        return np.isin(keys, self.view.document_keys(self.view.first_chunks))

    def keys_named(self, ids: list[str]) -> Array:
        """The key of the document that each id names, or -1."""
        chunks = self._find(ids)
        if self.view:
            chunks[chunks >= 0] = self.view.document_keys(chunks[chunks >= 0])
        return chunks

    def placed(self, records: list[Document]) -> list[Document]:
        """A record whose id names a stored document takes that one's place, in whatever file it is."""
        records = [self._owned(self.labelled(record)) for record in records]
        chunks = self._find([record.id for record in records])
        known = np.flatnonzero(chunks >= 0)
        for at, old in zip(known.tolist(), self.view.read(chunks[known]) if self.view else [], strict=True):
            records[at] = replace(records[at], id=old.own_id, namespace=old.namespace, source=old.source)
        return records

    def labelled(self, document: Document) -> Document:
        """So that it passes the key's filter, and no other key's on the same fields."""
        if not self._labels:
            return document
        if not self._is_ours(metadata := self._labels | json.loads(document.metadata)):
            raise ForbiddenError(f"This key may only write documents with {json.dumps(self._labels)}.")
        return document.with_metadata(metadata)

    def check_changes(self, keys: Array) -> None:
        """A key may replace or delete only what it could have written."""
        if not self._labels or not self.view or not len(keys):
            return
        first_chunks = self.view.first_chunks_of(keys)
        if len(first_chunks) < len(keys):
            raise ForbiddenError("That would replace a document that is no longer this key's. Choose another name.")
        for stored in self.view.read(first_chunks):
            if not self._is_ours(stored.metadata()):
                raise ForbiddenError(f"{stored.doc_id!r} is shared with others, so this key cannot change it.")

    def _find(self, ids: list[str]) -> Array:
        return self.view.find_documents(ids) if self.view else np.full(len(ids), -1)

    def _owned(self, record: Document) -> Document:
        if not self.owner:
            return record
        return replace(record, id=self.owner + record.id) if record.anonymous else replace(record, namespace=self.owner)

    def _is_ours(self, metadata: dict[str, Any]) -> bool:
        ours = set(facets(self._labels))
        fields = {each.partition("\0")[0] for each in ours}
        return {each for each in facets(metadata) if each.partition("\0")[0] in fields} == ours
