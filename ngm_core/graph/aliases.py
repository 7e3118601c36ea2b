"""Short forms of names: "IBM", "J. T. Doe", "HRLinks". An alias is a link between two nodes, which stay apart. It is
derived afresh with the graph, so it goes when the documents behind it go."""

import numpy as np
import regex

from ngm_core.arrays import Array, run_starts
from ngm_core.graph.roles import Role
from ngm_core.text.words import name_key

_CAPITALISED = regex.compile(r"\p{Lu}[\p{L}'’]*")
_JOINED = r"\p{Lu}(?:\p{Lu}+|\p{Ll}+)\p{Lu}\p{Ll}\p{L}*|\p{Lu}\p{Ll}+\p{Lu}{2,}"
is_short_form = regex.compile(
    rf"\p{{Lu}}{{2,6}}|(?:\p{{Lu}}(?:\. ?| )){{1,4}}\p{{Lu}}\p{{Ll}}[\p{{L}}'’]*|{_JOINED}"
).fullmatch
SHORT_FORMS = ("acronym", "initials", "joined")
_MOST_JOINED = 3


def short_keys(name: str) -> tuple[int, int, int]:
    """The keys of a name's SHORT_FORMS, or zeros."""
    parts = _CAPITALISED.findall(name) if " " in name else []
    if not 2 <= len(parts) <= 6 or is_short_form(name):
        return 0, 0, 0
    letters = [part[0] for part in parts]
    joined = name_key("".join(parts)) if len(parts) <= _MOST_JOINED and parts == name.split() else 0
    return name_key("".join(letters)), name_key(" ".join([*letters[:-1], parts[-1]])), joined


def choose_aliases(keys: Array, nodes: Array, beside: Array) -> tuple[Array, Array]:
    """Sorted short keys, and the one name that each stands for. Where several names share a short form, it goes to
    the only one that stands `beside` it somewhere, or to none."""
    order = np.lexsort((~beside, keys))
    keys, nodes, beside = keys[order], nodes[order], beside[order]
    first = run_starts(keys)
    has_rival = np.append(~first[1:] & (beside[1:] == beside[:-1]), False)[: len(keys)]
    chosen = first & ~has_rival & (keys != 0)
    return keys[chosen], nodes[chosen]


def with_long_forms(nodes: Array, roles: Array, stands_for: Array) -> tuple[Array, Array, Array]:
    """Some mentions, with each of a short form followed by one of the node that it `stands_for` (-1 for none).
    Returns each one's position among those given, its node, and its role."""
    short = np.flatnonzero((roles <= Role.WHOLE) & (stands_for >= 0))
    at = np.concatenate([np.arange(len(nodes)), short])
    nodes = np.concatenate([nodes, stands_for[short]])
    roles = np.concatenate([roles, np.full(len(short), Role.ALIAS, np.int8)])
    order = at.argsort(kind="stable")
    return at[order], nodes[order], roles[order]
