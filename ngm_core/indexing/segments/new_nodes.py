"""The nodes that a segment adds, and the ways to them from a name: spellings, short forms and trigrams."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngm_core.arrays import Array, Ragged, distinct, distinct_pairs
from ngm_core.graph.aliases import SHORT_FORMS, is_short_form, short_keys
from ngm_core.graph.spellings import SEPARATOR
from ngm_core.indexing.segments.linked import LinkedChunks, as_strings, number_keys
from ngm_core.store.segment import SegmentWriter
from ngm_core.text.words import fold, trigrams


@dataclass(frozen=True)
class NewNodes:
    """Those that the base lacks, in the order of their keys. They take the numbers from `first` on."""

    first: int
    keys: Array
    names: pa.Array
    titled: Array
    short_keys: Array  # [forms * nodes]: the key of each one's first short form, then of each one's next; or 0

    @classmethod
    def of(cls, merged: pa.Table, first: int) -> Self:
        return cls(
            first=first,
            keys=merged["key"].to_numpy(),
            names=merged["name"].combine_chunks(),
            titled=merged["titled"].to_numpy(),
            short_keys=np.concatenate([merged[form].to_numpy() for form in SHORT_FORMS]),
        )

    @property
    def total(self) -> int:
        """With the base's."""
        return self.first + len(self.keys)

    @property
    def short_key_nodes(self) -> Array:
        """The node of each of `short_keys`."""
        return np.tile(np.arange(self.first, self.total), len(SHORT_FORMS))


def write_names(linked: LinkedChunks, nodes: NewNodes, out: SegmentWriter) -> None:
    out.save(node_keys=nodes.keys, node_names=as_strings(nodes.names), node_titled=nodes.titled)
    names, spelling_nodes = _write_spellings(linked, nodes, out)
    _write_short_forms(names, spelling_nodes, nodes, out)
    _write_trigrams(linked, nodes, out)


def _write_spellings(linked: LinkedChunks, nodes: NewNodes, out: SegmentWriter) -> tuple[pa.Array, Array]:
    """What lets a view name and alias the nodes by its own chunks. A delta lists all of its own.

    Returns the name and the node of each spelling.
    """
    chunk, stated = linked.flat("spellings")  # [mentions]
    encoded = stated.dictionary_encode()
    spellings, spelling = encoded.dictionary, encoded.indices.to_numpy()  # [spellings], [mentions]
    node = np.zeros(len(spellings), np.int32)
    node[spelling] = linked.values("spelling_nodes")
    first = linked.before.spellings
    out.save(
        spellings=as_strings(spellings),
        spelling_nodes=node,
        spelling_titled=pc.ends_with(spellings, f"{SEPARATOR}true").to_numpy(zero_copy_only=False),
        spelling_counts=np.bincount(spelling, minlength=len(spellings)).astype(np.int32),
        node_spellings=Ragged.from_sorted(node, nodes.total, (first + node.argsort(kind="stable")).astype(np.int32)),
        chunk_spellings=Ragged.from_sorted(chunk, linked.total, (first + spelling).astype(np.int32)),
    )
    return pc.list_element(pc.split_pattern(spellings, SEPARATOR, max_splits=2, reverse=True), 0), node


def _write_short_forms(names: pa.Array, node: Array, nodes: NewNodes, out: SegmentWriter) -> None:
    """For the name and node of each spelling: whether it is a short form, and the short forms that it can have."""
    maybe = pc.match_substring_regex(names, r"^\p{Lu}(\p{Ll}*\p{Lu}|[. ])").to_numpy(zero_copy_only=False)
    is_short = [bool(is_short_form(name)) for name in names.filter(maybe).to_pylist()]
    out.save(short_nodes=distinct(node[maybe][is_short]))

    # Those of the nodes' usual names were worked out while merging.
    unusual = ~pc.is_in(names, nodes.names).to_numpy(zero_copy_only=False)
    others = np.array([short_keys(name) for name in names.filter(unusual).to_pylist()], np.int64)  # [names, forms]
    keys = np.concatenate([nodes.short_keys, others.ravel()])
    long_forms = np.concatenate([nodes.short_key_nodes, node[unusual].repeat(len(SHORT_FORMS))])
    out.save_lookup("long_forms", keys[keys != 0], long_forms[keys != 0])


def _write_trigrams(linked: LinkedChunks, nodes: NewNodes, out: SegmentWriter) -> None:
    owner, keys = trigrams([fold(name) for name in nodes.names.to_pylist()])
    trigram, new_keys = number_keys(pa.array(keys), linked.base.arrays.trigram_keys if linked.base else None)
    trigram, node = distinct_pairs(trigram, owner + nodes.first)
    total = linked.before.trigrams + len(new_keys)
    out.save(trigram_keys=new_keys, trigram_nodes=Ragged.from_sorted(trigram, total, node.astype(np.int32)))
