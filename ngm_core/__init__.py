"""Graph RAG for questions whose evidence is spread over several documents."""

import logging

from ngm_core.api import Index
from ngm_core.config import Settings, load_settings
from ngm_core.coverage.dropin import select_passages
from ngm_core.errors import NgmError, UnreadFilesError
from ngm_core.records import Answer, BuildReport, Citation, Entity, FileReport, Passage, SearchResult, StoredDocument

logging.getLogger(__name__).addHandler(logging.NullHandler())  # quiet, until the host sets up logging

__all__ = [
    "Answer",
    "BuildReport",
    "Citation",
    "Entity",
    "FileReport",
    "Index",
    "NgmError",
    "Passage",
    "SearchResult",
    "Settings",
    "StoredDocument",
    "UnreadFilesError",
    "load_settings",
    "select_passages",
]
