"""Changes that callers send. They name no path: a file comes as bytes, and its name is only a label."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ngm_core import BuildReport, Index, browse
from ngm_core.documents.document import Document, from_record
from ngm_core.documents.readers import FORMATS, read_part
from ngm_core.documents.sources import Part, format_of
from ngm_core.errors import InputError, NotFoundError
from ngm_core.request import Where
from ngm_core.store.filters import facets
from ngm_core.words import hash_text

from .access import ForbiddenError


def add_records(index: Index, scope: Where | None, records: list[dict[str, Any]]) -> BuildReport:
    documents = []
    for number, record in enumerate(records, 1):
        try:
            document = from_record(record, "", index.settings.documents)
        except InputError as error:
            raise InputError(f"Record {number}: {error}.") from None
        documents.append(replace(document, id=_owner(scope) * document.anonymous + document.id))
    return _add(index, scope, documents, {})


def add_files(index: Index, scope: Where | None, files: list[tuple[str, bytes]]) -> BuildReport:
    documents, failed = [], {}
    for name, data in files:
        try:
            documents += _read(index, f"upload:{_owner(scope)}{name}".encode(errors="replace").decode(), data)
        except InputError as error:
            failed[name] = str(error)
    if failed and not documents:
        raise InputError("\n".join(failed.values()))
    return _add(index, scope, documents, failed)


def delete(index: Index, scope: Where | None, names: list[str]) -> BuildReport:
    with index.writing() as writer:
        index.published.refresh()
        ids = [doc_id for name in names for doc_id in _named(index, scope, name)]
        report = writer.delete(ids)
    return _as_seen(report, index, scope)


def _named(index: Index, scope: Where | None, name: str) -> list[str]:
    if (view := index.published.view(scope)) and len(view.document(hash_text(name))):
        return [name]
    entries = browse.list_documents(index.published.view(scope, {"source": name}), 0, view.size if view else 0)
    if not (ids := [entry.doc_id for entry in entries if name and entry.source == name]):
        raise NotFoundError(f"No document has the id or source {name!r}, so nothing was deleted.")
    return ids


def _read(index: Index, label: str, data: bytes) -> list[Document]:
    kind = format_of(Path(label))
    if kind not in FORMATS:
        raise InputError(f"{label}: unknown format. Send one of {' '.join(sorted(FORMATS))}.")
    with TemporaryDirectory() as folder:
        path = Path(folder, f"file{kind}" + ".gz" * label.lower().endswith(".gz"))
        path.write_bytes(data)
        try:
            read = read_part(Part(path, 0, len(data)), index.settings.documents)
        except InputError as error:
            raise InputError(str(error).replace(str(path), label)) from None
    return [replace(each, id=each.id.replace(str(path), label), source=label) for _, each in read]


def _owner(scope: Where | None) -> str:
    """Keeps apart the ids that the server makes for keys with different filters."""
    return f"{hash_text(json.dumps(scope, sort_keys=True)):016x}/" if scope else ""


def _add(index: Index, scope: Where | None, documents: list[Document], failed: dict[str, str]) -> BuildReport:
    with index.writing() as writer:
        if scope:
            index.published.refresh()
            documents = [_within(index, scope, document) for document in documents]
        report = writer.add(documents)
    return _as_seen(replace(report, failed=failed), index, scope)


def _within(index: Index, scope: Where, document: Document) -> Document:
    """Labelled so that it passes the key's filter, and no other key's on the same fields."""
    metadata = scope | json.loads(document.metadata)
    if {each for each in facets(metadata) if each.partition("\0")[0] in scope} != set(facets(scope)):
        raise ForbiddenError(f"This key may only write documents with {json.dumps(scope)}.")
    whole, own, key = index.published.view(), index.published.view(scope), hash_text(document.id)
    if whole and own and len(whole.document(key)) != len(own.document(key)):
        raise ForbiddenError(f"The id {document.id!r} is taken. Choose another.")
    return replace(document, metadata=json.dumps(metadata, sort_keys=True))


def _as_seen(report: BuildReport, index: Index, scope: Where | None) -> BuildReport:
    """How much was embedded would tell that another key holds the same text."""
    if not scope:
        return report
    seen = browse.counts(index.published.view(scope))
    return replace(report, documents=seen["documents"], chunks=seen["chunks"], nodes=0, edges=0, embedded=0)
