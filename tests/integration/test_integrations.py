import asyncio

import mcp
from langchain_core.runnables import RunnableLambda
from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import RetrieverQueryEngine

from ngm_core.integrations import langchain, llamaindex
from tests.support.contents import ids
from tests.support.corpora import TWO_HOPS
from tests.support.processes import NGM


def test_langchain(bridges):
    retriever = langchain.NgmRetriever(index=bridges, k=2)
    chain = retriever | RunnableLambda(lambda found: [each.metadata["doc_id"] for each in found])
    assert chain.invoke(TWO_HOPS) == asyncio.run(chain.ainvoke(TWO_HOPS)) == ["clifton", "brunel"]
    assert [each.metadata["year"] for each in retriever.invoke(TWO_HOPS, k=1, where={"year": 1806})] == [1806]


def test_llamaindex(bridges):
    retriever = llamaindex.NgmRetriever(bridges, k=2)
    assert [each.node.ref_doc_id for each in asyncio.run(retriever.aretrieve(TWO_HOPS))] == ["clifton", "brunel"]
    assert "Portsmouth" in str(RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).query(TWO_HOPS))


def test_mcp_over_stdio(bridges):
    async def session():
        async with mcp.Client(
            mcp.StdioServerParameters(command=str(NGM), args=["mcp", "--index", str(bridges.path)])
        ) as client:
            assert {each.name for each in (await client.list_tools()).tools} == {
                "search",
                "ask",
                "read_document",
                "neighbours",
            }
            found = (await client.call_tool("search", {"query": TWO_HOPS, "k": 2})).structured_content["passages"]
            assert [each["doc_id"] for each in found] == ["clifton", "brunel"]
            assert (
                "Portsmouth"
                in (await client.call_tool("read_document", {"doc_id": "brunel"})).structured_content["text"]
            )
            entity = (await client.call_tool("neighbours", {"entity": "isambard brunel"})).structured_content
            assert "Portsmouth" in [each["name"] for each in entity["neighbours"]]
            missing = await client.call_tool("read_document", {"doc_id": "nothing"})
            assert missing.is_error and "No document has the id" in missing.content[0].text

    asyncio.run(session())


def test_async_calls_batches_and_reprs(bridges):
    result = asyncio.run(bridges.asearch(TWO_HOPS, 2))
    assert repr(result).splitlines()[1].startswith("  Passage(doc_id='clifton', title='Clifton Suspension Bridge'")
    questions = [TWO_HOPS, "Who built the Garabit viaduct?"]
    for copies in (1, 70):  # here, and in worker processes
        assert (
            list(map(ids, bridges.search_many(questions * copies)))
            == [ids(bridges.search(q)) for q in questions] * copies
        )
