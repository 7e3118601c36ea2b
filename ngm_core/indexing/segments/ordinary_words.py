"""Nodes that are only ordinary words. One "Note" in mid-sentence must not link every chunk that has the word.

Such a node keeps the mentions that are surely meant as a name or a term, and the edges between those.
"""

import numpy as np
import pyarrow.compute as pc

from ngm_core.arrays import Array, distinct_pairs, find, pack_pairs
from ngm_core.graph.roles import Role, Sign
from ngm_core.indexing.segments.linked import LinkedChunks
from ngm_core.indexing.segments.new_nodes import NewNodes
from ngm_core.store.columns import whole

_RARE_IN, _RARE_SHARE = 5, 0.002  # of the chunks: a word that is in no more links them, however it is written
_EVERYWHERE_IN, _EVERYWHERE_SHARE = 40, 0.015
_LOWER_CASE_PER_NAME, _PARTS_PER_NAME = 1.5, 10


class OrdinaryWords:
    def __init__(self, linked: LinkedChunks, nodes: NewNodes) -> None:
        chunk, column = linked.flat("mention_nodes")
        node, sign = column.to_numpy(), linked.values("mention_signs")
        chunks = np.bincount(distinct_pairs(node, chunk)[0], minlength=nodes.total)
        as_a_name, in_lower_case = (np.bincount(node, sign == each, nodes.total) for each in (Sign.NAME, Sign.LOWER))
        is_common = chunks > max(_RARE_IN, _RARE_SHARE * linked.total)
        as_a_part = np.bincount(node, linked.values("mention_roles") == Role.PART, nodes.total)
        is_everywhere = chunks > max(_EVERYWHERE_IN, _EVERYWHERE_SHARE * linked.total)
        is_one_word = pc.utf8_is_alpha(nodes.names).to_numpy(zero_copy_only=False)
        # [all nodes]. The base has marked its own by a certainty of 0.
        self.nodes = is_common & (in_lower_case > _LOWER_CASE_PER_NAME * as_a_name)
        self.nodes |= is_everywhere & (as_a_part > _PARTS_PER_NAME * as_a_name)  # "United", "Street"
        self.nodes[nodes.first :] &= is_one_word
        if linked.base:
            self.nodes[: nodes.first] = whole(linked.base.arrays.node_certainty) == 0
        self.kept_mentions = ~self.nodes[node] | (sign == Sign.NAME)
        named = self.nodes[node] & (sign == Sign.NAME)
        self._named_in = np.sort(pack_pairs(node[named], chunk[named]))

    def keeps(self, node: Array, chunk: Array) -> Array:
        """Whether each chunk still mentions its node."""
        kept = ~self.nodes[node]
        kept[~kept] = find(self._named_in, pack_pairs(node[~kept], chunk[~kept])) >= 0
        return kept
