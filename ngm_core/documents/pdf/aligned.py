"""Tables that only the alignment of their text makes."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from ngm_core.documents.pdf.lines import MARKER, Line
from ngm_core.documents.pdf.page import Box, Page, Rule
from ngm_core.documents.pdf.table import Extent, Row, Table, overlapped
from ngm_core.documents.pdf.table_rows import logical_rows
from ngm_core.documents.tables import is_figure

_WIDEST_PITCH = 3.4  # between the baselines of two rows
_WRAP_PITCH = 1.45
_NARROWEST_GUTTER = 0.5
_CLEAR_GUTTER = 1.4  # justified prose has few gaps as wide
_ALIGNED = 0.35
_MOST_WRAPPED_LINES = 14
_MOST_COLUMNS = 60
_MOST_RETRIED = 20  # lines


def with_aligned_tables(lines: list[Line], page: Page, is_code: dict[Line, bool]) -> Iterator[Line | Table]:
    """The lines of one column, with each table in place of its own."""
    done = at = 0
    while at < len(lines):
        if not _is_parted(lines[at]) or is_code[lines[at]]:
            at += 1
            continue
        start, end = _start(lines, at, done), _end(lines, at)
        if table := _table(lines[start:end], page, is_code):
            yield from lines[done:start]
            yield table
            done = end
        # A line of prose with one wide gap may have hidden the table that follows it.
        at = end if table or end - at > _MOST_RETRIED else at + 1
    yield from lines[done:]


def lone_row(line: Line, page: int) -> Table:
    """For the first or last row of a table, alone on its page."""
    columns = [(piece.left, piece.right) for piece in line.pieces]
    return Table(Box(line.left, line.top, line.right, line.bottom), columns, [[[piece] for piece in line.pieces]], page)


def _is_parted(line: Line) -> bool:
    """A numbered item is not."""
    pieces = line.pieces
    if len(pieces) == 2 and MARKER.fullmatch(pieces[0].text) and not is_figure(pieces[1].text):
        return False
    return 1 < len(pieces) <= _MOST_COLUMNS


def _open_gaps(row: Line, line: Line) -> int:
    """How many of the row's gaps the line leaves open."""
    count = 0
    for before, after in pairwise(row.pieces):
        start, widest = before.right, 0.0
        for piece in line.pieces:
            if piece.right > start and piece.left < after.left:
                start, widest = piece.right, max(widest, piece.left - start)
        count += max(widest, after.left - start) > _NARROWEST_GUTTER * row.size
    return count


def _start(lines: list[Line], at: int, earliest: int) -> int:
    """A wrapped cell can begin above the rest of its row, and a header can stand over several columns."""
    row, start = lines[at], at
    while start > max(earliest, at - 2):
        line = lines[start - 1]
        is_close = lines[start].baseline - line.baseline < _WRAP_PITCH * row.size and line.size == row.size
        if not is_close or line.left < row.pieces[0].right or _open_gaps(row, line) < len(row.pieces) - 2:
            break
        start -= 1
    return start


def _end(lines: list[Line], start: int) -> int:
    last = start  # the last line with several cells
    end = start + 1
    for at in range(start + 1, len(lines)):
        line, above, row = lines[at], lines[at - 1], lines[last]
        pitch = (line.baseline - above.baseline) / row.size
        if pitch > _WIDEST_PITCH or line.size > 1.2 * row.size or at - last > _MOST_WRAPPED_LINES:
            break
        if len(line.pieces) > _MOST_COLUMNS:
            break
        open_gaps, gaps = _open_gaps(row, line), len(row.pieces) - 1
        if len(line.pieces) > 1:
            if open_gaps < gaps / 2 or (last > start and _opens_table(line, row, pitch)):
                break
            last, end = at, at + 1
        elif open_gaps < gaps or (line.left < row.pieces[0].right and _is_heading(lines, at, row)):
            break
        elif end == at and pitch < _WRAP_PITCH and (line.left > row.pieces[0].right or line.text[:1].islower()):
            end = at + 1
    return end


def _opens_table(line: Line, above: Line, pitch: float) -> bool:
    has_figures = any(is_figure(piece.text) for piece in line.pieces)
    return line.is_bold and not above.is_bold and not has_figures and pitch > _WRAP_PITCH


def _is_heading(lines: list[Line], at: int, row: Line) -> bool:
    """Of another table, as opposed to a name for a group of rows."""
    if at + 1 == len(lines) or len(following := lines[at + 1].pieces) < 2:
        return False
    is_wordy = not any(is_figure(piece.text) for piece in following)
    return (
        is_wordy
        and any(is_figure(piece.text) for piece in row.pieces)
        and not lines[at].text[:1].islower()
        and lines[at].baseline - lines[at - 1].baseline > _WRAP_PITCH * row.size
    )


def _table(lines: list[Line], page: Page, is_code: dict[Line, bool]) -> Table | None:
    parted = [line for line in lines if len(line.pieces) > 1 and any(map(str.isalnum, line.text))]
    if len(parted) < 2 or sum(is_code[line] for line in lines) > 0.6 * len(lines):
        return None
    columns = _columns(lines)
    if not 1 < len(columns) <= _MOST_COLUMNS or not _is_aligned(parted, columns):
        return None
    table = in_columns(lines, columns, page.number, page.horizontals)
    return table if len(table.rows) > 1 else None


def in_columns(lines: list[Line], columns: list[Extent], page: int, horizontals: list[Rule]) -> Table:
    levels = [_cells(line, columns) for line in lines]
    _spread_headers(levels)
    box = Box(columns[0][0], lines[0].top, columns[-1][1], lines[-1].bottom)
    rules = [rule for rule in horizontals if _crosses(rule, box, columns)]
    rows = logical_rows(levels, columns, rules)
    header_rows = 1 if len(rows) > 1 and _has_ruled_header(rows, rules) else None
    return Table(box, columns, rows, page, header_rows=header_rows, lines=lines)


def _has_ruled_header(rows: list[Row], rules: list[Rule]) -> bool:
    """Whether a line stands under the first row, as under no other but that of a total."""
    first, second = ([line for cell in row for line in cell] for row in rows[:2])
    is_plain = all(len(cell) < 3 for cell in rows[0]) and len(set(first)) == len(first)
    is_ruled = bool(rules) and first[0].baseline < rules[0].at < second[0].baseline
    return (
        is_plain and is_ruled and len(rules) < min(3, len(rows) - 1) and not any(is_figure(each.text) for each in first)
    )


def _crosses(rule: Rule, box: Box, columns: list[Extent]) -> bool:
    return box.top < rule.at < box.bottom and len(overlapped(columns, rule.start, rule.end)) > 1


def _columns(lines: list[Line]) -> list[Extent]:
    """The fullest lines come first, so that a cell over several columns does not make them one."""
    columns: list[Extent] = []
    most = max(len(line.pieces) for line in lines)
    for at, line in sorted(enumerate(lines), key=lambda each: (-len(each[1].pieces), -each[0])):
        is_upper_header = at == 0 and len(line.pieces) < most
        for piece in line.pieces:
            match overlapped(columns, piece.left, piece.right):
                case [] if not (is_upper_header and _is_between(piece, columns)):
                    columns = sorted([*columns, (piece.left, piece.right)])
                case [place]:
                    columns[place] = min(columns[place][0], piece.left), max(columns[place][1], piece.right)
        if len(columns) > _MOST_COLUMNS:
            return columns
    # A header on the left of its column need not reach the figures on its right.
    users: list[set[int]] = [set() for _ in columns]
    for at, line in enumerate(lines):
        for piece in line.pieces:
            if len(places := overlapped(columns, piece.left, piece.right)) == 1:
                users[places[0]].add(at)
    for at in reversed(range(len(columns) - 1)):
        if not users[at] & users[at + 1] and {0} in (users[at], users[at + 1]):
            columns[at : at + 2] = [(columns[at][0], columns[at + 1][1])]
            users[at : at + 2] = [users[at] | users[at + 1]]
    return columns


def _is_between(piece: Line, columns: list[Extent]) -> bool:
    return bool(columns) and columns[0][1] < piece.left and piece.right < columns[-1][0]


def _is_aligned(lines: list[Line], columns: list[Extent]) -> bool:
    size = lines[0].size
    held: list[list[Line]] = [[] for _ in columns]
    pieces = [piece for line in lines for piece in line.pieces]
    for piece in pieces:
        if len(places := overlapped(columns, piece.left, piece.right)) == 1:
            held[places[0]].append(piece)
    if sum(map(len, held)) < 0.75 * len(pieces) or sum(len(each) > 1 for each in held) < max(2, len(columns) / 2):
        return False
    gaps = [after.left - before.right for line in lines for before, after in pairwise(line.pieces)]
    if min(after[0] - before[1] for before, after in pairwise(columns)) > _CLEAR_GUTTER * size:
        return True
    is_flush = [_is_flush(each, size) for each in held[1:] if len(each) > 1]
    return sum(is_flush) > len(is_flush) / 2 and (len(lines) > 2 or max(gaps) > 2 * _CLEAR_GUTTER * size)


def _is_flush(pieces: list[Line], size: float) -> bool:
    """On the left, in the middle, or on the right, where prose is flush too and so only short cells count."""
    shares = (0, 0.5, 1) if median(len(piece.text) for piece in pieces) < 16 else (0, 0.5)
    for share in shares:
        places = [piece.left + share * piece.width for piece in pieces]
        usual = median(places)
        if sum(abs(place - usual) < _ALIGNED * size for place in places) >= max(2, 0.7 * len(places)):
            return True
    return False


def _cut(piece: Line, columns: list[Extent]) -> list[Line]:
    """Where the widest cells of two columns nearly touch."""
    groups = [[piece.spans[0]]]
    for before, span in pairwise(piece.spans):
        last, first = overlapped(columns, before.left, before.right), overlapped(columns, span.left, span.right)
        if last and len(first) == 1 and last[-1] < first[0]:
            start, end = columns[first[0]]
            if min(abs(span.left - start), abs(span.right - end)) < _ALIGNED * span.size:
                groups.append([])
        groups[-1].append(span)
    return [piece] if len(groups) == 1 else [Line(group) for group in groups]


def _cells(line: Line, columns: list[Extent]) -> Row:
    row: Row = [[] for _ in columns]
    for piece in (part for whole in line.pieces for part in _cut(whole, columns)):
        after = sum(start < piece.left for start, _ in columns)
        places = overlapped(columns, piece.left, piece.right) or [max(after - 1, 0), min(after, len(columns) - 1)]
        cell = row[places[0]]
        cell.append(piece)
        for place in places[1:]:
            row[place] = cell
    return row


def _spread_headers(levels: list[Row]) -> None:
    """Over "Day, Week, Day, Week", each of two headers stands for two columns, wherever it is set."""
    for upper, lower in pairwise(levels[:3]):
        names = [" ".join(line.text for line in cell) for cell in lower]
        start = next((at for at, name in enumerate(names) if name and names.count(name) > 1), len(names))
        groups = names.count(names[start]) if start < len(names) else 0
        if not groups or is_figure(names[start]):
            continue
        period = names.index(names[start], start + 1) - start
        end = start + groups * period
        headers = list({id(cell): cell for cell in upper[start:end] if cell}.values())
        if len(headers) == groups and names[start:end] == names[start : start + period] * groups:
            upper[start:end] = [header for header in headers for _ in range(period)]
