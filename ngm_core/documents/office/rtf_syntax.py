"""RTF's groups, control words and text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<hex>(?:\\'[0-9a-fA-F]{2})++)"
    rb"|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
_SYMBOLS = {b"~": "\xa0", b"_": "-", b"-": ""}
_CHARACTERS = {"tab": " ", "line": "\n", "page": "\n", "column": "\n", "emdash": "—", "endash": "–", "bullet": "•"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"}
_CHARACTERS |= {"emspace": " ", "enspace": " ", "qmspace": " ", "zwj": "\u200d", "zwnj": "\u200c"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_DEEPEST_NESTING = 100


class Control(NamedTuple):
    name: str
    number: int | None = None


@dataclass(slots=True)
class Group:
    items: list[Control | Group | bytes | str] = field(default_factory=list)  # bytes are in the font's encoding
    is_optional: bool = False  # a reader that does not know it skips it

    @property
    def name(self) -> str:
        return self.items[0].name if self.items and isinstance(self.items[0], Control) else ""

    def controls(self) -> dict[str, int | None]:
        return {item.name: item.number for item in self.items if isinstance(item, Control)}

    def groups(self) -> list[Group]:
        return [item for item in self.items if isinstance(item, Group)]

    def find(self, name: str) -> Iterator[Group]:
        """The outermost groups of that name, at any depth."""
        for group in self.groups():
            yield from [group] if group.name == name else group.find(name)

    def text(self, encoding: str) -> str:
        pieces = []
        for item in self.items:
            if isinstance(item, Group):
                pieces.append("" if item.is_optional else item.text(encoding))
            elif not isinstance(item, Control):
                pieces.append(item if isinstance(item, str) else item.decode(encoding, "replace"))
        return valid("".join(pieces))


def parse(data: bytes) -> Group:
    if not data.lstrip().startswith(b"{\\rtf"):
        raise ValueError("it is not RTF")
    position = data.index(b"{") + 1
    document = Group()
    groups, stand_in_lengths = [document], [1]  # how many characters follow each \u, for programs without Unicode
    to_skip = 0
    while groups and (token := _TOKEN.match(data, position)):
        position = token.end()
        items, kind = groups[-1].items, token.lastgroup
        if kind == "brace":
            to_skip = 0
            if token[0] == b"}":
                del groups[-1], stand_in_lengths[-1]
            elif len(groups) == _DEEPEST_NESTING:
                raise ValueError("it is nested too deeply")
            else:
                items.append(inner := Group())
                groups.append(inner)
                stand_in_lengths.append(stand_in_lengths[-1])
        elif kind in ("text", "hex") or (kind == "symbol" and token["symbol"] in b"\\{}"):
            text = _bytes(token)
            if len(text) > to_skip:
                items.append(text[to_skip:])
            to_skip = max(to_skip - len(text), 0)
        elif kind == "symbol":
            groups[-1].is_optional |= token["symbol"] == b"*" and not items
            if token["symbol"] in b"\r\n":
                items.append(Control("par"))
            elif token["symbol"] in _SYMBOLS and not to_skip:
                items.append(_SYMBOLS[token["symbol"]])
            to_skip = max(to_skip - 1, 0)
        else:
            name, number = token["word"].decode(), None if token["number"] is None else int(token["number"])
            to_skip = stand_in_lengths[-1] if name == "u" else 0
            if name == "u":
                items.append(chr((number or 0) % 0x10000))
            elif name == "uc":
                stand_in_lengths[-1] = max(number or 0, 0)
            elif name == "bin":
                position += max(number or 0, 0)
            else:
                items.append(_CHARACTERS.get(name) or Control(name, number))
    if groups:
        raise ValueError("it is cut short")
    _join_text(document)
    return document


def _bytes(token: re.Match[bytes]) -> bytes:
    if token.lastgroup == "hex":
        return bytes.fromhex(token[0].replace(b"\\'", b"").decode())
    return token["symbol"] or token[0].translate(None, b"\r\n")


def _join_text(group: Group) -> None:
    """One character may be written as two bytes or two surrogates, each a token of its own."""
    joined: list[Control | Group | bytes | str] = []
    for kind, items in groupby(filter(None, group.items), type):
        run: list[Any] = list(items)
        joined += [kind().join(run)] if kind in (bytes, str) else run
    group.items = joined
    for inner in group.groups():
        _join_text(inner)


def valid(text: str) -> str:
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _NOT_IN_XML.sub("", text)
