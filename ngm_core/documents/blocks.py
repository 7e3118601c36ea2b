"""What every converter gives: the blocks that a reader of the file sees, in reading order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import regex

Kind = Literal["heading", "paragraph", "item", "row", "code"]
_STAYS_JOINED = regex.compile(r"st|nd|rd|th|er|re|ème|[ºª°®™©*†‡]+|TM|SM|\[.*\]")
_ONE_TERM = regex.compile(r"[-−+]?[\w.]+|\(.*\)")


class Link(NamedTuple):
    text: str  # as it stands in the block
    target: str  # as written: "../hr/leave.md#carry-over", "#scope", or a URL


@dataclass(frozen=True)
class Block:
    """The chunker keeps a list item, a table's row and a piece of code whole where it fits."""

    kind: Kind
    text: str  # as shown, with a heading's or an item's number or bullet
    page: int | None = None
    level: int = 0  # of a heading, from 1
    runs_on: bool = False  # it is the rest of the block before it, which a page break cut
    context: str = ""  # what a chunk that begins with it must be told: a table's caption, or a function's name
    links: tuple[Link, ...] = ()
    anchors: tuple[str, ...] = ()  # the names by which links lead to it


@dataclass(frozen=True)
class Converted:
    """The title is `title`, or an opening heading of level 1, or `fallback_title`, or the file's name."""

    blocks: list[Block]
    title: str = ""
    fallback_title: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # a reason for each part that is not indexed: "hidden slide"
    plain_text: str = ""  # of a text file. If it holds each block as it is, offsets point into the file itself.


def fenced(code: str, language: str = "") -> str:
    """Code that stands among prose."""
    fence = "~~~~" if "```" in code else "```"
    return f"{fence}{language}\n{code.strip('\n').rstrip()}\n{fence}"


def superscript(raised: str) -> str:
    """To follow the text before it: "10^5" cannot be read as 105. Ordinals' endings and marks need no sign."""
    text = raised.strip()
    if not text or _STAYS_JOINED.fullmatch(text):
        return raised
    space_after = " " if raised[-1].isspace() else ""
    return (f"^{text}" if _ONE_TERM.fullmatch(text) else f"^({text})") + space_after


def subscript(before: str, lowered: str) -> str:
    """To follow `before`. "H2O" is how people type it, but a digit must not join a number."""
    return f"_{lowered}" if before[-1:].isdigit() and lowered[:1].isdigit() else lowered


def text_of(blocks: Sequence[Block]) -> str:
    """On one line, as for a table's cell that holds several paragraphs."""
    return " ".join(word for block in blocks for word in block.text.split())
