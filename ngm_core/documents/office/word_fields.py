"""Word's fields: a code that is not shown, and then a result that is."""

import re
from dataclasses import dataclass, field

from ngm_core.documents.office.lines import PAGE_NUMBER, Line, Look
from ngm_core.documents.office.package import Element, W, attribute, integer, is_true
from ngm_core.documents.office.symbols import check_box, drawn
from ngm_core.documents.office.word_styles import VALUE

_NAVIGATION = ("TOC", "INDEX", "TOA")
_PAGE_NUMBERS = ("PAGE", "NUMPAGES", "SECTIONPAGES")
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_DEEPEST_NESTING = 100


@dataclass
class _Field:
    form: Element | None
    code: list[str] = field(default_factory=list)
    is_shown: bool = False
    line: Line | None = None  # where its result began
    start: int = 0

    def words(self) -> list[str]:
        """Its name, in capitals, and its arguments, of which there is always one."""
        name, *arguments = [quoted or plain for quoted, plain in _WORD.findall("".join(self.code))] or [""]
        return [name.upper(), *arguments, ""]


class Fields:
    """Those that are open. They nest, and may run over several paragraphs."""

    def __init__(self, is_in_margin: bool) -> None:
        self.shows_text = True
        self._is_in_margin = is_in_margin
        self._open: list[_Field] = []

    def begin(self, form: Element | None = None) -> None:
        if len(self._open) == _DEEPEST_NESTING:
            raise ValueError("its fields are nested too deeply")
        self._open.append(_Field(form))
        self.shows_text = False

    def add_code(self, code: str) -> None:
        if self._open:
            self._open[-1].code.append(code)

    def separate(self, line: Line) -> None:
        if self._open and self._open[-1].line is None:
            last = self._open[-1]
            last.line, last.start, last.is_shown = line, line.place(), last.words()[0] not in _NAVIGATION
            self.shows_text = all(each.is_shown for each in self._open)

    def end(self, line: Line, look: Look) -> None:
        if not self._open:
            return
        ended = self._open.pop()
        self.shows_text = all(each.is_shown for each in self._open)
        if not self.shows_text:
            return
        start = ended.start if ended.line is line else line.place()
        name, *arguments = ended.words()
        if name == "HYPERLINK":
            address = "" if arguments[0].startswith("\\") else arguments[0]
            bookmark = _switch(arguments, "\\l")
            line.link_from(start, f"{address}#{bookmark}" if bookmark else address)
        elif name in ("REF", "PAGEREF"):
            line.link_from(start, f"#{arguments[0]}")
        elif name == "NOTEREF" and line.text(start).startswith("^"):
            line.add_note_mark(line.take_from(start).removeprefix("^"))
        elif name in _PAGE_NUMBERS and self._is_in_margin:
            line.take_from(start)
            line.add(PAGE_NUMBER)
        elif value := _value(name, arguments, ended.form):
            line.take_from(start)
            line.add(value, look)


def _switch(arguments: list[str], name: str) -> str:
    return arguments[arguments.index(name) + 1] if name in arguments else ""


def _value(name: str, arguments: list[str], form: Element | None) -> str:
    """Of the fields that store no result."""
    if name == "SYMBOL" and 0x20 <= (code := integer(arguments[0])) <= 0xFF:
        return drawn(chr(code), _switch(arguments, "\\f"))
    if form is None:
        return ""
    for box in form.iterchildren(f"{W}checkBox"):
        states = [*box.iterchildren(f"{W}checked"), *box.iterchildren(f"{W}default")]
        return f" {check_box(bool(states) and is_true(states[0].get(VALUE, '1')))} "
    for choices in form.iterchildren(f"{W}ddList"):
        chosen = attribute(choices, f"{W}result", VALUE) or attribute(choices, f"{W}default", VALUE)
        entries = dict(enumerate(each.get(VALUE, "") for each in choices.iterchildren(f"{W}listEntry")))
        return entries.get(integer(chosen), "")
    return ""
