"""Retrievers for other frameworks. Each module needs the extra of its name."""

from typing import Any

from ngm_core.records import BUILT_IN_FIELDS, Passage, SearchResult


def metadata_of(passage: Passage, result: SearchResult) -> dict[str, Any]:
    """As in a filter, metadata cannot hide a passage's own id, source, title or page."""
    own = {name: getattr(passage, name) for name in ("doc_id", "title", "source", "page", "heading", "start", "end")}
    given = {
        f"metadata.{key}" if key in BUILT_IN_FIELDS and own[key] else key: value
        for key, value in passage.metadata.items()
    }
    return own | given | ({"notes": " ".join(result.notes)} if result.notes else {})
