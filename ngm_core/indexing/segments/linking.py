"""The stages from stored chunks to linked ones: merge the names, then look every name up in every sentence."""

import json
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

from ngm_core.arrays import Array, Sieve, offsets_of
from ngm_core.documents.chunking import split_sentences
from ngm_core.execution.spill import load, spill
from ngm_core.graph.lookup import look_up
from ngm_core.graph.merge import count_names, merge_names
from ngm_core.graph.roles import Role
from ngm_core.graph.spellings import SEPARATOR
from ngm_core.records import BUILT_IN_FIELDS
from ngm_core.store.chunk import OF_CHUNK, OF_DOCUMENT
from ngm_core.store.facets import document_facets, facets
from ngm_core.store.segment import Appended, Keys, Segment
from ngm_core.store.table import ChunkTable
from ngm_core.text.words import as_columns, name_key, words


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
            nodes = nodes.filter(Keys((Segment(self.base)["node_keys"],)).find(nodes["key"].to_numpy()) < 0)
        return spill(self.scratch, nodes)


@dataclass(frozen=True)
class LinkChunks:
    """Turns chunks into the integers that a segment is assembled from. Here a new title links old chunks."""

    scratch: Path
    table: ChunkTable
    merged: list[str]
    base: Path | None

    def __call__(self, rows: Array) -> str:
        table = self.table.take(rows)
        chunks = table.drop_columns(["vector"]).to_pylist()
        nodes, titled = self._nodes
        statements = [_statements(chunk) for chunk in chunks]
        first_sentence = offsets_of(np.array([len(texts) for texts, _ in statements]))
        sentence_words = [words(text) for texts, _ in statements for text in texts]
        sentence = np.arange(len(sentence_words)).repeat([len(each) for each in sentence_words])
        columns = as_columns(chain.from_iterable(sentence_words))
        is_term = columns[1] != 0

        found = look_up(columns, sentence, self._find_phrases, titled.__getitem__)
        stated = [
            (start + number, name_key(mention["name"]), mention["role"])
            for chunk, (_, numbers), start in zip(chunks, statements, first_sentence.tolist(), strict=False)
            for mention, number in zip(chunk["mentions"], numbers, strict=True)
        ]
        stated_sentence, stated_key, stated_role = np.array(stated, np.int64).reshape(-1, 3).T
        at = np.concatenate([stated_sentence, sentence[found.start]])
        stated_node = nodes.find(stated_key)
        node = np.concatenate([stated_node, found.node])
        role = np.concatenate([stated_role, found.role])
        order = np.lexsort((role, node, at))
        at, node, role = at[order], node[order], role[order]
        strongest = (np.diff(at, prepend=-1) != 0) | (np.diff(node, prepend=-1) != 0)
        at, node, role = at[strongest], node[strongest], role[strongest]
        mention_offsets = at.searchsorted(first_sentence)

        relations = [relation for chunk in chunks for relation in chunk["relations"]]
        edge_offsets = offsets_of(np.array([len(chunk["relations"]) for chunk in chunks]))
        heads, tails = (np.array([name_key(each[end]) for each in relations], np.int64) for end in ("head", "tail"))
        stated_offsets = offsets_of(np.array([len(chunk["mentions"]) for chunk in chunks], int))
        linked = {
            "doc_key": table["doc_key"],
            "id_key": table["id_key"],
            "ordinal": table["ordinal"],
            "page": table["page"],
            "vector": table["vector"],
            "record": pa.array(map(_record, chunks), pa.large_binary()),
            "document": pa.array(map(_document, chunks), pa.large_binary()),
            "metadata": table["metadata"],
            "facets": pa.array(map(_facets, chunks), pa.large_list(pa.large_string())),
            "terms": _lists(sentence[is_term].searchsorted(first_sentence), columns[1][is_term]),
            "sentence_lengths": _lists(first_sentence, np.bincount(sentence[is_term], minlength=len(sentence_words))),
            "spellings": _lists(stated_offsets, _spellings(table["mentions"])),
            "spelling_nodes": _lists(stated_offsets, stated_node.astype(np.int32)),
            "mention_nodes": _lists(mention_offsets, node.astype(np.int32)),
            "mention_sentences": _lists(
                mention_offsets, (at - first_sentence[:-1].repeat(np.diff(mention_offsets))).astype(np.int32)
            ),
            "mention_roles": _lists(mention_offsets, role.astype(np.int8)),
            "heads": _lists(edge_offsets, nodes.find(heads).astype(np.int32)),
            "tails": _lists(edge_offsets, nodes.find(tails).astype(np.int32)),
            "edge_texts": _lists(edge_offsets, pa.array([each["text"] for each in relations], pa.large_string())),
        }
        return spill(self.scratch, pa.table(linked))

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
    def _nodes(self) -> tuple[Keys, Any]:
        new = pa.concat_tables(map(load, self.merged))
        keys, titled = new["key"].to_numpy(), new["titled"].to_numpy()
        if not self.base:
            return Keys((keys,)), titled
        base = Segment(self.base)
        return Keys((base["node_keys"], keys)), Appended(base["node_titled"], titled)


def _statements(chunk: dict[str, Any]) -> tuple[list[str], list[int]]:
    """The header, the sentences and any descriptions that the extractor wrote; and which one describes each mention."""
    texts = [chunk["header"], *split_sentences(chunk["text"], chunk["sentences"])]
    numbers = []
    for mention in chunk["mentions"]:
        numbers.append(len(texts) if mention["description"] else mention["sentence"])
        if mention["description"]:
            texts.append(f"{mention['name']}: {mention['description']}")
    return texts, numbers


def _record(chunk: dict[str, Any]) -> bytes:
    descriptions = _statements(chunk)[0][len(chunk["sentences"]) + 1 :]
    return to_json({key: chunk[key] for key in OF_CHUNK} | {"descriptions": descriptions})


def _document(chunk: dict[str, Any]) -> bytes:
    return b"" if chunk["ordinal"] else to_json({key: chunk[key] for key in OF_DOCUMENT})


def _facets(chunk: dict[str, Any]) -> list[str]:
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
