"""An HTML table: whether it holds data or only lays out the page, and where each of its cells lies."""

from collections.abc import Callable
from itertools import groupby, takewhile

from ngm_core.documents.blocks import Block, text_of
from ngm_core.documents.markup.page.tree import HEADINGS, Element
from ngm_core.documents.tables import CELL_SEPARATOR, Cell, table_blocks

_MOST_COLUMNS_SPANNED = 100
_MOST_PLACES_A_CELL = 200
_MOST_REPEATS_OF_THE_TEXT = 100
_SMALL_TABLE = 100_000  # characters
_LONGEST_DATA_CELL = 1000
_LONGEST_LONE_ROW = 200
_TOO_LARGE = "a table's merged cells cover too many places"

Reader = Callable[[Element], list[Block]]


def is_layout(table: Element) -> bool:
    rows = [_cells(row) for group in _row_groups(table) for row in group]
    filled = [[cell for cell in row if cell.size or cell.elements()] for row in rows]
    if table.get("role") in ("presentation", "none") or max(map(len, filled), default=0) < 2:
        return True
    cells = [cell for row in filled for cell in row]
    if len(rows) > 1 and any(each.tag in ("th", "thead", "caption") for each in [*cells, *table.elements()]):
        return False
    if len(rows) == 1 and (table.size > _LONGEST_LONE_ROW or any(_count_breaks(cell) > 1 for cell in cells)):
        return True
    return any(map(_holds_a_page, cells))


def is_list_of_entries(table: Element) -> bool:
    """One column under a head, as in a manual's table of functions."""
    has_head = any(each.tag == "thead" for each in table.elements())
    return has_head and all(len(_cells(row)) == 1 for group in _row_groups(table) for row in group)


def entry_blocks(table: Element, read: Reader) -> list[Block]:
    """The paragraphs of each entry stay together."""
    blocks = [block for each in table.elements() if each.tag == "caption" for block in read(each)]
    for row in (row for group in _row_groups(table) for row in group):
        for kind, run in groupby(read(row), lambda block: block.kind):
            parts = list(run)
            if kind == "paragraph":
                links = tuple(link for part in parts for link in part.links)
                parts = [Block("row", CELL_SEPARATOR.join(part.text for part in parts), links=links)]
            blocks += parts
    return blocks


def data_table_blocks(table: Element, read: Reader) -> list[Block]:
    groups = _row_groups(table)
    grid = [row for group in groups for row in _placed(group, read)]
    width = max((at + 1 for row in grid for at, cell in row.items() if not cell.is_repeat), default=0)
    if width * len(grid) > max(_MOST_PLACES_A_CELL * sum(map(len, grid)), _SMALL_TABLE):
        raise ValueError(_TOO_LARGE)
    rows = [[row.get(at, Cell("")) for at in range(width)] for row in grid]
    caption = text_of([block for each in table.elements() if each.tag == "caption" for block in read(each)])
    return table_blocks(rows, _declared_header_rows(table, groups, rows), caption)


def _holds_a_page(cell: Element) -> bool:
    for each in cell.walk():
        if each.tag in ("table", "h1", "pre") or (each.tag in HEADINGS and each.size < cell.size):
            return True
    return cell.size > _LONGEST_DATA_CELL and _count_breaks(cell) > 1


def _count_breaks(cell: Element) -> int:
    return sum(each.tag in ("p", "br", "li") for each in cell.walk())


def _row_groups(table: Element) -> list[list[Element]]:
    """The head first and the foot last, wherever they are written."""
    order = {"thead": 0, "tbody": 1, "tfoot": 2}
    groups = sorted((each for each in table.elements() if each.tag in order), key=lambda each: order[each.tag])
    return [[row for row in group.elements() if row.tag == "tr"] for group in groups]


def _cells(row: Element) -> list[Element]:
    return [each for each in row.elements() if each.tag in ("td", "th")]


def _declared_header_rows(table: Element, groups: list[list[Element]], rows: list[list[Cell]]) -> int | None:
    if any(each.tag == "thead" for each in table.elements()) and groups[0]:
        return sum(any(cell.text for cell in row) for row in rows[: len(groups[0])])
    tags = [[cell.tag for cell in _cells(row)] for group in groups for row in group]
    if all(row[:1] == ["th"] and "td" in row for row in tags):  # each row has a header of its own
        return 0
    marked = len(list(takewhile(lambda row: "td" not in row, tags)))
    return sum(any(cell.text for cell in row) for row in rows[:marked]) if 1 < marked < len(tags) else None


def _placed(rows: list[Element], read: Reader) -> list[dict[int, Cell]]:
    """Each row's cells by column."""
    grid: list[dict[int, Cell]] = [{} for _ in rows]
    places_left = _SMALL_TABLE + _MOST_PLACES_A_CELL * sum(len(row.children) for row in rows)
    text_left = _SMALL_TABLE + _MOST_REPEATS_OF_THE_TEXT * sum(row.size for row in rows)
    for top, row in enumerate(rows):
        left = 0
        for element in _cells(row):
            while left in grid[top]:
                left += 1
            blocks = read(element)
            is_stressed = element.tag == "th" or "data-bold" in row.attributes or _is_bold(element)
            cell = Cell(
                _cell_text(blocks) or _icon_name(element),
                is_stressed,
                links=tuple(link for each in blocks for link in each.links),
            )
            width = min(_span(element, "colspan") or 1, _MOST_COLUMNS_SPANNED)
            covered = grid[top : top + (_span(element, "rowspan") or len(rows))]
            places_left -= width * len(covered)
            text_left -= len(cell.text) * len(covered)
            if min(places_left, text_left) < 0:
                raise ValueError(_TOO_LARGE)
            if width * len(covered) > 1:
                for below in covered:
                    below.update(dict.fromkeys(range(left, left + width), cell._replace(is_repeat=True)))
            grid[top][left] = cell
    return grid


def _cell_text(blocks: list[Block]) -> str:
    """On one line. Figures on lines of their own must not run together, and the rows of an inner table stay apart."""
    lines: list[str] = []
    for block in blocks:
        if block.kind == "code":
            lines.append("`" + " ".join(block.text.split("\n")[1:-1]) + "`")
        elif block.kind == "row":
            lines.append(f"({block.text})")
        else:
            lines += block.text.split("\n")
    for at in range(len(lines) - 1):
        if lines[at][-1:].isdigit() and lines[at + 1][:1].isdigit():
            lines[at] += ","
    return " ".join(" ".join(lines).split())


def _icon_name(cell: Element) -> str:
    """What a tick or a cross says."""
    names = (each.get("aria-label") or each.get("title") for each in cell.walk() if each.tag in ("svg", "i", "span"))
    return next(filter(None, names), "")


def _span(cell: Element, name: str) -> int:
    value = cell.get(name).strip()[:9]
    return int(value) if value.isdecimal() else 1


def _is_bold(element: Element) -> bool:
    if element.tag in ("b", "strong") or element.tag in HEADINGS or "data-bold" in element.attributes:
        return True
    inner = [each for each in element.elements() if each.size]
    return bool(inner) and not element.has_own_text() and all(map(_is_bold, inner))
