"""Reading an index without a question: a document, a page of documents, an entity's neighbours."""

import json
from collections import Counter
from typing import Any

import numpy as np

from ngm_core.arrays import Array
from ngm_core.errors import NotFoundError
from ngm_core.matching.nodes.matches import similar_names
from ngm_core.records import DocumentEntry, Entity, Neighbour, StoredDocument
from ngm_core.store.view import View
from ngm_core.text.words import name_key

_EDGES_READ, _SHOWN = 5000, 40


def read_document(view: View | None, doc_id: str) -> StoredDocument:
    """Its chunks at their offsets. The white space between two chunks is not stored, and comes back as line breaks."""
    opening = view.find_documents([doc_id]) if view else np.array([-1])
    if not view or opening[0] < 0 or not len(chunks := view.document(view.snapshot.doc_keys[opening][0])):
        raise NotFoundError(f"No document has the id {doc_id!r}.")
    stored = view.stored(chunks)
    records = [json.loads(each.chunk) for each in stored]
    ends = [0, *(record["end"] for record in records)]
    gaps = (record["start"] - end for record, end in zip(records, ends, strict=False))
    text = "".join(("\n\n" * (gap > 1)).ljust(gap) + each["text"] for gap, each in zip(gaps, records, strict=True))
    first = stored[0].read()
    return StoredDocument(first["doc_id"], first["title"], first["source"], json.loads(stored[0].metadata), text)


def counts(view: View | None) -> dict[str, Any]:
    snapshot = view.snapshot.manifest.snapshot if view else None
    return {"documents": len(view.openings) if view else 0, "chunks": view.size if view else 0, "snapshot": snapshot}


def list_documents(view: View | None, offset: int, limit: int) -> list[DocumentEntry]:
    """In no meaningful order, but the same one while the snapshot lasts."""
    return _entries(view, view.openings[offset : offset + limit]) if view else []


def read_entity(view: View | None, name: str) -> Entity:
    """The node of that name, or else the nearest in spelling. Its neighbours come most frequent first."""
    if view:
        exact = view.graph.find(np.array([name_key(name)]))
        node = exact if exact[0] >= 0 else similar_names(view, name)[:1]
    if not view or not len(node):
        raise NotFoundError(f"No entity has a name like {name!r}.")
    snapshot, graph = view.snapshot, view.graph
    _, others, edges = graph.edges(node, _EDGES_READ)
    first_edge = dict(zip(others[::-1].tolist(), edges[::-1].tolist(), strict=True))
    top = np.array([other for other, _ in Counter(others.tolist()).most_common(_SHOWN)], int)
    edges = np.array([first_edge[other] for other in top.tolist()], int)
    stated_in = (each.doc_id for each in _entries(view, snapshot.edge_chunks[edges]))
    neighbours = list(map(Neighbour, graph.names(top), snapshot.edge_texts.take(edges), stated_in))
    documents = dict.fromkeys(_entries(view, graph.chunks_of(node, _SHOWN)[1]))
    return Entity(graph.names(node)[0], neighbours, list(documents))


def _entries(view: View, chunks: Array) -> list[DocumentEntry]:
    return [DocumentEntry(each["doc_id"], each["title"], each["source"]) for each in view.records(chunks)]
