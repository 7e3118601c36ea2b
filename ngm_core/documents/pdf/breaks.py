"""Joins what the end of a page or a column cuts: a sentence or a table."""

import re
from collections.abc import Callable

from ngm_core.documents.pdf.aligned import in_columns, lone_row
from ngm_core.documents.pdf.headings import CAPTION
from ngm_core.documents.pdf.lines import SENTENCE_END, Line
from ngm_core.documents.pdf.paragraphs import HEADING_SIZE, Body, Paragraph, is_full, is_same_size
from ngm_core.documents.pdf.table import Table

Element = Paragraph | Table
_SMALL_PRINT = 0.93  # of the body's size
_MOST_INTERRUPTIONS = 40
_LONG_LINE = 0.7  # of its column
_ROW_PITCH = 3.4
_CONTINUED = re.compile(r".{0,80}\b(?:continued|continues|cont'd|cont\.|fortsetzung)(?: (?:on|from) [\w ]+)?\)?", re.I)


def joined_over_breaks(columns: list[list[Element]], body: Body) -> list[Element]:
    """The rest of a paragraph is moved up to it, past footnotes and figures."""
    elements: list[Element] = []
    for column in columns:
        column = _join_table(elements, column, body)
        column = _join_paragraph(elements, column, body)
        elements += column
    return elements


def _ends(
    elements: list[Element], column: list[Element], is_skipped: Callable[[Element], bool]
) -> tuple[int, int] | None:
    """The places of the last element before the break and of the first after it."""
    recent = range(len(elements) - 1, max(len(elements) - _MOST_INTERRUPTIONS, -1), -1)
    last = next((at for at in recent if not is_skipped(elements[at])), None)
    first = next((at for at, element in enumerate(column) if not is_skipped(element)), None)
    return None if last is None or first is None else (last, first)


def _is_aside(element: Element, body: Body) -> bool:
    if isinstance(element, Table) or element.kind in ("heading", "code"):
        return False
    return element.is_aside or element.lines[0].size < _SMALL_PRINT * body.size


def _is_note(element: Element) -> bool:
    """That a table is continued."""
    return isinstance(element, Paragraph) and bool(_CONTINUED.fullmatch(element.text))


def _is_row(element: Element) -> bool:
    """Alone on its page, it was not taken for a table."""
    return isinstance(element, Paragraph) and element.kind == "paragraph" and len(element.lines[0].pieces) > 1


def _join_table(elements: list[Element], column: list[Element], body: Body) -> list[Element]:
    """Gives what is left of the column."""
    ends = _ends(elements, column, lambda each: _is_note(each) or (_is_aside(each, body) and not _is_row(each)))
    if not ends:
        return column
    last, first = ends
    if any(isinstance(each, Paragraph) and CAPTION.match(each.text) and not _is_note(each) for each in column[:first]):
        return column
    table = elements[last]
    if isinstance(table, Paragraph):
        if not _is_row(table) or len(table.lines) > 1 or not isinstance(column[first], Table):
            return column
        table = lone_row(table.lines[0], table.page)
    is_on_next_page = column[first].page == next(reversed(table.later_pages.values()), table.page) + 1
    if not is_on_next_page or not (count := _take(table, column[first:])):
        return column
    elements[last:] = [table, *(each for each in elements[last + 1 :] if not _is_note(each))]
    return [each for each in column[:first] if not _is_note(each)] + column[first + count :]


def _take(table: Table, opening: list[Element]) -> int:
    """How many of a page's first elements the table takes. Columns that nearly touch may have looked like one."""
    first = opening[0]
    if isinstance(first, Table) and table.take(first):
        return 1
    lines: list[Line] = []
    count = 0
    for element in opening:
        is_tabular = element.lines and (isinstance(element, Table) or _is_row(element))
        if not is_tabular or (lines and element.lines[0].baseline - lines[-1].baseline > _ROW_PITCH * lines[-1].size):
            break
        lines, count = lines + element.lines, count + 1
    if not lines:
        return 0
    rest = in_columns(lines, table.columns, first.page, [])
    is_cut_cleanly = all(len({id(cell) for cell in row}) == len(row) for row in rest.rows)
    has_own_cells = all(len({line.baseline for line in cell}) == len(cell) for row in rest.rows for cell in row)
    return count if is_cut_cleanly and has_own_cells and table.take(rest) else 0


def _join_paragraph(elements: list[Element], column: list[Element], body: Body) -> list[Element]:
    """Gives what is left of the column."""

    def is_floating(element: Element) -> bool:
        return isinstance(element, Table) or _is_aside(element, body) or bool(CAPTION.match(element.text))

    # Each way of looking, with whether the rest must begin in lower case. The last is for a passage in small print.
    ways: list[tuple[Callable[[Element], bool], bool]] = [
        (lambda each: is_floating(each) or _is_stray(each, body), True),
        (is_floating, False),
        (lambda each: isinstance(each, Paragraph) and each.is_aside, False),
    ]
    for is_skipped, needs_lower_case in ways:
        if not (ends := _ends(elements, column, is_skipped)):
            continue
        last, first = ends
        paragraph, rest = elements[last], column[first]
        if not (isinstance(paragraph, Paragraph) and isinstance(rest, Paragraph) and _runs_on(paragraph, rest, body)):
            continue
        is_past_table = any(isinstance(each, Table) for each in (*elements[last:], *column[:first]))
        if (needs_lower_case or is_past_table) and not rest.text[:1].islower():
            continue
        if rest.page == paragraph.page:
            paragraph.lines += rest.lines
            paragraph.measure = rest.measure
        else:
            rest.runs_on = True
            elements.insert(last + 1, rest)
        return column[:first] + column[first + 1 :]
    return column


def _is_stray(element: Element, body: Body) -> bool:
    """A few words that are no sentence, such as a header that too few pages repeat."""
    if isinstance(element, Table) or element.kind != "paragraph" or len(element.lines) > 1 or element.runs_on:
        return False
    is_short = len(element.lines[0].pieces) > 1 or len(element.text.split()) < 7
    is_heading = element.lines[0].is_bold or element.lines[0].size > HEADING_SIZE * body.size
    return is_short and not is_heading and not element.text[:1].islower() and not SENTENCE_END.search(element.text)


def _runs_on(paragraph: Paragraph, rest: Paragraph, body: Body) -> bool:
    if paragraph.kind not in ("paragraph", "item") or rest.kind != "paragraph":
        return False
    last, first = paragraph.lines[-1], rest.lines[0]
    if not is_same_size(last, first) or last.is_entry or first.is_entry:
        return False
    if SENTENCE_END.search(last.text):
        return first.text[:1].islower() and is_full(paragraph, first) and not last.text.endswith(":")
    if first.text[:1].islower():
        return True
    is_long = last.width > _LONG_LINE * (paragraph.measure.right - paragraph.measure.left) or is_full(paragraph, first)
    is_mid_sentence = (
        paragraph.kind == "paragraph" and last.text.count(" ") > 4 and last.text.rpartition(" ")[2].islower()
    )
    return last.is_bold == first.is_bold and (is_long or is_mid_sentence) and not _is_stray(rest, body)
