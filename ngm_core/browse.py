"""Reading an index without a question: a document, a page of documents, an entity's neighbours."""

import json
from collections import Counter
from typing import Any

import numpy as np

from .errors import NotFoundError
from .matching.nodes import descriptions, similar_names
from .records import DocumentEntry, Entity, Neighbour, StoredDocument
from .store.snapshot import View
from .words import hash_text, name_key

_EDGES_READ, _SHOWN = 5000, 40


def read_document(view: View | None, doc_id: str) -> StoredDocument:
    """Its chunks at their offsets. The white space between two chunks is not stored, and comes back as line breaks."""
    chunks = view.document(hash_text(doc_id.encode(errors="replace").decode())) if view else np.empty(0)
    if not view or not len(chunks):
        raise NotFoundError(f"No document has the id {doc_id!r}.")
    records = list(map(json.loads, view.snapshot.records.take(chunks)))
    ends = [0, *(record["end"] for record in records)]
    gaps = (record["start"] - end for record, end in zip(records, ends, strict=False))
    text = "".join(("\n\n" * (gap > 1)).ljust(gap) + each["text"] for gap, each in zip(gaps, records, strict=True))
    return StoredDocument(doc_id, records[0]["title"], records[0]["source"], records[0]["metadata"], text)


def counts(view: View | None) -> dict[str, Any]:
    snapshot = view.snapshot.manifest.snapshot if view else None
    return {"documents": len(view.openings) if view else 0, "chunks": view.size if view else 0, "snapshot": snapshot}


def list_documents(view: View | None, offset: int, limit: int) -> list[DocumentEntry]:
    """In no meaningful order, but the same one while the snapshot lasts."""
    if not view:
        return []
    records = map(json.loads, view.snapshot.records.take(view.openings[offset : offset + limit]))
    return [DocumentEntry(record["doc_id"], record["title"], record["source"]) for record in records]


def read_entity(view: View | None, name: str) -> Entity:
    """The node of that name, or else the nearest in spelling. Its neighbours come most frequent first."""
    if view:
        exact = view.snapshot.nodes.find(np.array([name_key(name)]))
        nodes = np.concatenate([exact[exact >= 0], similar_names(view.snapshot, name)])
    if not view or not len(visible := descriptions(view, nodes)[0]):
        raise NotFoundError(f"No entity has a name like {name!r}.")
    snapshot, node = view.snapshot, nodes[visible[:1]]
    _, others, edges = snapshot.node_edges.gather(node, _EDGES_READ)
    seen = slice(None) if view.allowed is None else view.allowed[snapshot.edge_chunks[edges]]
    first_edge = dict(zip(others[seen][::-1].tolist(), edges[seen][::-1].tolist(), strict=True))
    top = np.array([other for other, _ in Counter(others[seen].tolist()).most_common(_SHOWN)], int)
    edges = np.array([first_edge[other] for other in top.tolist()], int)
    sources = (json.loads(record)["doc_id"] for record in snapshot.records.take(snapshot.edge_chunks[edges]))
    neighbours = list(map(Neighbour, snapshot.node_names.take(top), snapshot.edge_texts.take(edges), sources))
    records = map(json.loads, snapshot.records.take(view.postings(snapshot.node_chunks, node, _SHOWN)[1]))
    documents = dict.fromkeys(DocumentEntry(each["doc_id"], each["title"], each["source"]) for each in records)
    return Entity(snapshot.node_names.take(node)[0], neighbours, list(documents))
