"""The global merge of names into nodes. Names merge when their keys are equal, never by edit distance."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngm_core.arrays import run_starts
from ngm_core.graph.aliases import SHORT_FORMS, short_keys
from ngm_core.graph.roles import Role
from ngm_core.text.words import name_key

NODES = pa.schema([("key", pa.int64()), ("name", pa.large_string()), ("type", pa.string()), ("titled", pa.bool_())])


def count_names(chunks: pa.Table) -> pa.Table:
    """Each spelling in some chunks, with its count and its key, in key order."""
    mentions = pc.list_flatten(chunks["mentions"])
    name, role, kind = (pc.struct_field(mentions, field) for field in ("name", "role", "type"))
    spellings = pa.table({"name": name, "type": kind, "titled": pc.equal(role, int(Role.TITLE))})
    counted = spellings.group_by(["name", "type", "titled"]).aggregate([([], "count_all")])
    keys = np.array([name_key(name) for name in counted["name"].to_pylist()], np.int64)
    return counted.append_column("key", pa.array(keys)).sort_by("key")


def merge_names(spellings: pa.Table) -> pa.Table:
    """One row for each key, under its spelling as a title or else its most frequent one."""
    totals = spellings.group_by(["key", "name", "type", "titled"]).aggregate([("count_all", "sum")])
    ranked = totals.sort_by(
        [
            ("key", "ascending"),
            ("titled", "descending"),
            ("count_all_sum", "descending"),
            ("name", "ascending"),
            ("type", "descending"),
        ]
    )
    nodes = ranked.filter(run_starts(ranked["key"].to_numpy())).select(NODES.names).cast(NODES)
    keys = np.array(list(map(short_keys, nodes["name"].to_pylist())), np.int64).reshape(-1, len(SHORT_FORMS))
    for form, column in zip(SHORT_FORMS, keys.T, strict=True):
        nodes = nodes.append_column(form, pa.array(column))
    return nodes
