"""One paragraph, put together from its runs of text."""

from typing import Literal, NamedTuple

from ngm_core.documents.blocks import Block, Link, subscript, superscript

type Position = Literal["baseline", "superscript", "subscript"]
PAGE_NUMBER = "\uffff"  # stands for one in a page's header or footer; XML cannot hold this character
_INVISIBLE = str.maketrans({"\xad": None, "\u200b": None, "\ufeff": None, "\u2011": "-"})


class Look(NamedTuple):
    is_bold: bool = False
    is_struck: bool = False
    is_hidden: bool = False
    position: Position = "baseline"
    font: str = ""


PLAIN = Look()


class Line:
    def __init__(self) -> None:
        self.links: list[Link] = []
        self.anchors: list[str] = []
        self.notes: list[Block] = []  # the text of those that it cites
        self.attached: list[Block] = []  # the text boxes and charts that it holds
        self.is_bold = True  # all of it
        self._pieces: list[str] = []
        self._shifted: list[str] = []  # an exponent may be stored as several runs
        self._position: Position = "baseline"
        self._needs_space = False  # the words on either side of what came last must not join

    def add(self, text: str, look: Look = PLAIN) -> None:
        if not text or look.is_hidden:
            return
        if look.is_struck:
            self._needs_space |= " " in text
            return
        if look.position != self._position:
            self._settle()
            self._position = look.position
        if self._needs_space and text[0].isalnum() and self._last_character().isalnum():
            self._pieces.append(" ")
        self._needs_space = False
        if not look.is_bold and text.strip(" \t\n\xa0:"):
            self.is_bold = False
        (self._pieces if look.position == "baseline" else self._shifted).append(text)

    def add_note_mark(self, mark: str) -> None:
        self._settle()
        self._pieces.append(f" [{mark}]")

    def add_equation(self, text: str) -> None:
        """It is set apart from a word or a number that it would join."""
        self._settle()
        self.add(f" {text}" if self._last_character().isalnum() else text)
        self._needs_space = True

    def place(self) -> int:
        """Where the next text will stand, for `link_from`."""
        self._settle()
        return len(self._pieces)

    def link_from(self, place: int, target: str) -> None:
        if target and (text := self.text(place)):
            self.links.append(Link(text, target))

    def take_from(self, place: int) -> str:
        text = self.text(place)
        del self._pieces[place:]
        return text

    def text(self, start: int = 0) -> str:
        self._settle()
        whole = "".join(self._pieces[start:])
        lines = (whole if whole.isascii() else whole.translate(_INVISIBLE)).split("\n")
        return "\n".join(" ".join(words) for line in lines if (words := line.split()))

    def _last_character(self) -> str:
        return self._pieces[-1][-1:] if self._pieces else ""

    def _settle(self) -> None:
        if self._shifted:
            text = "".join(self._shifted)
            self._shifted.clear()
            is_raised = self._position == "superscript"
            self._pieces.append(superscript(text) if is_raised else subscript(self._last_character(), text))
