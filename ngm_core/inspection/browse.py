"""Reading an index without a question: a document, a page of documents, an entity's neighbours."""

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
    first_chunk = view.find_documents([doc_id]) if view else np.array([-1])
    if not view or first_chunk[0] < 0 or not len(chunks := view.document_chunks(view.document_keys(first_chunk))):
        raise NotFoundError(f"No document has the id {doc_id!r}.")
    stored, pieces, end = view.read(chunks), [], 0
    for chunk in stored:
        gap = chunk.start - end
        pieces += ["\n\n".ljust(gap) if gap > 1 else " " * gap, chunk.text]
        end = chunk.end
    first = stored[0]
    return StoredDocument(first.doc_id, first.title, first.source, metadata=first.metadata(), text="".join(pieces))


def counts(view: View | None) -> dict[str, Any]:
    snapshot = view.manifest.snapshot if view else None
    return {
        "documents": len(view.first_chunks) if view else 0,
        "chunks": view.size if view else 0,
        "snapshot": snapshot,
    }


def list_documents(view: View | None, offset: int, limit: int) -> list[DocumentEntry]:
    """In no meaningful order, but the same one while the snapshot lasts."""
    return _entries(view, view.first_chunks[offset : offset + limit]) if view else []


def read_entity(view: View | None, name: str) -> Entity:
    """The node of that name, or else the nearest in spelling. Its neighbours come most frequent first."""
    if view:
        exact = view.graph.find(np.array([name_key(name)]))
        node = exact if exact[0] >= 0 else similar_names(view.graph, name)[:1]
    if not view or not len(node):
        raise NotFoundError(f"No entity has a name like {name!r}.")
    graph = view.graph
    _, others, edges = graph.edges(node, _EDGES_READ)
    first_edge = dict(zip(others[::-1].tolist(), edges[::-1].tolist(), strict=True))
    top = np.array([other for other, _ in Counter(others.tolist()).most_common(_SHOWN)], int)
    edges = np.array([first_edge[other] for other in top.tolist()], int)
    stated_in = (each.doc_id for each in _entries(view, graph.edge_chunks(edges)))
    neighbours = list(map(Neighbour, graph.names(top), graph.edge_texts(edges), stated_in, strict=True))
    documents = dict.fromkeys(_entries(view, view.mentioning(node, _SHOWN).chunk))
    return Entity(graph.names(node)[0], neighbours, list(documents))


def _entries(view: View, chunks: Array) -> list[DocumentEntry]:
    return [DocumentEntry(each.doc_id, each.title, each.source) for each in view.read(chunks)]
