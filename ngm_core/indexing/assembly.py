"""The global step: linked chunks to one segment's postings, graph and node vectors. It handles no text but names."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from .. import bm25
from ..arrays import Array, Ragged, Strings, distinct, offsets_of, run_starts
from ..gnn.lightgcn import normalised_adjacency, propagate
from ..graph.extraction import Role
from ..store.segment import Keys, Segment, SegmentWriter
from ..store.table import vector_matrix
from ..words import fold, trigrams
from .engine import load

_DIMENSIONS_AT_ONCE = 64
_SUBJECT_WEIGHT = 4  # in a node's feature, of a chunk about it against one that mentions it


@dataclass(frozen=True)
class Assemble:
    """With a base, writes a delta: it continues the base's numbering and borrows its statistics."""

    linked: list[str]
    merged: list[str]
    base: Path | None
    tombstones: Array

    def __call__(self, folder: Path) -> dict[str, int]:
        out = SegmentWriter(folder)
        assembly = _Assembly(pa.concat_tables(map(load, self.linked)), Segment(self.base) if self.base else None, out)
        nodes = pa.concat_tables(map(load, self.merged))
        vectors = assembly.chunks()
        assembly.terms()
        mentions = assembly.nodes(nodes)
        heads, tails = assembly.edges(len(nodes))
        assembly.node_vectors(len(nodes), mentions, heads, tails, vectors)
        out.save(tombstones=self.tombstones)
        out.close()
        return {
            "nodes": assembly.before("node_keys") + len(nodes),
            "edges": assembly.before("edge_chunks") + len(heads),
        }


class _Assembly:
    def __init__(self, linked: pa.Table, base: Segment | None, out: SegmentWriter) -> None:
        self._linked, self._base, self._out = linked, base, out
        # The order depends on content alone, so ties in a search do not depend on how the input was sharded.
        self._order = np.lexsort((linked["ordinal"].to_numpy(), linked["doc_key"].to_numpy()))
        self._ordinals = self._column("ordinal").to_numpy()
        self._first = self.before("lengths")
        self._size = self._first + len(linked)

    def before(self, name: str) -> int:
        return len(self._base[name]) if self._base else 0

    def chunks(self) -> Array:
        chunk, values = self._flat("facets")
        facets = pa.Table.from_struct_array(values).append_column("chunk", pa.array(chunk))
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, facets.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
            writer.write_table(facets)
        vectors = vector_matrix(self._linked["vector"])[self._order]
        self._out.save(
            records=_strings(self._column("record")),
            facets=np.frombuffer(sink.getvalue(), np.uint8),
            vectors=vectors,
            doc_keys=self._column("doc_key").to_numpy(),
            ordinals=self._ordinals,
        )
        return vectors

    def terms(self) -> None:
        chunk, keys = self._flat("terms")
        term, new_keys = self._number("term_keys", keys)
        size = self.before("term_keys") + len(new_keys)
        lengths = np.bincount(chunk - self._first, minlength=len(self._order)).astype(np.int32)
        mean_length = float(self._base["mean_length"][0]) if self._base else max(float(lengths.mean()), 1.0)
        sentence_chunk, sentence_lengths = self._flat("sentence_lengths")
        counts = np.bincount(sentence_chunk - self._first, minlength=len(self._order)).astype(np.int32)
        old_sentences = self.before("sentence_terms.0") - 1 if self._base else 0
        sentence_offsets = np.concatenate([np.zeros(old_sentences, np.int64), offsets_of(sentence_lengths.to_numpy())])

        pairs = sparse.csr_array((np.ones(len(term), np.float32), (term, chunk)), shape=(size, self._size))
        frequency = np.diff(pairs.indptr)
        weights = bm25.saturate(pairs.data, lengths[pairs.indices - self._first], mean_length)
        # Positive floats order as their bits do, so one integer sort gives heaviest-first lists.
        order = (np.arange(size).repeat(frequency) << 32 | (2**31 - 1 - weights.view(np.int32))).argsort(kind="stable")
        self._out.save(
            lengths=lengths,
            mean_length=np.array([mean_length]),
            sentence_counts=counts,
            first_sentences=offsets_of(counts)[:-1] + old_sentences,
            sentence_terms=Ragged(sentence_offsets, (term,)),
            term_keys=new_keys,
            term_idf=bm25.idf(frequency[size - len(new_keys) :], self._size),
            term_chunks=Ragged(offsets_of(frequency), (pairs.indices[order].astype(np.int32), weights[order])),
        )

    def nodes(self, nodes: pa.Table) -> tuple[Array, Array, Array]:
        """Returns each (node, chunk) pair once, with its role."""
        old = self.before("node_keys")
        size = old + len(nodes)
        new_titled = nodes["titled"].to_numpy()
        titled = np.concatenate([self._base["node_titled"], new_titled]) if self._base else new_titled
        chunk, _ = self._flat("mention_nodes")
        node, sentence, role = (self._flat(f"mention_{name}")[1].to_numpy() for name in ("nodes", "sentences", "roles"))
        as_name = np.bincount(node, role <= Role.PART, size) / np.maximum(
            np.bincount(node, role <= Role.LOWER, size), 1
        )
        seen_in = np.bincount(distinct(node.astype(np.int64) << 32 | chunk) >> 32, minlength=size)
        # A word that happens to be capitalised somewhere makes no link where it is not. A title does.
        kept = (role <= Role.PART) | titled[node]
        chunk, node, sentence, role = chunk[kept], node[kept], sentence[kept], role[kept]
        self._out.save(chunk_nodes=Ragged.from_sorted(chunk, self._size, node, sentence, role))

        order = np.lexsort((role, node.astype(np.int64) << 32 | chunk))
        order = order[run_starts(node[order]) | run_starts(chunk[order])]
        ordinal = self._ordinals[chunk[order] - self._first]
        order = order[(node[order].astype(np.int64) << 8 | role[order] << 1 | (ordinal > 0)).argsort(kind="stable")]
        chunk, node, sentence, role = chunk[order], node[order], sentence[order], role[order]
        opens = (role == Role.TITLE) & (self._ordinals[chunk - self._first] == 0)

        owner, keys = trigrams([fold(name) for name in nodes["name"].to_pylist()])
        trigram, new_keys = self._number("trigram_keys", pa.array(keys))
        pairs = distinct(trigram.astype(np.int64) << 32 | (owner + old))
        self._out.save(
            node_keys=nodes["key"].to_numpy(),
            node_names=_strings(nodes["name"].combine_chunks()),
            node_types=_strings(nodes["type"].cast(pa.large_string()).combine_chunks()),
            node_titled=new_titled,
            node_titles=np.bincount(node[opens], minlength=size)[old:].astype(np.int32),
            node_certainty=as_name[old:].astype(np.float32),
            node_rarity=(1 - np.log(np.maximum(seen_in[old:], 1)) / np.log(self._size + 100)).astype(np.float32),
            node_chunks=Ragged.from_sorted(node, size, chunk, np.maximum(sentence, 1), role),
            trigram_keys=new_keys,
            trigram_nodes=Ragged.from_sorted(
                pairs >> 32, self.before("trigram_keys") + len(new_keys), pairs.astype(np.int32)
            ),
        )
        return node, chunk, role

    def edges(self, new_nodes: int) -> tuple[Array, Array]:
        chunk, texts = self._flat("edge_texts")
        heads, tails = (self._flat(name)[1].to_numpy() for name in ("heads", "tails"))
        edge = np.arange(len(heads), dtype=np.int32) + self.before("edge_chunks")
        ends = np.concatenate([heads, tails])
        order = ends.argsort(kind="stable")
        others, size = np.concatenate([tails, heads]), self.before("node_keys") + new_nodes
        self._out.save(
            edge_chunks=chunk,
            edge_heads=heads,
            edge_texts=_strings(texts),
            node_edges=Ragged.from_sorted(ends, size, others[order], np.tile(edge, 2)[order]),
        )
        return heads, tails

    def node_vectors(
        self, new_nodes: int, mentions: tuple[Array, Array, Array], heads: Array, tails: Array, vectors: Array
    ) -> None:
        """LightGCN over the mean vector of each node's chunks. It is linear, so a few dimensions go at a time."""
        node, chunk, role = mentions
        present, row = np.unique(node, return_inverse=True)
        weight = np.where(role <= Role.LEAD, _SUBJECT_WEIGHT, 1).astype(np.float32)
        weight /= np.bincount(row, weight)[row]
        means = sparse.csr_array((weight, (row, chunk - self._first)), shape=(len(present), len(vectors)))
        adjacency = normalised_adjacency(present.searchsorted(heads), present.searchsorted(tails), len(present))
        stored = self._out.matrix("node_vectors", (new_nodes, vectors.shape[1]), np.float16)
        for start in range(0, vectors.shape[1], _DIMENSIONS_AT_ONCE):
            block = slice(start, start + _DIMENSIONS_AT_ONCE)
            stored[:, block] = propagate(adjacency, means @ vectors[:, block])[len(present) - new_nodes :]

    def _column(self, name: str) -> pa.Array:
        return self._linked[name].combine_chunks().take(self._order)

    def _flat(self, name: str) -> tuple[Array, pa.Array]:
        """A list column's values, and the chunk of each."""
        column = self._column(name)
        chunks = np.arange(self._first, self._size, dtype=np.int32)
        return chunks.repeat(pc.list_value_length(column).to_numpy()), column.flatten()

    def _number(self, name: str, keys: pa.Array) -> tuple[Array, Array]:
        """Each key's number, and the sorted keys that the base lacks."""
        encoded = keys.dictionary_encode()
        seen = encoded.dictionary.to_numpy()
        old = self._base[name] if self._base else seen[:0]
        new = np.sort(seen[Keys((old,)).find(seen) < 0])
        return Keys((old, new)).find(seen).astype(np.int32)[encoded.indices.to_numpy()], new


def _strings(column: pa.Array) -> Strings:
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1]
    return Strings(bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]])
