"""The blocks of a document's body, of a cell or of a note, and how they make up a document."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import regex

from ngm_core.documents.blocks import Block, Converted, Kind
from ngm_core.documents.office.counters import BULLET
from ngm_core.documents.office.grids import Box, Grid
from ngm_core.documents.office.lines import PAGE_NUMBER, Line

_PAGE_WORD = r"pages?|pp?|pg|seite|p[aá]gina|p[aá]g|blz|sida|side|sivu|strona|strana|str|стр|страница|sheet|s\."
_PAGE_COUNT = rf"(?: ?(?:of|von|de|di|sur|van|av|af|z|из|/) ?(?:{PAGE_NUMBER}|\d+)(?: pages)?)?"
_PAGE_PHRASE = regex.compile(
    rf"(?:[-–—|•·,] ?)?(?:(?<!\S)(?:{_PAGE_WORD})\.?(?: no\.?)?:? ?|[第共(\[] ?)?{PAGE_NUMBER}{_PAGE_COUNT}"
    rf"(?: ?[页頁)\]]| ?\| ?p ?a ?g ?e\b| ?[-–—]$)?",
    regex.IGNORECASE,
)
_CLAUSE_ENDINGS = (".", ";", ",", "; and", "; or")
_FEWEST_WORDS_OF_A_CLAUSE = 5
_LONGEST_HEADING = 200
_SEPARATORS = " \n-–—|•·,;:/"
_FIGURE_CAPTION = regex.compile(r"fig|abb|afb|illus|image|chart|diagram|рис|图|図", regex.IGNORECASE)


class Role(NamedTuple):
    """What a paragraph is to its document."""

    name: Literal["text", "title", "caption", "contents"] = "text"
    heading_level: int = 0
    label: str = ""  # its number or bullet
    depth: int = 0  # in its list


TEXT = Role()


class Flow:
    def __init__(self, is_cell: bool = False) -> None:
        self.blocks: list[Block] = []
        self.title = ""
        self.is_bold = True  # all of it
        self._anchors: list[str] = []  # of empty paragraphs, for the next block
        self._caption: Block | None = None
        self._is_cell = is_cell
        self._held_notes: list[Block] = []

    def add_paragraph(self, line: Line, role: Role = TEXT) -> None:
        text = line.text()
        self._anchors += line.anchors
        if role.name == "contents" and (not text or text[-1].isdigit() or line.links):
            return
        # The number of an empty paragraph is all that a table's "No." column has. A struck clause keeps its own too.
        if text or (role.label and not role.label.startswith(BULLET) and not self.blocks):
            self._add_text(line, text, role)
        self._add_notes(line.notes)
        self.blocks += line.attached

    def add_table(self, grid: Grid) -> None:
        caption = self.blocks.pop() if self.blocks and self.blocks[-1] is self._caption else Block("paragraph", "")
        blocks = grid.blocks(caption.text)
        boxes = [box for row in grid.rows for box in row if not box.is_repeat]
        inner = (block for box in boxes for block in box.blocks)
        self._anchors += [*caption.anchors, *(name for block in inner for name in block.anchors)]
        if blocks:
            blocks[0] = replace(blocks[0], anchors=tuple(dict.fromkeys(self._anchors)))
            self._anchors = []
            self.is_bold = False
        self.blocks += blocks
        self._add_notes(note for box in boxes for note in box.notes)

    def box(self, fill: str = "") -> Box:
        return Box(self.blocks, self.is_bold and bool(self.blocks), fill, notes=self._held_notes)

    def _add_notes(self, notes: Iterable[Block]) -> None:
        (self._held_notes if self._is_cell else self.blocks).extend(notes)

    def _add_text(self, line: Line, text: str, role: Role) -> None:
        self.is_bold &= bool(text) and (line.is_bold or role.heading_level > 0)
        kind: Kind = "paragraph"
        if role.name == "title" or (role.heading_level and not _is_prose(text)):
            text = " ".join(f"{'' if role.label == BULLET else role.label} {text}".split())
            kind = "heading"
            if role.name == "title":
                self.title = self.title or text
        elif role.label:
            kind, text = "item", f"{'  ' * role.depth}{role.label} {text}".rstrip()
        level = max(role.heading_level, 1) if kind == "heading" else 0
        block = Block(kind, text, level=level, links=tuple(line.links), anchors=tuple(self._anchors))
        follows_table = bool(self.blocks) and self.blocks[-1].kind == "row"  # so it may be that table's caption
        if role.name == "caption" and not follows_table and not _FIGURE_CAPTION.match(text):
            self._caption = block
        self.blocks.append(block)
        self._anchors = []


def _is_prose(text: str) -> bool:
    """Contracts give whole clauses a heading's style, for the sake of its numbers."""
    is_sentence = text.endswith(_CLAUSE_ENDINGS) and len(text.split()) >= _FEWEST_WORDS_OF_A_CLAUSE
    return is_sentence or len(text) > _LONGEST_HEADING


def note_blocks(mark: str, blocks: list[Block]) -> list[Block]:
    if not blocks:
        return []
    first, *rest = _without_headings(blocks)
    return [replace(first, text=f"[{mark}] {first.text.strip()}"), *rest]


def text_document(body: Flow, margins: Iterable[Block], left_out: list[str]) -> Converted:
    """`margins` are the pages' headers and footers. They say what the document is, so they stand at its start, once."""
    running: dict[str, Block] = {}
    for block in _without_headings(margins):
        text = block.text
        if PAGE_NUMBER in text:
            text = regex.sub(" +", " ", _PAGE_PHRASE.sub(" ", text)).replace(" ;", ";").strip(_SEPARATORS)
        if any(character.isalnum() for character in text):
            running.setdefault(text, replace(block, text=text, context="", links=()))
    blocks = body.blocks
    opens_with_title = bool(blocks) and blocks[0].level == 1 and body.title in ("", blocks[0].text)
    blocks = [*blocks[:opens_with_title], *running.values(), *blocks[opens_with_title:]]
    return Converted(_without_unused_anchors(blocks), body.title, left_out=left_out)


def _without_headings(blocks: Iterable[Block]) -> list[Block]:
    return [replace(block, kind="paragraph", level=0) if block.kind == "heading" else block for block in blocks]


def _without_unused_anchors(blocks: list[Block]) -> list[Block]:
    """Programs leave bookmarks of their own, whose names begin with "_", all over a document."""
    aimed_at = {link.target.removeprefix("#") for block in blocks for link in block.links}
    return [
        replace(block, anchors=tuple(name for name in block.anchors if name in aimed_at or not name.startswith("_")))
        if block.anchors
        else block
        for block in blocks
    ]
