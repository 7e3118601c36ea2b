"""The stages from files to Lance fragments. None of them looks beyond its own shard."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import Array, find
from ..config import ChunkSettings
from ..documents.chunking import Chunk, Chunker, split_sentences
from ..documents.document import Document, Section
from ..documents.readers import READERS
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

DOCUMENTS = pa.schema(
    {
        **dict.fromkeys(["id", "text", "title", "source", "metadata", "sections", "triples"], pa.large_string()),
        **dict.fromkeys(["doc_key", "digest", "size", "part", "line"], pa.int64()),
    }
)


def document_table(documents: Iterable[tuple[int, int, Document]], triples: dict[str, str]) -> pa.Table:
    """From (part, line, document). The size of a document with nothing to index is 0."""
    documents = (
        (part, line, replace(each, triples=triples[each.id]) if each.id in triples else each)
        for part, line, each in documents
    )
    rows = [
        vars(document)
        | {
            "sections": json.dumps(document.sections),
            "doc_key": hash_text(document.id),
            "digest": document.digest(),
            "size": len(document.text.strip()),
            "part": part,
            "line": line,
        }
        for part, line, document in documents
    ]
    return pa.Table.from_pylist(rows, DOCUMENTS)


def take_rows(rows: Rows) -> pa.Table:
    return pa.concat_tables(load(path).take(positions) for path, positions in rows)


@dataclass(frozen=True)
class Read:
    scratch: Path
    triples_file: Path | None

    @cached_property
    def triples(self) -> dict[str, str]:
        return read_triples(self.triples_file) if self.triples_file else {}

    def __call__(self, parts: list[tuple[int, Part]]) -> dict[str, Any]:
        documents, failed = [], []
        for number, part in parts:
            try:
                documents += [(number, line, document) for line, document in READERS[part.path.suffix.lower()](part)]
            except InputError as error:
                failed.append((number, str(error)))
            except OSError as error:
                failed.append((number, f"{part.path}: {error.strerror}. Check the file and its permissions."))
        return {"path": spill(self.scratch, document_table(documents, self.triples)), "failed": failed}


@dataclass(frozen=True)
class Extract:
    scratch: Path
    embedder: EmbedderSpec
    chunking: ChunkSettings
    recipe: int  # mixed into each digest

    def __call__(self, rows: Rows) -> dict[str, Any]:
        embedder = load_embedder(self.embedder, "auto")
        chunker = Chunker(embedder.count_tokens, embedder.passage_window(), self.chunking.max_characters)
        table, malformed = [], 0
        for row in take_rows(rows).to_pylist():
            sections = [Section(*section) for section in json.loads(row["sections"])]
            chunks = list(chunker(Document(row["id"], row["text"], row["title"], sections=sections)))
            links, dropped = parse_triples(json.loads(row["triples"] or "[]"))
            malformed += dropped
            for ordinal, (chunk, own_links) in enumerate(zip(chunks, _by_chunk(links, chunks), strict=True)):
                sentences = split_sentences(chunk.text, chunk.sentences)
                found = extract(row["title"], chunk.heading, sentences, ordinal == 0)
                if own_links:
                    found = with_graph(found.mentions, sentences, [], own_links)
                keys = {
                    "digest": row["digest"] ^ self.recipe,
                    "text_key": hash_text(embedded_text(chunk.header, chunk.text)),
                }
                table.append({**row, **vars(chunk), **found._asdict(), **keys, "doc_id": row["id"], "ordinal": ordinal})
        return {
            "path": spill(self.scratch, pa.Table.from_pylist(table, CHUNKS)),
            "rows": len(table),
            "malformed": malformed,
        }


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
        new = chunks.select(["header", "text"]).filter(~known).to_pylist()
        embedder = load_embedder(self.embedder, self.runtime)
        vectors[~known] = embedder.passages([embedded_text(**chunk) for chunk in new], self.threads)
        return {
            "fragments": self.table.write(chunks.append_column("vector", vector_column(vectors))),
            "embedded": len(new),
        }

    @cached_property
    def _stored(self) -> tuple[Array, Array]:
        (keys,) = self.table.integers("text_key")
        order = keys.argsort()
        return keys[order], order
