"""A chunk as a snapshot stores it. What belongs to its whole document is stored once, with the first chunk."""

import json
from typing import Any, NamedTuple

from ngm_core.text.words import hash_text

OF_DOCUMENT = ("namespace", "doc_id", "title", "source")
OF_CHUNK = ("text", "page", "heading", "start", "end", "sentences")


class StoredChunk(NamedTuple):
    """Still as JSON, since few of a search's candidates are ever read."""

    chunk: str
    document: str
    metadata: str
    shares_its_id: bool  # with another document that the caller may see, so that it goes by its full id

    def read(self) -> dict[str, Any]:
        """All but the metadata."""
        record = json.loads(self.chunk) | json.loads(self.document)
        namespace = record.pop("namespace")
        if self.shares_its_id:
            record["doc_id"] = namespace + record["doc_id"]
        chunk_id = hash_text(f"{record['doc_id']}|{record['start']}|{record['text']}")
        return record | {"chunk_id": f"{chunk_id:016x}"}
