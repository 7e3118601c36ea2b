"""Documents to chunks, each with the names and relations that rules or the user's triples give it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from ngm_core.config import ChunkSettings
from ngm_core.documents.chunking import Chunk, Chunker, embedded_text, shortened, unsplit
from ngm_core.documents.document import Document, with_outline
from ngm_core.errors import InputError
from ngm_core.execution.spill import SpilledRows, spill, take_rows
from ngm_core.graph.extraction import extract
from ngm_core.graph.references import references_by_chunk, with_references
from ngm_core.graph.triples import Graph, home_of, parse_triples, with_graph
from ngm_core.models.embedding.embedder import EmbedderSpec, load_embedder
from ngm_core.store.table import CHUNKS
from ngm_core.text.sentences import split_sentences
from ngm_core.text.words import fold, hash_text

EXTRACTED = CHUNKS.append(pa.field("given", pa.large_binary()))  # the user's own vector, or nothing


@dataclass(frozen=True)
class Extract:
    scratch: Path
    embedder: EmbedderSpec
    chunking: ChunkSettings
    recipe: int  # mixed into each digest

    def __call__(self, rows: SpilledRows) -> dict[str, Any]:
        chunker, table, malformed = chunker_for(self.embedder, self.chunking), [], 0
        for row in take_rows(rows).to_pylist():
            plain = Document(row["id"], row["text"], row["title"], row["source"], row["metadata"], place=row["place"])
            document = with_outline(plain, row["outline"])
            if row["vector"] and (length := len(row["vector"]) // 4) != self.embedder.dimension:
                raise InputError(
                    f"The vector of {document.id!r} has {length} numbers, and those of {self.embedder.model} have "
                    f"{self.embedder.dimension}. Set embedder.model to the model that made it."
                )
            chunks = [unsplit(document)] if row["vector"] else list(chunker(document))
            links, dropped = parse_triples(json.loads(row["triples"] or "[]"))
            malformed += dropped
            references = references_by_chunk(document, chunks)
            for ordinal, (chunk, own_links) in enumerate(zip(chunks, _by_chunk(links, chunks), strict=True)):
                sentences = split_sentences(chunk.text, chunk.sentences)
                found = extract(shortened(row["title"]), chunk.section, sentences, ordinal, chunk.kinds)
                found = with_references(found, references[ordinal], ordinal)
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


def _by_chunk(links: list[Graph.Link], chunks: list[Chunk]) -> list[list[Graph.Link]]:
    homes: list[list[Graph.Link]] = [[] for _ in chunks]
    folded = [fold(chunk.text) for chunk in chunks] if links else []
    for link in links:
        homes[home_of(link, folded)].append(link)
    return homes
