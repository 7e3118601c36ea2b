"""Retrievers for other frameworks. Each module needs the extra of its name."""

from typing import Any

from ..records import Passage


def metadata_of(passage: Passage) -> dict[str, Any]:
    own = {name: getattr(passage, name) for name in ("doc_id", "title", "source", "page", "heading", "start", "end")}
    return own | passage.metadata
