"""Fits stored chunks to another embedder's window. What lies beyond the window would never be embedded."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from ngm_core.arrays import Array
from ngm_core.config import ChunkSettings
from ngm_core.documents.chunking import PLACE_MARK, Chunk, Chunker, embedded_text
from ngm_core.documents.document import Document, Section
from ngm_core.execution.spill import spill
from ngm_core.graph.triples import Graph, home_of
from ngm_core.indexing.stages.extract import EXTRACTED, chunker_for, numbered
from ngm_core.models.embedding.embedder import EmbedderSpec
from ngm_core.store.table import CHUNKS, RETRY, ChunkTable
from ngm_core.text.sentences import split_sentences
from ngm_core.text.words import fold, hash_text

Row = dict[str, Any]


@dataclass(frozen=True)
class Recut:
    """A chunk that is too long is cut, and its graph is shared out among the pieces, so nothing is extracted again."""

    scratch: Path
    table: ChunkTable
    embedder: EmbedderSpec
    chunking: ChunkSettings
    redo_long_documents: bool  # have the next run cut them afresh, as a new index with this embedder would

    def __call__(self, rows: Array) -> dict[str, Any]:
        """`rows` are whole documents, in order."""
        chunker, recut = chunker_for(self.embedder, self.chunking), []
        for _, group in groupby(self.table.take(rows, CHUNKS.names).to_pylist(), lambda row: row["doc_key"]):
            chunks = list(group)
            pieces = [piece for chunk in chunks for piece in _fitted(chunk, chunks[0]["title"], chunker)]
            redo = {"digest": RETRY} if self.redo_long_documents and pieces[1:] else {}
            recut += [numbered(piece | redo | {"given": b""}, ordinal) for ordinal, piece in enumerate(pieces)]
        return {"path": spill(self.scratch, pa.Table.from_pylist(recut, EXTRACTED)), "rows": len(recut)}


def _fitted(row: Row, title: str, chunker: Chunker) -> list[Row]:
    if chunker.count_tokens([embedded_text(row["header"], row["text"])])[0] <= chunker.window:
        return [row]
    section, place = Section(0, row["heading"], row["page"]), row["header"].partition(PLACE_MARK)[2]
    pieces = list(chunker(Document("", row["text"], title, sections=[section], place=place)))
    folded = [fold(piece.text) for piece in pieces]
    homes = [
        home_of(Graph.Link(head=each["head"], tail=each["tail"], description=""), folded) for each in row["relations"]
    ]
    fitted = []
    for number, piece in enumerate(pieces):
        relations = [relation for relation, home in zip(row["relations"], homes, strict=True) if home == number]
        own = {
            "start": row["start"] + piece.start,
            "end": row["start"] + piece.end,
            "text_key": hash_text(embedded_text(piece.header, piece.text)),
            "mentions": _mentions_in(piece, row, relations, is_first=number == 0, folded=folded),
            "relations": relations,
        }
        fitted.append(row | vars(piece) | own)
    return fitted


def _mentions_in(piece: Chunk, row: Row, relations: list[Row], is_first: bool, folded: list[str]) -> list[Row]:
    """The header's, those that the piece holds, and the ends of its relations. The first piece also takes the names
    that an LLM gave and the text does not spell out."""
    sentences = [fold(" ".join(each.split())) for each in split_sentences(piece.text, piece.sentences)]
    ends = {name for relation in relations for name in (relation["head"], relation["tail"])}
    mentions = []
    for mention in row["mentions"]:
        name = fold(mention["name"])
        holder = next((number for number, sentence in enumerate(sentences, 1) if name in sentence), None)
        is_homeless = is_first and not any(name in text for text in folded)
        if mention["sentence"] == 0:
            mentions.append(mention)
        elif holder or is_homeless or mention["name"] in ends:
            mentions.append(mention | {"sentence": holder or 1})
    return mentions
