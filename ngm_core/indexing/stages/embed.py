"""Chunks to vectors, and both to a fragment of the table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ngm_core.arrays import Array, find, unit
from ngm_core.documents.chunking import embedded_text
from ngm_core.execution.spill import SpilledRows, take_rows
from ngm_core.models.embedding.embedder import EmbedderSpec, load_embedder
from ngm_core.store.table import CHUNKS, ChunkTable, vector_column, vector_matrix


@dataclass(frozen=True)
class Embed:
    """Embeds only the texts that `table` does not hold already, and writes the chunks as a fragment."""

    table: ChunkTable
    embedder: EmbedderSpec
    runtime: str
    threads: int | None

    def __call__(self, rows: SpilledRows) -> dict[str, Any]:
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
