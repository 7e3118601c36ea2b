"""The global step: linked chunks to one segment's postings, graph and node vectors. It handles no text but names."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ngm_core.arrays import Array, Ragged, offsets_of
from ngm_core.execution.spill import load
from ngm_core.indexing.segments.graph_assembly import GraphAssembly
from ngm_core.indexing.segments.linked import Linked, as_strings
from ngm_core.store.facets import as_any_moment, as_number, as_seconds, opening
from ngm_core.store.neighbours import encode
from ngm_core.store.segment import Segment, SegmentWriter, new_segment
from ngm_core.store.table import vector_matrix
from ngm_core.text import bm25


@dataclass(frozen=True)
class Assemble:
    """With a base, writes a delta, which borrows the base's statistics."""

    linked: list[str]
    merged: list[str]
    base: Path | None
    tombstones: Array

    def __call__(self, folder: Path) -> dict[str, int]:
        linked = Linked(pa.concat_tables(map(load, self.linked)), Segment(self.base) if self.base else None)
        with new_segment(folder) as out:
            vectors = _chunks(linked, out)
            for step in (_documents, _facets, _terms):
                pa.default_memory_pool().release_unused()
                step(linked, out)
            sizes = GraphAssembly(linked, pa.concat_tables(map(load, self.merged)), out).write(vectors)
            if not self.base and (codes := encode(vectors)) is not None:
                out.save(codes=codes)
            out.save(tombstones=self.tombstones)
        return sizes


def _chunks(linked: Linked, out: SegmentWriter) -> Array:
    """Returns the vectors."""
    out.save(
        records=as_strings(linked.column("record")),
        doc_keys=linked.column("doc_key").to_numpy(),
        ordinals=linked.column("ordinal").to_numpy(),
    )
    column, places, done = linked.table["vector"], linked.order.argsort(), 0
    vectors = out.matrix("vectors", (len(column), column.type.list_size), np.float32)
    for piece in column.chunks:
        vectors[places[done : done + len(piece)]] = vector_matrix(pa.chunked_array([piece]))
        done += len(piece)
    return np.asarray(vectors)


def _documents(linked: Linked, out: SegmentWriter) -> None:
    """A document is found by its full id and, where that is another, by its own."""
    doc_keys, id_keys, ordinals = (linked.column(name).to_numpy() for name in ("doc_key", "id_key", "ordinal"))
    openings = np.flatnonzero(ordinals == 0)
    with_two = openings[doc_keys[openings] != id_keys[openings]]
    out.save(
        documents=as_strings(linked.column("document")), metadata=as_strings(linked.column("metadata")), id_keys=id_keys
    )
    keys, chunks = np.concatenate([doc_keys[openings], id_keys[with_two]]), np.concatenate([openings, with_two])
    out.save_lookup("ids", keys, chunks + linked.first)


def _facets(linked: Linked, out: SegmentWriter) -> None:
    """A facet lists runs of chunks: a whole document or, for a page, one chunk."""
    chunk, facets = linked.flat("facets")
    doc_keys = linked.column("doc_key").to_numpy()
    at = chunk - linked.first
    lengths = (doc_keys.searchsorted(doc_keys[at], "right") - at).astype(np.int32)
    has_page = linked.column("page").is_valid().to_numpy(zero_copy_only=False)
    lengths[has_page[at] & pc.starts_with(facets, opening("page")).to_numpy(zero_copy_only=False)] = 1
    listed = pc.unique(facets).sort()
    number = pc.index_in(facets, listed).to_numpy()
    order = number.argsort(kind="stable")
    values = [facet.partition("\0")[2] for facet in listed.to_pylist()]
    out.save(
        facets=as_strings(listed),
        facet_numbers=np.array(list(map(as_number, values)), float),
        facet_times=np.array([as_seconds(as_any_moment(value)) for value in values], float).reshape(-1, 2),
        facet_chunks=Ragged.from_sorted(number, len(listed), chunk[order], lengths[order]),
    )


def _terms(linked: Linked, out: SegmentWriter) -> None:
    base, first, count = linked.base, linked.first, len(linked.order)
    chunk, keys = linked.flat("terms")
    term, new_keys = linked.number("term_keys", keys)
    del keys
    size = linked.before("term_keys") + len(new_keys)
    lengths = np.bincount(chunk - first, minlength=count).astype(np.int32)
    mean_length = float(base["mean_length"][0]) if base else max(float(lengths.mean()), 1.0)
    sentence_chunk, sentence_lengths = linked.flat("sentence_lengths")
    counts = np.bincount(sentence_chunk - first, minlength=count).astype(np.int32)
    old_sentences = linked.before("sentence_terms.0") - 1 if base else 0
    sentence_offsets = np.concatenate([np.zeros(old_sentences, np.int64), offsets_of(sentence_lengths.to_numpy())])

    pairs = sparse.csr_array((np.ones(len(term), np.float32), (term, chunk)), shape=(size, linked.size))
    frequency = np.diff(pairs.indptr)
    weights = bm25.saturate(pairs.data, lengths[pairs.indices - first], mean_length)
    # Positive floats order as their bits do, so one integer sort gives heaviest-first lists.
    order = (np.arange(size).repeat(frequency) << 32 | (2**31 - 1 - weights.view(np.int32))).argsort(kind="stable")
    out.save(
        lengths=lengths,
        mean_length=np.array([mean_length]),
        sentence_counts=counts,
        first_sentences=offsets_of(counts)[:-1] + old_sentences,
        sentence_terms=Ragged(sentence_offsets, (term,)),
        term_keys=new_keys,
        term_idf=bm25.idf(frequency[size - len(new_keys) :], linked.size),
        term_chunks=Ragged(offsets_of(frequency), (pairs.indices[order].astype(np.int32), weights[order])),
    )
