"""The ways in which chunks state a name. A snapshot keeps them all, so that any chunks can name their nodes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

SEPARATOR = "\0"


class Spelling(NamedTuple):
    name: str
    type: str
    titled: bool  # a document is about it

    @classmethod
    def parse(cls, stored: str) -> Spelling:
        """Stored, the three are joined by SEPARATOR, with `true` or `false` for the last."""
        name, kind, titled = stored.rsplit(SEPARATOR, 2)
        return cls(name, kind, titled == "true")


def usual_spelling(counted: Iterable[tuple[str, int]]) -> Spelling:
    """The choice that `merge_names` makes for the whole corpus: a title, or else the most frequent."""
    totals = Counter[Spelling]()
    for stored, count in counted:
        totals[Spelling.parse(stored)] += count
    by_type = sorted(totals, key=lambda each: each.type, reverse=True)
    return min(by_type, key=lambda each: (not each.titled, -totals[each], each.name))
