"""The bullets and numbers that a browser puts before a list's items."""

import re
from collections.abc import Iterator

from ngm_core.documents.markup.page.tree import Element

_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_TYPE_OF_STYLE = {
    **{"lower-alpha": "a", "lower-latin": "a", "loweralpha": "a", "lower-roman": "i", "lowerroman": "i"},
    **{"upper-alpha": "A", "upper-latin": "A", "upperalpha": "A", "upper-roman": "I", "upperroman": "I"},
    "none": "none",
}
_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50},
    **{"xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}
_LARGEST_ROMAN = 3999
_INTEGER = re.compile(r"\s*(-?\d{1,9})")


def markers(listing: Element) -> Iterator[str]:
    """One for each <li> that is its child."""
    items = [each for each in listing.elements() if each.tag == "li"]
    step = -1 if "reversed" in listing.attributes else 1
    number = _integer(listing.get("start"), len(items) if step < 0 else 1)
    for item in items:
        number = _integer(item.get("value"), number)
        yield _shown(number, _type(item) or _type(listing)) if listing.tag == "ol" else "-"
        number += step


def _integer(text: str, usual: int) -> int:
    found = _INTEGER.match(text)
    return int(found[1]) if found else usual


def _type(element: Element) -> str:
    names = [*_STYLE.findall(element.get("style").lower()), *element.classes]
    return next((_TYPE_OF_STYLE[name] for name in names if name in _TYPE_OF_STYLE), element.get("type"))


def _shown(number: int, kind: str) -> str:
    if kind == "none":
        return "-"
    text = ""
    if kind in ("a", "A") and number > 0:
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif kind in ("i", "I") and 0 < number <= _LARGEST_ROMAN:
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    else:
        text = str(number)
    return f"{text.upper() if kind.isupper() else text}."
