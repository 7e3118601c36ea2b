"""The index format: the columns of the chunk table, and the arrays of a segment.

Reading a segment follows these definitions, and writing one is checked against them. To change them, raise FORMAT and
extend `indexing/upgrade.py`. Chunks, sentences, terms, nodes, edges and spellings are known by their row numbers.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ngm_core.arrays import Array, Ragged, Strings
from ngm_core.store.columns import AppendedStrings, Column, Keys, Lists, Lookup, Merged, Texts, joined_column
from ngm_core.store.segment import Segment, SegmentWriter, new_segment

if TYPE_CHECKING:
    import pyarrow

FORMAT = 2
TRAINING = "training"  # the folder of an unfinished training run
GINE_NETWORK, GINE_VECTORS = "network", "vectors"  # the one array in each of a trained GINE's folders


def table_schema() -> pyarrow.Schema:
    """Without the column `vector`, whose width is the embedder's."""
    import pyarrow as pa  # which a search does not need

    text = pa.large_string()
    mention = pa.struct(
        {
            "name": pa.string(),
            "sentence": pa.int32(),
            "role": pa.int8(),
            "type": pa.string(),
            "description": pa.string(),
        }
    )
    relation = pa.struct({"head": pa.string(), "tail": pa.string(), "text": pa.string()})
    return pa.schema(
        {
            "doc_id": text,
            "namespace": text,  # which, before doc_id, makes the full id
            "doc_key": pa.int64(),  # hash of the full id
            "id_key": pa.int64(),  # hash of doc_id
            "digest": pa.int64(),  # of the document, and of the settings that chunked and extracted it
            "content": pa.int64(),  # hash of what the document says, wherever it came from
            "ordinal": pa.int32(),
            "title": text,  # this and the metadata are empty in all but a document's first chunk
            "source": text,
            "metadata": text,
            "page": pa.int32(),
            "heading": text,
            "start": pa.int64(),
            "end": pa.int64(),
            "header": text,
            "text": text,
            "text_key": pa.int64(),  # hash of what is embedded
            "sentences": pa.list_(pa.int32()),
            "mentions": pa.list_(mention),
            "relations": pa.list_(relation),
        }
    )


@dataclass(frozen=True)
class CorpusArrays:
    """What is read across segments, as one corpus. For a list, the comment names the columns of an entry."""

    # For each chunk. They are ordered by their document's key, and then as in the document.
    records: Texts  # JSON: see chunk.py
    documents: Texts  # JSON at a document's first chunk, and empty elsewhere
    metadata: Texts  # the same
    vectors: Column  # [chunks, dimensions], of unit length
    doc_keys: Column  # hash of the document's full id
    id_keys: Column  # hash of its own id
    ordinals: Column  # 0 for a document's first chunk
    lengths: Column  # in terms
    first_sentences: Column  # a chunk's first sentence is its header
    sentence_counts: Column
    chunk_nodes: Lists  # node, sentence in the chunk, role
    chunk_spellings: Lists  # spelling
    ids: Lookup  # from the hash of an id, or of a full id, to first chunks

    # For each sentence, and for each term.
    sentence_terms: Lists  # term, in reading order
    term_keys: Keys
    term_idf: Column
    term_chunks: Lists  # chunk, BM25 weight without the IDF; heaviest first

    # For each node.
    node_keys: Keys
    node_names: Texts
    node_vectors: Column  # [nodes, dimensions], by LightGCN, in half precision
    node_rarity: Column  # IDF, scaled to [0, 1]
    node_titled: Column  # whether a document is about it
    node_titles: Column  # how many are
    node_certainty: Column  # the share of its occurrences that are written as a name; 0 for an ordinary word
    node_chunks: Lists  # chunk, describing sentence, role; strongest role first
    node_edges: Lists  # other node, edge
    node_spellings: Lists  # spelling

    # For each edge.
    edge_chunks: Column  # that states it
    edge_heads: Column
    edge_texts: Texts

    # For each way in which a chunk states a name: see graph/spellings.py.
    spellings: Texts
    spelling_nodes: Column
    spelling_titled: Column
    spelling_counts: Column

    # Ways to a node from part of its name.
    trigram_keys: Keys
    trigram_nodes: Lists  # node
    short_nodes: Column  # those with a spelling that is an acronym, or a form with initials
    long_forms: Lookup  # from the key of such a form to the nodes that it could stand for
    alias_keys: Column  # the keys of those that stand for one node
    alias_nodes: Column  # and that node

    @classmethod
    def read(cls, segments: Sequence[Segment]) -> Self:
        return cls(**{each.name: _read(each.type, each.name, segments) for each in fields(cls)})


@dataclass(frozen=True)
class SegmentArrays:
    """What is read one segment at a time."""

    vectors: Array  # as in CorpusArrays
    doc_keys: Array
    mean_length: Array  # [1]; a delta has its base's
    tombstones: Array  # the base's chunks that a delta has deleted
    facets: Strings  # the distinct (field, value) pairs, in order: see facets.py
    facet_numbers: Array  # each value as a number, or NaN
    facet_times: Array  # [facets, 2]: and as seconds, by the clock and in UTC
    facet_chunks: Ragged  # first chunk of a run, its length
    codes: Array | None  # of the vectors, in a large base: see codes.py

    @classmethod
    def read(cls, segment: Segment) -> Self:
        return cls(**{each.name: _read(each.type, each.name, [segment]) for each in fields(cls)})


@contextmanager
def new_corpus_segment(folder: Path) -> Iterator[SegmentWriter]:
    """A segment that must be given exactly the arrays above."""
    with new_segment(folder) as writer:
        yield writer
        defined = [*fields(CorpusArrays), *fields(SegmentArrays)]
        missing = {each.name for each in defined if each.type != Array | None} - writer.saved
        unknown = writer.saved - {each.name for each in defined}
        if missing or unknown:
            raise TypeError(f"The segment lacks {sorted(missing)}, and the format has no {sorted(unknown)}.")


def _read(kind: object, name: str, segments: Sequence[Segment]) -> Any:
    """A field's type says how it is stored."""
    if kind is Keys:
        return Keys(tuple(segment[name] for segment in segments))
    if kind is Lookup:
        return Lookup(tuple(segment.lookup(name) for segment in segments))
    if kind in (Lists, Ragged):
        lists = [segment.ragged(name) for segment in segments]
        return Merged(*lists) if len(lists) > 1 else lists[0]
    if kind in (Texts, Strings):
        texts = [segment.strings(name) for segment in segments]
        return AppendedStrings(*texts) if len(texts) > 1 else texts[0]
    if kind == Array | None and name not in segments[0]:
        return None
    return joined_column([segment[name] for segment in segments])
