"""An index as files for other programs: the graph as GraphML; or chunks, mentions, nodes and edges as Parquet."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import regex
from pyarrow import parquet

from .arrays import Array, distinct
from .graph.aliases import is_short_form
from .graph.extraction import Role
from .store.snapshot import Snapshot
from .store.table import vector_column

_BLOCK = 20_000
_NOT_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CHUNKS = pa.schema(
    dict.fromkeys(["chunk_id", "doc_id", "title", "source", "heading", "text", "metadata"], pa.string())
    | dict.fromkeys(["page", "start", "end"], pa.int64())
)


def write_parquet(snapshot: Snapshot, folder: Path) -> None:
    """`chunk`, `node`, `head` and `tail` are numbers that join the four files."""
    folder.mkdir(parents=True, exist_ok=True)
    mentions = _mentions(snapshot)
    nodes = _nodes(snapshot, mentions)
    for name, table in {"mentions": mentions, "nodes": nodes, "edges": _edges(snapshot, nodes)}.items():
        parquet.write_table(table, folder / f"{name}.parquet")
    blocks = _chunks(snapshot)
    with parquet.ParquetWriter(folder / "chunks.parquet", (first := next(blocks)).schema) as writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(block)


def write_graphml(snapshot: Snapshot, path: Path) -> None:
    import networkx

    nodes = _nodes(snapshot, _mentions(snapshot))
    documents = {
        each["chunk"]: each["doc_id"]
        for block in _chunks(snapshot)
        for each in block.select(["chunk", "doc_id"]).to_pylist()
    }
    graph = networkx.MultiDiGraph()
    for row in nodes.to_pylist():
        graph.add_node(row["node"], label=_NOT_XML.sub("", row["name"]), type=_NOT_XML.sub("", row["type"]))
    for number, row in enumerate(_edges(snapshot, nodes).to_pylist()):
        label, doc_id = (_NOT_XML.sub("", text) for text in (row["text"], documents.get(row["chunk"], "")))
        graph.add_edge(row["head"], row["tail"], number, label=label, kind=row["kind"], doc_id=doc_id)
    networkx.write_graphml(graph, path)


def _chunks(snapshot: Snapshot) -> Iterator[pa.Table]:
    chunks = snapshot.view().chunks
    for block in np.array_split(chunks, len(chunks) // _BLOCK + 1):
        records = map(json.loads, snapshot.records.take(block))
        table = pa.Table.from_pylist([each | {"metadata": json.dumps(each["metadata"])} for each in records], _CHUNKS)
        yield table.append_column("chunk", pa.array(block)).append_column(
            "vector", vector_column(snapshot.vectors[block])
        )


def _mentions(snapshot: Snapshot) -> pa.Table:
    chunks = snapshot.view().chunks
    owner, node, _, role = snapshot.chunk_nodes.gather(chunks)
    roles = pa.DictionaryArray.from_arrays(role, [each.name.lower() for each in Role])
    table = pa.table({"chunk": chunks[owner], "node": node, "role": roles})
    return table.filter(role != Role.ALIAS)


def _nodes(snapshot: Snapshot, mentions: pa.Table) -> pa.Table:
    nodes = distinct(mentions["node"].to_numpy())
    names, types = (pa.array(each.take(nodes), pa.string()) for each in (snapshot.node_names, snapshot.node_types))
    return pa.table({"node": nodes, "name": names, "type": types})


def _edges(snapshot: Snapshot, listed: pa.Table) -> pa.Table:
    """Relations, each with the chunk that states it; then aliases, from the short form to the name."""
    nodes = listed["node"].to_numpy()
    owner, tail, edge = snapshot.node_edges.gather(nodes)
    chunk = snapshot.edge_chunks[edge]
    kept = (snapshot.edge_heads[edge] == nodes[owner]) & (True if snapshot.live is None else snapshot.live[chunk])
    short = nodes[[bool(is_short_form(name)) for name in listed["name"].to_pylist()]]
    alias = snapshot.aliases.find(np.concatenate([segment["node_keys"] for segment in snapshot.segments])[short])
    short, full = short[alias >= 0], snapshot.alias_nodes[alias[alias >= 0]]
    short, full = short[np.isin(full, nodes)], full[np.isin(full, nodes)]

    def rows(kind: str, head: Array, tail: Array, texts: list[str], chunks: object) -> pa.Table:
        strings = {"text": pa.array(texts, pa.string()), "kind": pa.repeat(kind, len(head))}
        return pa.table({"head": head, "tail": tail, **strings, "chunk": pa.array(chunks, pa.int32())})

    relations = rows("relation", nodes[owner[kept]], tail[kept], snapshot.edge_texts.take(edge[kept]), chunk[kept])
    return pa.concat_tables([relations, rows("alias", short, full, ["is short for"] * len(short), [None] * len(short))])
