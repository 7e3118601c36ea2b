"""The stages from files to Lance fragments. None of them looks beyond its own shard."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import Array, find, unit
from ..config import ChunkSettings, DocumentSettings
from ..documents.chunking import Chunk, Chunker, shortened, split_sentences, unsplit
from ..documents.document import Document, Section, content_key
from ..documents.readers import read_part
from ..documents.sources import Part
from ..documents.triples_file import read_triples
from ..errors import InputError
from ..graph.extraction import extract
from ..graph.triples import Link, home_of, parse_triples, with_graph
from ..models.embedder import EmbedderSpec, load_embedder
from ..store.table import CHUNKS, ChunkTable, vector_column, vector_matrix
from ..words import fold, hash_text
from .engine import load, spill

Rows = list[tuple[str, Array]]  # some rows of some spilled files

_FIELDS = ["id", "namespace", "text", "title", "source", "metadata", "sections", "triples"]
DOCUMENTS = pa.schema(
    {
        **dict.fromkeys(_FIELDS, pa.large_string()),
        "vector": pa.large_binary(),
        **dict.fromkeys(["doc_key", "id_key", "digest", "content", "size", "part", "line"], pa.int64()),
    }
)
SUMMARY = ["doc_key", "id_key", "digest", "content", "size", "source"]  # all that the driver learns of each document
EXTRACTED = CHUNKS.append(pa.field("given", pa.large_binary()))  # the user's own vector, or nothing
_SAMPLES, _SAMPLE_CHARACTERS = 16, 400


def take_rows(rows: Rows) -> pa.Table:
    return pa.concat_tables(load(path).take(positions) for path, positions in rows)


@dataclass(frozen=True)
class Read:
    scratch: Path
    triples_file: Path | None
    indexed: str  # a spilled table of the stored documents' digests, sorted

    def __call__(self, parts: list[tuple[int, Part, DocumentSettings]]) -> dict[str, Any]:
        documents, failed = [], []
        for number, part, settings in parts:
            try:
                documents += [(number, *each) for each in read_part(part, settings, self._is_indexed)]
            except InputError as error:
                failed.append((number, str(error)))
        return self.store(documents) | {"failed": failed}

    def store(self, documents: list[tuple[int, int, Document]]) -> dict[str, Any]:
        """From (part, line, document). The size of a document with nothing to index is 0."""
        rows = [
            vars(document)
            | {
                "sections": json.dumps(document.sections),
                "doc_key": hash_text(document.full_id),
                "id_key": hash_text(document.id),
                "digest": document.digest(),
                "content": content_key(document.text, document.title, document.metadata),
                "size": len(document.text.strip()),
                "part": part,
                "line": line,
            }
            for part, line, document in ((part, line, self._with_triples(each)) for part, line, each in documents)
        ]
        table = pa.Table.from_pylist(rows, DOCUMENTS)
        sampled = (each.text for _, _, each in documents[:: len(rows) // _SAMPLES + 1])
        return {
            "path": spill(self.scratch, table),
            "summary": spill(self.scratch, table.select(SUMMARY)),
            "samples": [text[max(len(text) - _SAMPLE_CHARACTERS, 0) // 2 :][:_SAMPLE_CHARACTERS] for text in sampled],
        }

    def _with_triples(self, document: Document) -> Document:
        triples = self._triples and (self._triples.get(document.full_id) or self._triples.get(document.id))
        return replace(document, triples=triples) if triples else document

    def _is_indexed(self, document: Document) -> bool:
        return bool(find(self._digests, np.array([self._with_triples(document).digest()]))[0] >= 0)

    @cached_property
    def _triples(self) -> dict[str, str]:
        return read_triples(self.triples_file) if self.triples_file else {}

    @cached_property
    def _digests(self) -> Array:
        return load(self.indexed)["digest"].to_numpy()


@dataclass(frozen=True)
class Extract:
    scratch: Path
    embedder: EmbedderSpec
    chunking: ChunkSettings
    recipe: int  # mixed into each digest

    def __call__(self, rows: Rows) -> dict[str, Any]:
        chunker, table, malformed = chunker_for(self.embedder, self.chunking), [], 0
        for row in take_rows(rows).to_pylist():
            sections = [Section(*section) for section in json.loads(row["sections"])]
            document = Document(row["id"], row["text"], row["title"], sections=sections)
            if row["vector"] and (length := len(row["vector"]) // 4) != self.embedder.dimension:
                raise InputError(
                    f"The vector of {document.id!r} has {length} numbers, and those of {self.embedder.model} have "
                    f"{self.embedder.dimension}. Set embedder.model to the model that made it."
                )
            chunks = [unsplit(document)] if row["vector"] else list(chunker(document))
            links, dropped = parse_triples(json.loads(row["triples"] or "[]"))
            malformed += dropped
            for ordinal, (chunk, own_links) in enumerate(zip(chunks, _by_chunk(links, chunks), strict=True)):
                sentences = split_sentences(chunk.text, chunk.sentences)
                found = extract(shortened(row["title"]), chunk.heading, sentences, ordinal == 0)
                if own_links:
                    found = with_graph(found.mentions, sentences, [], own_links)
                keys = {
                    "digest": row["digest"] ^ self.recipe,
                    "text_key": hash_text(embedded_text(chunk.header, chunk.text) + row["vector"].hex()),
                    "given": row["vector"],
                }
                table.append(numbered({**row, **vars(chunk), **found._asdict(), **keys, "doc_id": row["id"]}, ordinal))
        return {
            "path": spill(self.scratch, pa.Table.from_pylist(table, EXTRACTED)),
            "rows": len(table),
            "malformed": malformed,
        }


def chunker_for(spec: EmbedderSpec, chunking: ChunkSettings) -> Chunker:
    embedder = load_embedder(spec, "auto")
    return Chunker(embedder.count_tokens, embedder.passage_window(), chunking.max_characters)


def numbered(chunk: dict[str, Any], ordinal: int) -> dict[str, Any]:
    """As the table stores it: only a document's first chunk has its title and metadata."""
    return chunk | {"ordinal": ordinal} | ({"title": "", "metadata": ""} if ordinal else {})


def _by_chunk(links: list[Link], chunks: list[Chunk]) -> list[list[Link]]:
    homes: list[list[Link]] = [[] for _ in chunks]
    folded = [fold(chunk.text) for chunk in chunks] if links else []
    for link in links:
        homes[home_of(link, folded)].append(link)
    return homes


def embedded_text(header: str, text: str) -> str:
    return f"{header}\n{text}" if header else text


@dataclass(frozen=True)
class Embed:
    """Embeds only the texts that `table` does not hold already, and writes the chunks as a fragment."""

    table: ChunkTable
    embedder: EmbedderSpec
    runtime: str
    threads: int | None

    def __call__(self, rows: Rows) -> dict[str, Any]:
        chunks = take_rows(rows)
        keys, stored_rows = self._stored
        position = find(keys, chunks["text_key"].to_numpy())
        known = position >= 0
        vectors = np.empty((len(chunks), self.embedder.dimension), np.float32)
        if known.any():
            vectors[known] = vector_matrix(self.table.take(stored_rows[position[known]], ["vector"])["vector"])
        for row, given in enumerate(chunks["given"].to_pylist()):
            if given:
                vectors[row], known[row] = unit(np.frombuffer(given, np.float32)), True
        new = chunks.select(["header", "text"]).filter(~known).to_pylist()
        embedder = load_embedder(self.embedder, self.runtime)
        vectors[~known] = embedder.passages([embedded_text(**chunk) for chunk in new], self.threads)
        fragments = self.table.write(chunks.select(CHUNKS.names).append_column("vector", vector_column(vectors)))
        return {"fragments": fragments, "embedded": len(new)}

    @cached_property
    def _stored(self) -> tuple[Array, Array]:
        (keys,) = self.table.integers("text_key")
        order = keys.argsort()
        return keys[order], order
