"""Finding every known name in running text, for chunks and for questions alike."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array, offsets_of
from ngm_core.graph.names import MAX_NAME_WORDS
from ngm_core.graph.roles import Role
from ngm_core.text.words import WordColumns, phrase_keys


class Found(NamedTuple):
    """One entry for each occurrence, ordered by first word and then longest first."""

    start: Array
    end: Array
    node: Array
    role: Array


def look_up(
    columns: WordColumns,
    sentence: Array,
    find_nodes: Callable[[Array], Array],
    titled: Callable[[Array], Array],
) -> Found:
    """`columns` and `sentence` describe each word. `find_nodes` maps name keys to nodes, or to -1."""
    keys, terms, capitals = columns
    nodes = find_nodes(phrase_keys(keys, MAX_NAME_WORDS).ravel()).reshape(MAX_NAME_WORDS, len(keys))
    start, shortness = (nodes[::-1].T >= 0).nonzero()
    end = start + MAX_NAME_WORDS - shortness
    whole = (end <= len(keys)) & (sentence[start] == sentence.take(end - 1, mode="clip"))
    start, end = start[whole], end[whole]

    content, capital = offsets_of(terms != 0), offsets_of(capitals)
    inner_capital = capital[end] > capital[start + 1]
    opens = (start == 0) | (sentence[start - 1] != sentence[start])
    # "The Who" and "It" are names only where a capital that grammar does not demand says so.
    meant = (content[end] > content[start]) | inner_capital | (capitals[start] & ~opens)
    start, end = start[meant], end[meant]

    node = nodes[end - start - 1, start]
    cased = capital[end] > capital[start]
    role = np.full(len(start), Role.WHOLE, np.int8)
    role[_inside(end, cased)] = Role.PART
    role[~cased] = Role.LOWER
    role[_inside(end, titled(node) & (cased | (end - start > 1)))] = Role.SHADOWED
    return Found(start, end, node, role)


def _inside(end: Array, counts: Array) -> Array:
    """Which occurrences lie within an earlier one that `counts`."""
    reach = np.maximum.accumulate(np.where(counts, end, 0))
    return np.concatenate([[0], reach])[:-1] >= end
