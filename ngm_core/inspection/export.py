"""An index as files for other programs: the graph as GraphML; or chunks, mentions, nodes and edges as Parquet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import regex
from pyarrow import parquet

from ngm_core.arrays import Array, distinct
from ngm_core.graph.roles import Role
from ngm_core.store.chunk import StoredChunk
from ngm_core.store.table import vector_column
from ngm_core.store.view import View

_BLOCK = 20_000
_NOT_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CHUNKS = pa.schema(
    dict.fromkeys(["chunk_id", "doc_id", "title", "source", "heading", "text", "metadata"], pa.string())
    | dict.fromkeys(["page", "start", "end"], pa.int64())
)


def write_parquet(view: View, folder: Path) -> None:
    """`chunk`, `node`, `head` and `tail` are numbers that join the four files."""
    folder.mkdir(parents=True, exist_ok=True)
    mentions = _mentions(view)
    nodes = _nodes(view, mentions)
    for name, table in {"mentions": mentions, "nodes": nodes, "edges": _edges(view, nodes)}.items():
        parquet.write_table(table, folder / f"{name}.parquet")
    blocks = _chunks(view)
    with parquet.ParquetWriter(folder / "chunks.parquet", (first := next(blocks)).schema) as writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(block)


def write_graphml(view: View, path: Path) -> None:
    import networkx

    nodes = _nodes(view, _mentions(view))
    documents = {
        each["chunk"]: each["doc_id"]
        for block in _chunks(view)
        for each in block.select(["chunk", "doc_id"]).to_pylist()
    }
    graph = networkx.MultiDiGraph()
    for row in nodes.to_pylist():
        graph.add_node(row["node"], label=_NOT_XML.sub("", row["name"]), type=_NOT_XML.sub("", row["type"]))
    for number, row in enumerate(_edges(view, nodes).to_pylist()):
        label, doc_id = (_NOT_XML.sub("", text) for text in (row["text"], documents.get(row["chunk"], "")))
        graph.add_edge(row["head"], row["tail"], number, label=label, kind=row["kind"], doc_id=doc_id)
    networkx.write_graphml(graph, path)


def _chunks(view: View) -> Iterator[pa.Table]:
    chunks = view.chunks
    for block in np.array_split(chunks, len(chunks) // _BLOCK + 1):
        table = pa.Table.from_pylist(list(map(_row, view.read(block))), _CHUNKS)
        yield table.append_column("chunk", pa.array(block)).append_column("vector", vector_column(view.vectors(block)))


def _row(chunk: StoredChunk) -> dict[str, Any]:
    return vars(chunk) | {"chunk_id": chunk.chunk_id, "metadata": chunk.metadata_json}


def _mentions(view: View) -> pa.Table:
    chunks = view.chunks
    owner, node, _, role = view.graph.mentions(chunks)
    roles = pa.DictionaryArray.from_arrays(role, [each.name.lower() for each in Role])
    table = pa.table({"chunk": chunks[owner], "node": node, "role": roles})
    return table.filter(role != Role.ALIAS)


def _nodes(view: View, mentions: pa.Table) -> pa.Table:
    nodes = distinct(mentions["node"].to_numpy())
    spellings = view.graph.spellings(nodes)
    names = pa.array([each.name for each in spellings], pa.string())
    types = pa.array([each.type for each in spellings], pa.string())
    return pa.table({"node": nodes, "name": names, "type": types})


def _edges(view: View, listed: pa.Table) -> pa.Table:
    """Relations, each with the chunk that states it; then aliases, from the short form to the name."""
    graph, nodes = view.graph, listed["node"].to_numpy()
    owner, tail, edge = graph.edges(nodes)
    chunk, kept = graph.edge_chunks(edge), graph.edge_heads(edge) == nodes[owner]
    short, full = graph.aliases()

    def rows(kind: str, head: Array, tail: Array, texts: list[str], chunks: object) -> pa.Table:
        strings = {"text": pa.array(texts, pa.string()), "kind": pa.repeat(kind, len(head))}
        ends = {"head": pa.array(head, pa.int32()), "tail": pa.array(tail, pa.int32())}
        return pa.table({**ends, **strings, "chunk": pa.array(chunks, pa.int32())})

    relations = rows("relation", nodes[owner[kept]], tail[kept], graph.edge_texts(edge[kept]), chunk[kept])
    return pa.concat_tables([relations, rows("alias", short, full, ["is short for"] * len(short), [None] * len(short))])
