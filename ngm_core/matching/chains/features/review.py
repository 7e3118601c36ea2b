"""What the review's scorer sees beside a chunk's relevance. Features are [chunks], which are in order of mass."""

from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array
from ngm_core.matching.chains.context import SearchContext
from ngm_core.matching.chains.features.relevance import Relevance
from ngm_core.matching.chains.features.table import Features

UNREAD = -12.0  # below any logit
NO_PARENT = -1  # which picks a value that is appended for it


class CrossEncoderLogits(NamedTuple):
    whole: Array  # [chunks]: against the question
    by_link: Array  # [chunks]: against the question and the sentence that links to the chunk; or UNREAD
    by_clause: Array  # [clauses, chunks]: the chunk's best sentence against each clause; or UNREAD


def mass_features(context: SearchContext, relevance: Relevance, mass: Array, parents: Array) -> Features:
    """What the chains made of the chunk, and of those related to it. A parent is the chunk before it in its chain, and
    a sibling is one of the same document."""
    is_likelier = np.tri(len(mass), k=-1, dtype=bool)
    is_sibling = relevance.documents[:, None] == relevance.documents
    return {
        "log mass": np.log(mass + 1e-5) / 4,
        "mass": mass,
        "rank": np.log1p(np.arange(len(mass))) / 2,
        "mass of its parent": np.append(mass, 0)[parents],
        "mass of likelier siblings": (is_sibling & is_likelier) @ mass,
        "mass of later siblings": (is_sibling & is_likelier.T) @ mass,
        "mass of likelier copies": (context.same_text(relevance.matches.vectors) & is_likelier) @ mass,
        "mass of its children": _is_child(parents) @ mass,
    }


def logit_features(logits: CrossEncoderLogits, parents: Array) -> Features:
    """A gap is to the best chunk's logit."""
    gap = logits.whole - logits.whole.max()
    return {
        "read": logits.whole / 8,
        "read: gap": gap / 8,
        "read: share": _share(logits.whole),
        "read: its parent": np.append(gap, UNREAD)[parents] / 8,
        "read: its best child": np.where(_is_child(parents), gap, UNREAD).max(axis=1) / 8,
        "read by its link: gap": (logits.by_link - logits.by_link.max()) / 8,
        "read by its link: share": _share(logits.by_link),
        "read by a clause": logits.by_clause.max(axis=0) / 8,
        "read by a clause: share": _share(logits.by_clause).max(axis=0),
    }


def _share(logits: Array) -> Array:
    """[..., chunks]: 1 for the best, and 0 for one that was not read."""
    return np.exp((logits - logits.max(axis=-1, keepdims=True)) / 2) * (logits > UNREAD)


def _is_child(parents: Array) -> Array:
    """[parents, children]"""
    return parents == np.arange(len(parents))[:, None]
