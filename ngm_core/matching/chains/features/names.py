"""How the question's node matches bear on each chunk."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array, distinct, hits
from ngm_core.graph.roles import Role
from ngm_core.matching.chains.context import ROLE_STRENGTH, SearchContext
from ngm_core.matching.chains.features.table import Features
from ngm_core.matching.retrieval.term_matches import TermMatches

_SHARPNESS = 8  # how fast a match loses weight behind its query node's best


class ByRole(NamedTuple):
    """Three arrays of one shape, by how a chunk holds a node."""

    title: Array
    lead: Array
    mention: Array  # in any role, also those two


@dataclass(frozen=True)
class NamesHeld:
    by_match: ByRole  # [chunks, matches]: the strength of the chunk's mention of the match's node
    by_query_node: ByRole  # [chunks, query nodes]: that, times `named`, for the best of the query node's matches
    alike: Array  # [matches]: how surely the question names the node
    named: Array  # [matches]: that, times the node's rarity
    certainty: Array  # [matches]: that the query node is meant as a name
    query_node_weight: Array  # [query nodes]: the highest `named` of each


def names_held(context: SearchContext, matches: TermMatches) -> NamesHeld:
    found, query_nodes = context.node_matches, context.question.graph.nodes
    certainty = np.array([node.certainty for node in query_nodes], np.float32)[found.query]
    alike = certainty * found.direct**2 * _behind_the_best(context, found.direct)
    named = alike * context.view.graph.rarity(found.node)
    held = _strengths(matches, found.node)
    return NamesHeld(
        by_match=ByRole(*held),
        by_query_node=ByRole(*_max_by_query_node(context, held * named)),
        alike=alike,
        named=named,
        certainty=certainty,
        query_node_weight=_max_by_query_node(context, named),
    )


def name_features(context: SearchContext, names: NamesHeld) -> Features:
    """[chunks] each. "Named" goes by the spelling alone, and "matched" by all three signals."""
    found, (title, lead, mention) = context.node_matches, names.by_match
    exactly = names.certainty * (found.direct == 1)
    uniquely = names.alike / np.maximum(context.view.graph.title_counts(found.node), 1)
    matched = found.score * _behind_the_best(context, found.score)
    all_names = names.query_node_weight.sum()

    def strongest(held: Array, worth: Array) -> Array:
        return (held * worth).max(axis=1, initial=0)

    return {
        "title named": strongest(title, names.named),
        "title named exactly": strongest(title, exactly),
        "title named uniquely": strongest(title, uniquely),
        "title matched": strongest(title, matched),
        "lead named": strongest(lead, names.named),
        "lead matched": strongest(lead, matched),
        "mention named": strongest(mention, names.named),
        "mention matched": strongest(mention, matched),
        "names mentioned": names.by_query_node.mention.sum(axis=1) / max(all_names, 0.1),
        "names in the question": np.log1p(all_names),
    }


def _strengths(matches: TermMatches, matched_nodes: Array) -> Array:
    """[3, chunks, matches], in the order of ByRole."""
    nodes = distinct(matched_nodes)
    mention, column = hits(nodes, matches.mentions.node)
    chunk, role = matches.mentions.chunk[mention], matches.mentions.role[mention]
    held = np.zeros((len(ByRole._fields), len(matches.chunks), len(nodes)), np.float32)
    held[np.minimum(role, Role.WHOLE), chunk, column] = ROLE_STRENGTH[role]
    held[Role.WHOLE] = held.max(axis=0)
    return held[:, :, nodes.searchsorted(matched_nodes)]


def _max_by_query_node(context: SearchContext, values: Array) -> Array:
    """[..., matches] to [..., query nodes]."""
    query_nodes = len(context.question.graph.nodes)
    return values.reshape(*values.shape[:-1], query_nodes, values.shape[-1] // query_nodes).max(axis=-1, initial=0)


def _behind_the_best(context: SearchContext, scores: Array) -> Array:
    """[matches]: 1 for a query node's best score, and falling fast below it."""
    return np.exp(_SHARPNESS * (scores - _max_by_query_node(context, scores)[context.node_matches.query]))
