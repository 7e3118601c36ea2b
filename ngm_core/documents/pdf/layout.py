"""From pages of placed text to the paragraphs and tables that a reader sees."""

from bisect import bisect_left
from collections.abc import Iterator

from ngm_core.documents.blocks import Converted
from ngm_core.documents.pdf.aligned import with_aligned_tables
from ngm_core.documents.pdf.bidi import reordered
from ngm_core.documents.pdf.breaks import Element, joined_over_breaks
from ngm_core.documents.pdf.columns import Column, columns_of
from ngm_core.documents.pdf.grids import take_ruled_tables
from ngm_core.documents.pdf.headings import TOP_LEVEL, Marked, find_bookmarked, find_title, mark_headings, wording
from ngm_core.documents.pdf.hyphens import Spelling
from ngm_core.documents.pdf.lines import Line, lines_of
from ngm_core.documents.pdf.margins import drop_watermarks, take_running_lines
from ngm_core.documents.pdf.navigation import drop_navigation
from ngm_core.documents.pdf.page import Bookmark, Page, Span
from ngm_core.documents.pdf.paragraphs import Body, Measure, Paragraph, are_code, body_of, goes_on, measure_of, opened
from ngm_core.documents.pdf.scripts import settle_scripts
from ngm_core.documents.pdf.table import Table
from ngm_core.documents.pdf.writing import blocks_of

_LONGEST_HEADER = 80  # characters
_NARROWEST_TEXT = 0.4  # of the page's width: a page of short lines shows no right margin


def laid_out(pages: list[Page], stated_title: str = "") -> Converted:
    """`stated_title` is that of the file's properties."""
    drop_watermarks(pages)
    for page in pages:
        settle_scripts(page)
    lines = [lines_of(page.spans) for page in pages]
    every_line = [line for on_page in lines for line in on_page]
    if not every_line and not any(page.asides for page in pages):
        return Converted([])
    body, spelling = body_of(every_line), Spelling(piece.text for line in every_line for piece in line.pieces)
    # The title in a file's properties is often left over from a template.
    is_shown = stated_title.lower() in spelling.joined(line.text for line in lines[0]).lower()
    title = stated_title if is_shown else ""

    running = take_running_lines(pages, lines, body.size)
    drop_navigation(lines)
    columns: list[list[Element]] = []
    said = _short_wordings(pages, lines) if any(running) else set()
    once: set[str] = {title}
    for page, on_page, texts in zip(pages, lines, running, strict=True):
        found = list(_page_columns(page, on_page, body)) or [[]]
        found[0][:0] = _asides([text for text in texts if wording(text) not in said], once, page, body)
        found[-1] += _asides(
            [reordered(span.text) if span.is_entry else span.text for span in page.asides], once, page, body
        )
        columns += found

    elements = joined_over_breaks(columns, body)
    paragraphs = [each for each in elements if isinstance(each, Paragraph) and not each.is_aside]
    heading = find_title(paragraphs, title, body)
    mark_headings([each for each in paragraphs if each is not heading], body)
    if heading:
        heading.kind, heading.level = "heading", 1
        title = title or spelling.joined(line.text for line in heading.lines)
    return Converted(blocks_of(elements, spelling), title)


def _short_wordings(pages: list[Page], lines: list[list[Line]]) -> set[str]:
    """A running header that repeats one of these, such as a chapter's heading, adds nothing."""
    short = [line for on_page in lines for line in on_page if len(line.text) < _LONGEST_HEADER]
    texts = {each.text for line in short for each in (line, *line.pieces)}
    return set(map(wording, texts | {each.title for page in pages for each in page.bookmarks}))


def _asides(texts: list[str], once: set[str], page: Page, body: Body) -> list[Element]:
    """Those that are not yet in `once`, which a margin may repeat on every page."""
    fresh = [text for text in dict.fromkeys(texts) if text not in once and text.strip()]
    once.update(fresh)
    lines = [Line([Span(reordered(text), 0, 0, 0, body.size)]) for text in fresh]
    return [Paragraph("paragraph", [line], page.number, Measure(0, 0), is_aside=True) for line in lines]


def _page_columns(page: Page, lines: list[Line], body: Body) -> Iterator[list[Element]]:
    tables, lines = take_ruled_tables(page, lines)
    columns = list(columns_of(lines, tables)) or [Column([], [])]
    marks = list(find_bookmarked(page.bookmarks, [line for column in columns for line in column.lines]))
    headings = {line: mark for mark in marks for line in mark.lines}
    narrowest = _NARROWEST_TEXT * page.width if len(columns) == 1 else 0
    found = [_elements(column, page, body, headings, narrowest) for column in columns]
    for mark in marks:
        if not mark.lines:
            _insert_heading(found, mark.bookmark, page)
    yield from found


def _elements(column: Column, page: Page, body: Body, headings: dict[Line, Marked], narrowest: float) -> list[Element]:
    if not column.lines:
        return [*sorted(column.tables, key=lambda table: table.box.top)]
    lines, measure = column.lines, measure_of(column.lines, narrowest)
    is_code = dict(zip(lines, are_code(lines, body), strict=True))
    baselines = [line.baseline for line in lines]
    # No table that is found by its alignment runs over a heading or a ruled table.
    stops: list[tuple[int, float, Line | Table]] = [
        (at, line.top, line) for at, line in enumerate(lines) if line in headings
    ]
    stops += [(bisect_left(baselines, table.box.top), table.box.top, table) for table in column.tables]
    parts: list[Line | Table] = []
    start = 0
    for at, _, stop in sorted(stops, key=lambda each: each[:2]):
        parts += [*with_aligned_tables(lines[start:at], page, is_code), stop]
        start = max(start, at + isinstance(stop, Line))
    parts += with_aligned_tables(lines[start:], page, is_code)

    elements: list[Element] = []
    for part in parts:
        last = elements[-1] if elements else None
        if isinstance(part, Table):
            elements.append(part)
        elif mark := headings.get(part):
            if part is mark.lines[0]:
                elements.append(Paragraph("heading", mark.lines, page.number, measure, TOP_LEVEL + mark.bookmark.depth))
        else:
            paragraph = opened(part, is_code[part], page.number, measure)
            if isinstance(last, Paragraph) and last.kind != "heading" and goes_on(last, paragraph, body):
                last.lines.append(part)
                last.kind = paragraph.kind if last.kind == "code" else last.kind
            else:
                elements.append(paragraph)
    return elements


def _insert_heading(columns: list[list[Element]], bookmark: Bookmark, page: Page) -> None:
    """Before the paragraph that begins with the bookmark's title, or else the first below where it leads."""
    below, named = [], []
    for column in columns:
        for at, element in enumerate(column):
            if isinstance(element, Table):
                if element.box.bottom >= bookmark.y:
                    below.append((column, at))
            elif element.lines and element.lines[0].bottom >= bookmark.y:
                below.append((column, at))
                if wording(element.lines[0].text).startswith(wording(bookmark.title)):
                    named.append((column, at))
    column, at = [*named, *below, (columns[-1], len(columns[-1]))][0]
    column.insert(at, Paragraph("heading", [], page.number, Measure(0, 0), TOP_LEVEL + bookmark.depth, bookmark.title))
