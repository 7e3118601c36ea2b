"""Graph RAG for questions whose evidence is spread over several documents."""

from .api import Index
from .config import Settings, load_settings
from .coverage.dropin import select_passages
from .errors import NgmError, UnreadFilesError
from .records import Answer, BuildReport, Citation, Entity, FileReport, Passage, SearchResult, StoredDocument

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
