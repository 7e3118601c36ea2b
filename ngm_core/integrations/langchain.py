"""A LangChain retriever."""

from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from ngm_core.api import Index
from ngm_core.integrations import metadata_of
from ngm_core.records import SearchResult


class NgmRetriever(BaseRetriever):
    """`NgmRetriever(index=Index.open("my.ngm"), k=5)`. A call may override `k`, `where` and `preset`."""

    index: Index
    k: int = 5
    where: dict[str, Any] | None = None
    preset: str = "default"

    def _get_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return _documents(self.index.search(query, **self._options(options)))

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return _documents(await self.index.asearch(query, **self._options(options)))

    def _options(self, given: dict[str, Any]) -> dict[str, Any]:
        return {name: given.get(name, getattr(self, name)) for name in ("k", "where", "preset")}


def _documents(result: SearchResult) -> list[Document]:
    return [
        Document(each.text, id=each.chunk_id, metadata={"score": each.score} | metadata_of(each, result))
        for each in result.passages
    ]
