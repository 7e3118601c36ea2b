"""Word files: the body, with its notes and its pages' headers and footers."""

from collections.abc import Iterator
from itertools import count

from ngm_core.documents.blocks import Block, Converted
from ngm_core.documents.office.counters import numeral
from ngm_core.documents.office.flows import note_blocks, text_document
from ngm_core.documents.office.package import Element, Package, Part, R, W, attribute, integer, is_true, local_name
from ngm_core.documents.office.word_cleanup import clean
from ngm_core.documents.office.word_numbering import Numbering
from ngm_core.documents.office.word_styles import VALUE, Styles
from ngm_core.documents.office.word_text import Shared, Story

_USUAL_NOTE_NUMERALS = {"footnote": "decimal", "endnote": "lowerRoman"}


def read_docx(data: bytes) -> Converted:
    main = Package(data).main_part()
    body = main.root.find(f"{W}body")
    if body is None:
        raise ValueError("it is not a Word document")
    return _Document(main, body).read()


class _Document:
    def __init__(self, main: Part, body: Element) -> None:
        self._main = main
        self._body = body
        self._settings = self._root_of("settings")
        self._shared = Shared(Styles(self._root_of("styles")), Numbering(self._root_of("numbering")), self._cite)
        self._notes: dict[tuple[str, str], tuple[Element, Part]] = {}
        self._marks: dict[str, Iterator[str]] = {}
        self._is_in_note = False
        for kind in _USUAL_NOTE_NUMERALS:
            self._marks[kind] = self._note_marks(kind)
            if part := main.first_related(f"{kind}s"):
                clean(part.root)
                self._notes |= {(kind, note.get(f"{W}id", "")): (note, part) for note in part.root}

    def read(self) -> Converted:
        clean(self._body)
        body = Story(self._shared, self._main).read(self._body)
        margins = []
        for name in dict.fromkeys(self._margin_names()):
            if self._main.package.has(name):
                part = Part(self._main.package, name)
                clean(part.root)
                margins += Story(self._shared, part, is_in_margin=True).read(part.root).blocks
        return text_document(body, margins, self._shared.left_out)

    def _root_of(self, kind: str) -> Element | None:
        part = self._main.first_related(kind)
        return part.root if part else None

    def _note_marks(self, kind: str) -> Iterator[str]:
        def setting(name: str) -> str:
            path = f"{W}{kind}Pr/{W}{name}"
            return attribute(self._body, f"{W}sectPr/{path}", VALUE) or attribute(self._settings, path, VALUE)

        style = setting("numFmt") or _USUAL_NOTE_NUMERALS[kind]
        return (numeral(number, style) for number in count(integer(setting("numStart"), 1)))

    def _cite(self, reference: Element, own_mark: str) -> tuple[str, list[Block]]:
        kind = local_name(reference).removesuffix("Reference")
        found = self._notes.pop((kind, reference.get(f"{W}id", "")), None)
        if found is None or self._is_in_note:
            return "", []
        note, part = found
        mark = own_mark or next(self._marks[kind])
        first_text = next(note.iter(f"{W}t"), None)
        if own_mark and first_text is not None:
            first_text.text = (first_text.text or "").removeprefix(own_mark)
        self._is_in_note = True
        blocks = Story(self._shared, part).read(note).blocks
        self._is_in_note = False
        return mark, note_blocks(mark, blocks)

    def _margin_names(self) -> Iterator[str]:
        """Headers and footers for first or even pages stay in the file after they have been switched off."""
        has_even = _is_on(self._settings, "evenAndOddHeaders")
        inherited: dict[tuple[str, str], str] = {}
        for section in self._body.iter(f"{W}sectPr"):
            is_shown = {"default": True, "even": has_even, "first": _is_on(section, "titlePg")}
            for reference in section.iterchildren(f"{W}headerReference", f"{W}footerReference"):
                if (pages := reference.get(f"{W}type", "default")) in is_shown:
                    inherited[reference.tag, pages] = self._main.target(reference.get(f"{R}id"))
            headers_first = sorted(inherited.items(), reverse=True)
            yield from (name for (_, pages), name in headers_first if is_shown[pages])


def _is_on(parent: Element | None, name: str) -> bool:
    switch = None if parent is None else parent.find(W + name)
    return switch is not None and is_true(switch.get(VALUE, "1"))
