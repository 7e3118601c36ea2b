"""Joins what the end of a page or a column cuts: a sentence, a piece of code or a table."""

import re

from ngm_core.documents.pdf.aligned import lone_row
from ngm_core.documents.pdf.headings import CAPTION
from ngm_core.documents.pdf.lines import SENTENCE_END
from ngm_core.documents.pdf.paragraphs import Body, Paragraph, is_full, is_same_size
from ngm_core.documents.pdf.table import Table

Element = Paragraph | Table
_SMALL_PRINT = 0.93  # of the size of the text that it interrupts
_MOST_INTERRUPTIONS = 40
_CONTINUED = re.compile(r".{0,80}\b(?:continued|cont'd|cont\.|fortsetzung|suite)(?: (?:on|from) [\w ]+)?\)?\.?", re.I)


def joined_over_breaks(columns: list[list[Element]], body: Body) -> list[Element]:
    """The rest of a paragraph is moved up to it, past footnotes and figures."""
    elements: list[Element] = []
    for column in columns:
        if elements:
            column = _join_table(elements, column, body)
            column = _join_paragraph(elements, column, body)
        elements += column
    return elements


def _is_aside(element: Element, body: Body) -> bool:
    if isinstance(element, Table) or element.kind in ("heading", "code"):
        return False
    return element.is_aside or element.lines[0].size < _SMALL_PRINT * body.size


def _join_table(elements: list[Element], column: list[Element], body: Body) -> list[Element]:
    def is_skipped(element: Element) -> bool:
        return (
            isinstance(element, Paragraph)
            and len(element.lines) > 0
            and len(element.lines[0].pieces) < 3
            and (_is_aside(element, body) or _is_note(element))
        )

    def as_table(element: Element) -> Table | None:
        if isinstance(element, Table):
            return element
        is_row = element.kind != "heading" and len(element.lines) == 1 and len(element.lines[0].pieces) > 1
        return lone_row(element.lines[0], element.page) if is_row else None

    recent = range(len(elements) - 1, max(len(elements) - _MOST_INTERRUPTIONS, -1), -1)
    last = next((at for at in recent if not is_skipped(elements[at])), None)
    first = next((at for at, element in enumerate(column) if not is_skipped(element)), None)
    if last is None or first is None or not any(isinstance(each, Table) for each in (elements[last], column[first])):
        return column
    if any(isinstance(each, Paragraph) and CAPTION.match(each.text) and not _is_note(each) for each in column[:first]):
        return column
    table, rest = as_table(elements[last]), as_table(column[first])
    if not table or not rest or not _is_later(table, rest) or not table.take(rest):
        return column
    elements[last:] = [table, *(each for each in elements[last + 1 :] if not _is_note(each))]
    return [each for each in column[:first] if not _is_note(each)] + column[first + 1 :]


def _is_later(table: Table, rest: Table) -> bool:
    """On the next page."""
    return rest.page == max(table.later_pages.values(), default=table.page) + 1


def _is_note(element: Element) -> bool:
    """That a table is continued."""
    return isinstance(element, Paragraph) and bool(_CONTINUED.fullmatch(element.text))


def _join_paragraph(elements: list[Element], column: list[Element], body: Body) -> list[Element]:
    def is_floating(element: Element) -> bool:
        return isinstance(element, Table) or _is_aside(element, body) or bool(CAPTION.match(element.text))

    recent = range(len(elements) - 1, max(len(elements) - _MOST_INTERRUPTIONS, -1), -1)
    last = next((at for at in recent if not is_floating(elements[at])), None)
    first = next((at for at, element in enumerate(column) if not is_floating(element)), None)
    for at, opening in ((last, first), (len(elements) - 1, 0)):  # the latter for a passage in small print
        if at is None or opening is None or not column:
            continue
        paragraph, rest = elements[at], column[opening]
        if not (isinstance(paragraph, Paragraph) and isinstance(rest, Paragraph)):
            continue
        is_past_table = any(isinstance(each, Table) for each in (*elements[at:], *column[:opening]))
        if _runs_on(paragraph, rest) and (rest.text[:1].islower() or not is_past_table):
            if rest.page == paragraph.page:
                paragraph.lines += rest.lines
                paragraph.measure = rest.measure
            else:
                rest.runs_on = True
                elements.insert(at + 1, rest)
            return column[:opening] + column[opening + 1 :]
    return column


def _runs_on(paragraph: Paragraph, rest: Paragraph) -> bool:
    if "heading" in (paragraph.kind, rest.kind) or paragraph.is_aside or rest.is_aside:
        return False
    if "code" in (paragraph.kind, rest.kind):
        return False
    last, first = paragraph.lines[-1], rest.lines[0]
    if rest.kind == "item" or not is_same_size(last, first) or last.is_entry or first.is_entry:
        return False
    if SENTENCE_END.search(last.text):
        return first.text[:1].islower() and is_full(paragraph, first) and not last.text.endswith(":")
    is_long = last.width > 0.7 * (paragraph.measure.right - paragraph.measure.left)
    return first.text[:1].islower() or (last.is_bold == first.is_bold and (is_long or is_full(paragraph, first)))
