"""The global step: linked chunks to one segment's postings, graph and node vectors. It handles no text but names."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ngm_core.arrays import Array, Ragged, offsets_of, pack_pairs
from ngm_core.execution.spill import load
from ngm_core.indexing.segments.graph_assembly import write_graph
from ngm_core.indexing.segments.linked import BaseSegment, LinkedChunks, as_strings, number_keys
from ngm_core.store.codes import encode_vectors
from ngm_core.store.facets import as_any_moment, as_number, as_seconds, opening
from ngm_core.store.schema import new_corpus_segment
from ngm_core.store.segment import SegmentWriter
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
        base = BaseSegment.load(self.base) if self.base else None
        linked = LinkedChunks(pa.concat_tables(map(load, self.linked)), base)
        with new_corpus_segment(folder) as out:
            vectors = _write_chunks(linked, out)
            for step in (_write_documents, _write_facets, _write_terms):
                pa.default_memory_pool().release_unused()
                step(linked, out)
            sizes = write_graph(linked, pa.concat_tables(map(load, self.merged)), vectors, out)
            if not self.base and (codes := encode_vectors(vectors)) is not None:
                out.save(codes=codes)
            out.save(tombstones=self.tombstones)
        return sizes


def _write_chunks(linked: LinkedChunks, out: SegmentWriter) -> Array:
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


def _write_documents(linked: LinkedChunks, out: SegmentWriter) -> None:
    """A document is found by its full id and, where that is another, by its own."""
    doc_keys, id_keys, ordinals = (linked.column(name).to_numpy() for name in ("doc_key", "id_key", "ordinal"))
    firsts = np.flatnonzero(ordinals == 0)
    with_two = firsts[doc_keys[firsts] != id_keys[firsts]]
    out.save(
        documents=as_strings(linked.column("document")), metadata=as_strings(linked.column("metadata")), id_keys=id_keys
    )
    keys, chunks = np.concatenate([doc_keys[firsts], id_keys[with_two]]), np.concatenate([firsts, with_two])
    out.save_lookup("ids", keys, chunks + linked.before.chunks)


def _write_facets(linked: LinkedChunks, out: SegmentWriter) -> None:
    """A facet lists runs of chunks: a whole document or, for a page, one chunk."""
    chunk, facets = linked.flat("facets")
    doc_keys = linked.column("doc_key").to_numpy()
    at = chunk - linked.before.chunks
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


def _write_terms(linked: LinkedChunks, out: SegmentWriter) -> None:
    """Each sentence's terms, and each term's postings."""
    base, before, count = linked.base, linked.before, len(linked.order)
    chunk, keys = linked.flat("terms")
    term, new_keys = number_keys(keys, base.arrays.term_keys if base else None)
    del keys
    all_terms = before.terms + len(new_keys)
    lengths = np.bincount(chunk - before.chunks, minlength=count).astype(np.int32)
    mean_length = base.mean_length if base else max(float(lengths.mean()), 1.0)
    sentence_chunk, sentence_lengths = linked.flat("sentence_lengths")
    sentence_counts = np.bincount(sentence_chunk - before.chunks, minlength=count).astype(np.int32)
    sentence_offsets = np.concatenate([np.zeros(before.sentences, np.int64), offsets_of(sentence_lengths.to_numpy())])

    counts = sparse.csr_array((np.ones(len(term), np.float32), (term, chunk)), shape=(all_terms, linked.total))
    holders = np.diff(counts.indptr)  # [terms]
    weights = bm25.saturate(counts.data, lengths[counts.indices - before.chunks], mean_length)
    # Positive floats order as their bits do, so one integer sort gives heaviest-first lists.
    lightness = np.iinfo(np.int32).max - weights.view(np.int32)
    order = pack_pairs(np.arange(all_terms).repeat(holders), lightness).argsort(kind="stable")
    out.save(
        lengths=lengths,
        mean_length=np.array([mean_length]),
        sentence_counts=sentence_counts,
        first_sentences=offsets_of(sentence_counts)[:-1] + before.sentences,
        sentence_terms=Ragged(sentence_offsets, (term,)),
        term_keys=new_keys,
        term_idf=bm25.idf(holders[before.terms :], linked.total),
        term_chunks=Ragged(offsets_of(holders), (counts.indices[order].astype(np.int32), weights[order])),
    )
