"""A LlamaIndex retriever."""

from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode

from ngm_core.api import Index
from ngm_core.integrations import metadata_of
from ngm_core.records import Passage, SearchResult


class NgmRetriever(BaseRetriever):
    """`NgmRetriever(Index.open("my.ngm"), k=5)`"""

    def __init__(
        self, index: Index, k: int = 5, where: dict[str, Any] | None = None, preset: str = "default", **base: Any
    ) -> None:
        super().__init__(**base)
        self._index, self._options = index, (k, where, preset)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return _nodes(self._index.search(query_bundle.query_str, *self._options))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return _nodes(await self._index.asearch(query_bundle.query_str, *self._options))


def _nodes(result: SearchResult) -> list[NodeWithScore]:
    return [_node(passage, result) for passage in result.passages]


def _node(passage: Passage, result: SearchResult) -> NodeWithScore:
    node = TextNode(
        id_=passage.chunk_id,
        text=passage.text,
        metadata=metadata_of(passage, result),
        excluded_llm_metadata_keys=["doc_id", "start", "end"],
        start_char_idx=passage.start,
        end_char_idx=passage.end,
        relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=passage.doc_id)},
    )
    return NodeWithScore(node=node, score=passage.score)
