"""A table as blocks. Each row is written with its headers, so any piece of the table can be read alone."""

from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile, zip_longest
from typing import NamedTuple

import regex

from ngm_core.documents.blocks import Block, Link

CELL_SEPARATOR = "; "
_FIGURE = regex.compile(r"[-+−(]?\p{Sc}? ?\d[\d.,:/' -]* ?(?:%|\p{Sc})?\)?")
_YEAR = regex.compile(r"(?:19|20)\d\d(?:[-/]\d\d(?:\d\d)?)?")
_LABEL = regex.compile(r"(?:^|(?<=; ))([^:;\n]{1,80}): ")
_DIGITS = regex.compile(r"^[-+−(]|[\d.,' )]")
_FULL_NAME = regex.compile(r"\p{Lu}\p{L}+(?: (?:&|\p{Lu}\p{L}+\.?))+")
_MOST_HEADER_ROWS, _MOST_ROWS_OF_A_FORM = 3, 12
_LONGEST_DOUBTFUL_HEADER = 30  # characters


class Cell(NamedTuple):
    """One that spans several places is given in each, with `is_repeat` in all but the first."""

    text: str
    is_stressed: bool = False  # marked as a header, or all bold
    is_repeat: bool = False
    links: tuple[Link, ...] = ()


Row = Sequence[Cell]


def table_blocks(
    grid: Sequence[Row], header_rows: int | None = None, caption: str = "", page: int | None = None
) -> list[Block]:
    """Each row as "header: cell; header: cell". Give `header_rows` only where the file declares it.

    A row that is one cell across the whole table is a title for the rows below it.
    """
    rows = [[cell._replace(text=" ".join(cell.text.split())) for cell in row] for row in grid]
    rows = [row for row in rows if any(cell.text for cell in row)]
    titles = list(takewhile(_is_band, rows[:-1]))
    caption = " ".join(" ".join([caption, *(row[0].text for row in titles)]).split())
    rows = rows[len(titles) :]
    count = _count_header_rows(rows) if header_rows is None else max(header_rows - len(titles), 0)
    count = count if count < len(rows) else 0
    headers = column_headers([_spread(row, rows[count - 1]) for row in rows[:count]])

    blocks = [Block("paragraph", caption, page)] if caption else []
    blocks += [Block("row", text, page) for text in [_unused_headers(headers, rows[count:])] if text]
    group = ""
    first_row = _unheaded_row_text(rows[0]) if rows and not headers and _may_be_headers(rows[0]) else ""
    for row in rows[count:]:
        if _is_band(row):
            group = text = row[0].text
        else:
            text = _row_text(headers, row) if headers else _unheaded_row_text(row)
        links = tuple(link for cell in row if not cell.is_repeat for link in cell.links)
        context = ", ".join(filter(None, [caption, "" if text == first_row else first_row, group]))
        blocks.append(Block("row", text, page, context=context, links=links))
    return blocks


def column_headers(header_rows: Sequence[Sequence[str]]) -> list[str]:
    """One for each column: "Autumn" over "Refunds" gives "Autumn Refunds"."""
    return [" ".join(filter(None, dict.fromkeys(cells))) for cells in zip_longest(*header_rows, fillvalue="")]


def labelled_line(pairs: Iterable[tuple[str, str]]) -> str:
    """From (header, cell) pairs. Empty cells are left out."""
    shown = (f"{header.removesuffix(':')}: {cell}" if header else cell for header, cell in pairs if cell)
    return CELL_SEPARATOR.join(shown)


def labelled_cells(row: str) -> list[regex.Match[str]]:
    """Where each "header: " stands in a row's text. Group 1 is the header."""
    return list(_LABEL.finditer(row))


def header_spans(row: str) -> list[tuple[int, int]]:
    """None where a row is one label and its value, since that label is no column's."""
    return [label.span() for label in labelled_cells(row)] if CELL_SEPARATOR in row else []


def is_figure(text: str) -> bool:
    """A number, an amount or a date in digits. A year is not, since it often heads a column."""
    return bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def _may_be_headers(row: Row) -> bool:
    """Then later pieces of the table show it, which is true whether or not it heads them."""
    is_short = all(0 < len(cell.text) <= _LONGEST_DOUBTFUL_HEADER for cell in row)
    return len(row) > 1 and is_short and not any(is_figure(cell.text) or _is_label(cell) for cell in row)


def _is_label(cell: Cell) -> bool:
    return cell.is_stressed or cell.text.endswith(":")


def _is_band(row: Row) -> bool:
    return len(row) > 1 and all(cell.is_repeat and cell.text == row[0].text for cell in row[1:])


def _row_text(headers: list[str], row: Row) -> str:
    """A cell that spans columns is written once, under all of their headers."""
    pairs: list[tuple[str, str]] = []
    for at, cell in enumerate(row):
        header = headers[at] if at < len(headers) else ""
        if cell.is_repeat and pairs and pairs[-1][1] == cell.text:
            pairs[-1] = (" / ".join(filter(None, dict.fromkeys([pairs[-1][0], header]))), cell.text)
        else:
            pairs.append((header, cell.text))
    return labelled_line(pairs)


def _unheaded_row_text(row: Row) -> str:
    """Labels stand beside their values, as in a form."""
    runs = groupby(enumerate(row), lambda each: each[1].text if each[1].text else each[0])
    cells = [cell for _, run in runs for at, (_, cell) in enumerate(run) if not (at and cell.is_repeat)]
    labels, values = cells[::2], cells[1::2]
    if len(cells) == 2 or (len(labels) == len(values) and _are_labels(labels, values)):
        pairs = zip(labels, values, strict=True)
        return labelled_line((label.text, value.text) if value.text else ("", label.text) for label, value in pairs)
    if cells and _are_labels(cells[:1], cells[1:]):
        return labelled_line([(cells[0].text, CELL_SEPARATOR.join(cell.text for cell in cells[1:] if cell.text))])
    return labelled_line(("", cell.text) for cell in cells)


def _are_labels(labels: Row, values: Row) -> bool:
    filled = [cell for cell in values if cell.text]
    return all(map(_is_label, labels)) and bool(filled) and not any(map(_is_label, filled))


def _unused_headers(headers: list[str], body: Sequence[Row]) -> str:
    """Those of empty columns, which no row would show."""
    used = {at for row in body for at, cell in enumerate(row) if cell.text}
    return CELL_SEPARATOR.join(dict.fromkeys(header for at, header in enumerate(headers) if header and at not in used))


def _count_header_rows(rows: Sequence[Row]) -> int:
    """A wrong header makes every row state something false, so a table in doubt gets none."""
    if len(rows) < 2:
        return 0
    stressed = len(list(takewhile(lambda row: all(cell.is_stressed for cell in row if cell.text), rows)))
    if 0 < stressed < len(rows) and stressed <= _MOST_HEADER_ROWS:
        is_data = [any(is_figure(cell.text) for cell in row) for row in rows[1:stressed]]
        count = 1 + len(list(takewhile(lambda each: not each, is_data)))
    elif _opens_with_headers(rows):
        count = 1
    else:
        return 0
    while count < min(_MOST_HEADER_ROWS, len(rows) - 1) and _needs_subheaders(rows[count - 1], rows[count]):
        count += 1
    return count


def _opens_with_headers(rows: Sequence[Row]) -> bool:
    """For a table whose first row looks like the others."""
    first, *body = rows
    if _are_labels(first[::2], first[1::2]) or any(is_figure(cell.text) for cell in first):
        return False
    if _may_be_a_form(rows):
        return False
    if max(map(len, rows)) > 2 or (first[0].text and not body[0][0].text):  # a form has no value without a label
        return True
    # Below a header, the figures are all of a kind. In a form, a date follows a price.
    values = [row[1].text for row in body if len(row) > 1 and row[1].text]
    kinds = {_DIGITS.sub("", text) for text in values}
    is_a_column = len(values) > 1 and len(kinds) == 1 and all(map(_FIGURE.fullmatch, values))
    if len(first) != 2 or _FIGURE.fullmatch(first[1].text) or _FULL_NAME.fullmatch(first[1].text):
        return False
    return is_a_column


def _may_be_a_form(rows: Sequence[Row]) -> bool:
    """Two labels and two values to a row: words in the one pair of columns, and a mix of kinds in the other."""
    if len(rows) > _MOST_ROWS_OF_A_FORM or any(len(row) != 4 for row in rows):
        return False
    has_digits = [{any(map(str.isdigit, row[at].text)) for row in rows[1:] if row[at].text} for at in range(4)]
    return has_digits == [{False}, {False, True}] * 2


def _spread(row: Row, lowest: Row) -> list[str]:
    """A header that is not merged still stands over the empty cells after it, as far as the `lowest` headers go."""
    texts = [cell.text for cell in row]
    for at in range(2, min(len(row), len(lowest))):
        if not texts[at] and lowest[at].text and lowest[at - 1].text:
            texts[at] = texts[at - 1]
    return texts


def _needs_subheaders(above: Row, row: Row) -> bool:
    """Whether a header spans columns that the next row tells apart."""
    texts = _spread(above, row)
    spanned = [at for at in range(1, len(above)) if texts[at] == texts[at - 1] != ""]
    spanned = [at for at in spanned if above[at].is_repeat or not (above[at].text or (row[0].text and above[0].text))]
    named = [at for at in spanned if at < len(row) and row[at].text and not row[at].is_repeat]
    return bool(named) and not any(is_figure(cell.text) for cell in row)
