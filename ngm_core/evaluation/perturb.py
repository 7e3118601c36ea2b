"""Questions as a hasty user might type them."""

import random

from ..graph.names import name_spans


def drop_letter(name: str, chance: random.Random) -> str:
    """Drops one letter, never the first of a word."""
    inner = [at for at in range(1, len(name)) if name[at].isalpha() and name[at - 1].isalpha()]
    if len(inner) < 3:
        return name
    at = chance.choice(inner)
    return name[:at] + name[at + 1 :]


def drop_letters(question: str, chance: random.Random) -> str:
    """Drops one letter from each name."""
    for start, end in reversed(name_spans(question)):
        question = question[:start] + drop_letter(question[start:end], chance) + question[end:]
    return question
