"""Graph RAG for questions whose evidence is spread over several documents."""

from .api import Index
from .config import Settings, load_settings
from .coverage.dropin import select_passages
from .errors import NgmError, UnreadFilesError
from .records import Answer, BuildReport, Citation, Passage, SearchResult

__all__ = [
    "Answer",
    "BuildReport",
    "Citation",
    "Index",
    "NgmError",
    "Passage",
    "SearchResult",
    "Settings",
    "UnreadFilesError",
    "load_settings",
    "select_passages",
]
