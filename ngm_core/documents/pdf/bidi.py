"""Arabic and Hebrew: from the order in which a line's characters stand to the order in which they are read."""

import re
import unicodedata

_LETTERS = r"\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LEFTWARD = re.compile(rf"[{_LETTERS}]")
_LEFTWARD_RUN = re.compile(rf"[{_LETTERS}](?:[^A-Za-z]*[{_LETTERS}])?")
_RIGHTWARD = re.compile(rf"[^\W\d_{_LETTERS}]")
_NUMBER = r"[$€£]?\d+(?:[.,:/\-\u066b\u066c]\d+)*%?"
_RIGHTWARD_RUN = re.compile(rf"\d*{_RIGHTWARD.pattern}(?:[^{_LETTERS}]*[^\W_{_LETTERS}])?|{_NUMBER}")
_SHAPED = re.compile(r"[\ufb1d-\ufdff\ufe70-\ufefc]+")
_OPENING = re.compile(r"(?<!\S)[)\]](?=\w)")
_CLOSING = re.compile(r"(?<=\S)[(\[](?!\w)")
_MIRRORED = str.maketrans("()[]", ")(][")


def is_leftward(text: str) -> bool:
    """Whether it is mostly read from right to left."""
    return not text.isascii() and len(_LEFTWARD.findall(text)) > len(_RIGHTWARD.findall(text))


def reordered(text: str) -> str:
    """Either order from the other."""
    if text.isascii() or not _LEFTWARD.search(text):
        return text
    text = _reversed(text) if is_leftward(text) else _LEFTWARD_RUN.sub(lambda run: _reversed(run[0]), text)
    text = _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)
    # Some programs store the bracket that is meant and others the one that is shown, so its place decides.
    for bracket in (_OPENING, _CLOSING):
        text = bracket.sub(lambda found: found[0].translate(_MIRRORED), text)
    return text


def _reversed(text: str) -> str:
    """Numbers and Latin words keep their own direction."""
    return _RIGHTWARD_RUN.sub(lambda run: run[0][::-1], text)[::-1]
