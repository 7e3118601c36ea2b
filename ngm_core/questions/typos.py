"""Questions with slips of the keyboard."""

import random
from collections.abc import Callable
from string import ascii_lowercase

from ngm_core.graph.names import name_spans


def drop_letter(name: str, rng: random.Random) -> str:
    """Drops one letter, never the first of a word."""
    inner = [at for at in range(1, len(name)) if name[at].isalpha() and name[at - 1].isalpha()]
    if len(inner) < 3:
        return name
    at = rng.choice(inner)
    return name[:at] + name[at + 1 :]


def mistype(name: str, rng: random.Random) -> str:
    """Swaps two letters, doubles one or types a wrong one. Nothing is fitted on these."""
    inner = [at for at in range(1, len(name) - 1) if name[at - 1 : at + 2].isalpha() and name[at] != name[at + 1]]
    if not inner:
        return name
    at = rng.choice(inner)
    wrong = rng.choice(ascii_lowercase.replace(name[at].lower(), ""))
    typed = rng.choice([name[at + 1] + name[at], name[at] * 2 + name[at + 1], wrong + name[at + 1]])
    return name[:at] + typed + name[at + 2 :]


def misspell(question: str, rng: random.Random, slip: Callable[[str, random.Random], str] = drop_letter) -> str:
    """Makes one slip in each name."""
    for start, end in reversed(name_spans(question)):
        question = question[:start] + slip(question[start:end], rng) + question[end:]
    return question
