"""The stages from stored chunks to linked ones: merge the names, then look every name up in every sentence."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngm_core.arrays import Array, Sieve, offsets_of, run_starts
from ngm_core.execution.spill import load, spill
from ngm_core.graph.lookup import look_up
from ngm_core.graph.merge import count_names, merge_names
from ngm_core.graph.roles import IN_DOUBT, Role, Sign
from ngm_core.graph.spellings import SEPARATOR
from ngm_core.indexing.segments.linked import BaseSegment, keys_after
from ngm_core.records import BUILT_IN_FIELDS
from ngm_core.store.chunk import encode_chunk, encode_document
from ngm_core.store.columns import Appended, Column, Keys, whole
from ngm_core.store.facets import document_facets, facets
from ngm_core.store.table import ChunkTable
from ngm_core.text.sentences import split_sentences
from ngm_core.text.words import Languages, WordColumns, as_columns, name_key, words

Row = dict[str, Any]  # of the chunk table


class _Statements(NamedTuple):
    """A chunk's text. The descriptions count as further sentences."""

    sentences: list[str]  # the header first
    descriptions: list[str]  # that the extractor wrote
    describing: list[int]  # for each of its mentions, the sentence that describes it


class _Words(NamedTuple):
    """Those of all of a task's chunks, whose sentences are numbered end to end."""

    columns: WordColumns  # [words]
    sentence: Array  # [words]
    first_sentences: Array  # [chunks + 1]


@dataclass(frozen=True)
class CountNames:
    scratch: Path
    table: ChunkTable

    def __call__(self, rows: Array) -> str:
        return spill(self.scratch, count_names(self.table.take(rows, ["mentions"])))


@dataclass(frozen=True)
class MergeNames:
    """Merges one range of keys from every shard. Names that the base has already are left out."""

    scratch: Path
    counted: list[str]
    base: Path | None

    def __call__(self, bounds: tuple[int, int]) -> str:
        pieces = []
        for table in map(load, self.counted):
            start, end = table["key"].to_numpy().searchsorted(bounds, side="right")
            pieces.append(table[start:end])
        nodes = merge_names(pa.concat_tables(pieces))
        if self.base:
            nodes = nodes.filter(BaseSegment.load(self.base).arrays.node_keys.find(nodes["key"].to_numpy()) < 0)
        return spill(self.scratch, nodes)


@dataclass(frozen=True)
class LinkChunks:
    """Turns chunks into the integers that a segment is assembled from. Here a new title links old chunks."""

    scratch: Path
    table: ChunkTable
    merged: list[str]
    base: Path | None
    languages: Languages

    def __call__(self, rows: Array) -> str:
        table = self.table.take(rows)
        chunks = table.drop_columns(["vector"]).to_pylist()
        statements = [_statements(chunk) for chunk in chunks]
        text = _read_words(statements, self.languages)
        records = [encode_chunk(chunk, each.descriptions) for chunk, each in zip(chunks, statements, strict=True)]
        linked = {
            **{name: table[name] for name in ("doc_key", "id_key", "ordinal", "page", "vector", "metadata")},
            "record": pa.array(records, pa.large_binary()),
            "document": pa.array(map(encode_document, chunks), pa.large_binary()),
            "facets": pa.array(map(_facets, chunks), pa.large_list(pa.large_string())),
            **_term_columns(text),
            **self._mention_columns(chunks, statements, text, _spellings(table["mentions"])),
            **self._edge_columns(chunks),
        }
        return spill(self.scratch, pa.table(linked))

    def _mention_columns(
        self, chunks: list[Row], statements: list[_Statements], text: _Words, spellings: pa.Array
    ) -> dict[str, pa.Array]:
        """The names that the extractor stated, and every known name that occurs. Each node is listed once for a
        sentence, in its strongest role."""
        nodes, titled = self._nodes
        stated = [
            (first + number, name_key(mention["name"]), mention["role"])
            for chunk, own, first in zip(chunks, statements, text.first_sentences.tolist(), strict=False)
            for mention, number in zip(chunk["mentions"], own.describing, strict=True)
        ]
        stated_sentence, stated_key, stated_role = np.array(stated, np.int64).reshape(-1, 3).T
        stated_node = nodes.find(stated_key)
        is_heading = (stated_role == Role.LEAD) & np.isin(stated_sentence, text.first_sentences)
        stated_sign = np.where(is_heading | (stated_role == IN_DOUBT), Sign.NONE, Sign.NAME)
        stated_role = np.where(stated_role == IN_DOUBT, Role.WHOLE, stated_role)
        stated_offsets = offsets_of(np.array([len(chunk["mentions"]) for chunk in chunks], int))

        found = look_up(text.columns, text.sentence, self._find_phrases, titled.__getitem__)
        sentence = np.concatenate([stated_sentence, text.sentence[found.start]])
        node, role = np.concatenate([stated_node, found.node]), np.concatenate([stated_role, found.role])
        order = np.lexsort((role, node, sentence))
        firsts = np.flatnonzero(run_starts(sentence[order]) | run_starts(node[order]))
        sign = np.concatenate([stated_sign, np.where(found.role == Role.LOWER, Sign.LOWER, Sign.NONE)])[order]
        sign, order = np.maximum.reduceat(sign, firsts), order[firsts]
        offsets = sentence[order].searchsorted(text.first_sentences)
        in_its_chunk = sentence[order] - text.first_sentences[:-1].repeat(np.diff(offsets))
        return {
            "spellings": _lists(stated_offsets, spellings),
            "spelling_nodes": _lists(stated_offsets, stated_node.astype(np.int32)),
            "mention_nodes": _lists(offsets, node[order].astype(np.int32)),
            "mention_sentences": _lists(offsets, in_its_chunk.astype(np.int32)),
            "mention_roles": _lists(offsets, role[order].astype(np.int8)),
            "mention_signs": _lists(offsets, sign.astype(np.int8)),
        }

    def _edge_columns(self, chunks: list[Row]) -> dict[str, pa.Array]:
        relations = [relation for chunk in chunks for relation in chunk["relations"]]
        offsets = offsets_of(np.array([len(chunk["relations"]) for chunk in chunks]))

        def nodes_at(end: str) -> Array:
            keys = np.array([name_key(relation[end]) for relation in relations], np.int64)
            return self._nodes[0].find(keys).astype(np.int32)

        return {
            "heads": _lists(offsets, nodes_at("head")),
            "tails": _lists(offsets, nodes_at("tail")),
            "edge_texts": _lists(offsets, pa.array([relation["text"] for relation in relations], pa.large_string())),
        }

    def _find_phrases(self, keys: Array) -> Array:
        """Few phrases are names, and the sieve spares the others a binary search."""
        maybe, numbers = self._sieve.passing(keys), np.full(len(keys), -1)
        numbers[maybe] = self._nodes[0].find(keys[maybe])
        return numbers

    @cached_property
    def _sieve(self) -> Sieve:
        keys = np.concatenate(self._nodes[0].parts)
        return Sieve(keys, len(keys).bit_length() + 4)

    @cached_property
    def _nodes(self) -> tuple[Keys, Column]:
        """All nodes' keys, and whether each is a title."""
        new = pa.concat_tables(map(load, self.merged))
        keys, titled = new["key"].to_numpy(), new["titled"].to_numpy()
        if not self.base:
            return Keys((keys,)), titled
        base = BaseSegment.load(self.base).arrays
        return keys_after(base.node_keys, keys), Appended(whole(base.node_titled), titled)


def _statements(chunk: Row) -> _Statements:
    sentences = [chunk["header"], *split_sentences(chunk["text"], chunk["sentences"])]
    descriptions: list[str] = []
    describing = []
    for mention in chunk["mentions"]:
        if mention["description"]:
            describing.append(len(sentences) + len(descriptions))
            descriptions.append(f"{mention['name']}: {mention['description']}")
        else:
            describing.append(mention["sentence"])
    return _Statements(sentences, descriptions, describing)


def _read_words(statements: list[_Statements], languages: Languages) -> _Words:
    by_chunk = [each.sentences + each.descriptions for each in statements]
    by_sentence = [words(sentence, languages) for sentences in by_chunk for sentence in sentences]
    return _Words(
        columns=as_columns(chain.from_iterable(by_sentence)),
        sentence=np.arange(len(by_sentence)).repeat([len(each) for each in by_sentence]),
        first_sentences=offsets_of(np.array([len(each) for each in by_chunk])),
    )


def _term_columns(text: _Words) -> dict[str, pa.Array]:
    is_term = text.columns.terms != 0
    sentence = text.sentence[is_term]
    return {
        "terms": _lists(sentence.searchsorted(text.first_sentences), text.columns.terms[is_term]),
        "sentence_lengths": _lists(text.first_sentences, np.bincount(sentence, minlength=text.first_sentences[-1])),
    }


def _facets(chunk: Row) -> list[str]:
    """The chunk's own page and, for a first chunk, those of its whole document."""
    page = list(facets(chunk["page"], "page"))
    if chunk["ordinal"]:
        return page
    return page + document_facets({key: chunk[key] for key in BUILT_IN_FIELDS}, json.loads(chunk["metadata"]))


def _spellings(mentions: pa.ChunkedArray) -> pa.Array:
    flat = mentions.combine_chunks().flatten()
    titled = pc.equal(flat.field("role"), int(Role.TITLE)).cast(pa.string())
    return pc.binary_join_element_wise(flat.field("name"), flat.field("type"), titled, SEPARATOR).cast(
        pa.large_string()
    )


def _lists(offsets: Array, values: Array | pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(offsets, values)
