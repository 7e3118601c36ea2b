"""The LLM's validated replies, which are paid for. Each is filed under its document's id, and goes with its text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ngm_core.arrays import Array
from ngm_core.execution.paths import write_whole
from ngm_core.graph.triples import Graph
from ngm_core.store.table import ChunkTable
from ngm_core.text.words import hash_text


@dataclass(frozen=True)
class ReplyCache:
    root: Path  # of the index

    @property
    def folder(self) -> Path:
        return self.root / "llm-replies"

    def path(self, chunk: dict[str, Any], request: str) -> Path:
        return self.folder / f"{chunk['id_key']:x}" / f"{chunk['text_key']:x}-{hash_text(request):x}.json"

    def save(self, path: Path, graph: Graph) -> None:
        write_whole(path, json.dumps(graph.model_dump()).encode())

    def copy(self, old_id_key: int, new_id_key: int) -> None:
        """For a document whose file has moved."""
        for reply in (self.folder / f"{old_id_key:x}").glob("*.json"):
            write_whole(self.folder / f"{new_id_key:x}" / reply.name, reply.read_bytes())

    def outdated(self, changed_id_keys: Array, table: ChunkTable) -> Iterator[Path]:
        """The replies of those documents for text that `table` does not hold. Other documents' stay, also where they
        are not in the table: a run that was stopped has paid for them."""
        id_keys, text_keys = table.integers("id_key", "text_key")
        theirs = np.isin(id_keys, changed_id_keys)
        kept: dict[int, set[str]] = {}
        for id_key, text_key in zip(id_keys[theirs].tolist(), text_keys[theirs].tolist(), strict=True):
            kept.setdefault(id_key, set()).add(f"{text_key:x}")
        for id_key in np.unique(changed_id_keys).tolist():
            folder = self.folder / f"{id_key:x}"
            if id_key in kept:
                yield from (reply for reply in folder.glob("*") if reply.name.partition("-")[0] not in kept[id_key])
            else:
                yield folder
