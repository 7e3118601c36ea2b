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


def is_leftward(text: str) -> bool:
    """Whether it is mostly read from right to left."""
    return not text.isascii() and len(_LEFTWARD.findall(text)) > len(_RIGHTWARD.findall(text))


def reordered(text: str) -> str:
    """Either order from the other."""
    if text.isascii() or not _LEFTWARD.search(text):
        return text
    if not is_leftward(text):
        return _unshaped(_LEFTWARD_RUN.sub(lambda run: _reversed(run[0]), text))
    text = _unshaped(_reversed(text))
    # Some programs store the bracket that is meant and others the one that is shown, so its place decides.
    for pair in ("()", "[]"):
        text = _with_brackets_paired(text, *pair)
    return text


def _with_brackets_paired(text: str, opening: str, closing: str) -> str:
    parts = re.split(f"[{re.escape(opening + closing)}]", text)
    is_open = len(parts) % 2 == 0 and bool(parts[0][-1:].strip())  # since the line before
    paired = parts[0]
    for part in parts[1:]:
        paired += (closing if is_open else opening) + part
        is_open = not is_open
    return paired


def _unshaped(text: str) -> str:
    return _SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), text)


def _reversed(text: str) -> str:
    """Numbers and Latin words keep their own direction."""
    return _RIGHTWARD_RUN.sub(lambda run: run[0][::-1], text)[::-1]
