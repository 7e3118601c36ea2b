"""Labels beside their values, with no header above them."""

from collections import Counter

import regex

from ngm_core.documents.records.clues import SAMPLE_ROWS, is_column_name, is_figure, kind_of
from ngm_core.documents.records.grid import GridCell, GridRow, Rows
from ngm_core.documents.tables import CELL_SEPARATOR, labelled_line

_DIGITS = regex.compile(r"-?\d[\d.,]*")
_LEAST_FIELD_NAMES = 0.5  # of its labels
_MOST_OF_ONE_SHAPE = 0.7  # of a form's values


def is_form(rows: Rows) -> bool:
    """Its labels are marked, or are what would head columns, or its values are of all sorts."""
    sample = [row for row in rows[: 2 * SAMPLE_ROWS] if not row.is_lone]
    if not sample:
        return False
    cells = [row.own_cells for row in sample]
    if all(map(has_marked_labels, cells)):
        return True
    if any(len(each) != 2 or is_figure(each[0]) for each in cells) or len(cells) < 2:
        return False
    labels, values = [each[0].text for each in cells], [each[1] for each in cells]
    if is_column_name(values[0].text) or len(set(labels)) < len(labels):
        return False
    shapes = Counter(_shape(cell) for cell in values[1:] if kind_of(cell) != "missing")
    is_mixed = len(shapes) > 1 and max(shapes.values()) <= _MOST_OF_ONE_SHAPE * shapes.total()
    field_names = sum(map(is_column_name, labels[1:])) / len(labels[1:])
    if sample[0].width or sample[0].is_stressed:  # a CSV file is seldom a form, and a form seldom opens in bold
        return is_mixed and field_names >= _LEAST_FIELD_NAMES
    return is_mixed or (field_names > _LEAST_FIELD_NAMES and (len(labels) > 2 or is_column_name(labels[0])))


def labelled_values(row: GridRow) -> list[tuple[GridCell, GridCell]]:
    """The (label, value) pairs of a row that has no header, if it reads as such."""
    cells = row.own_cells
    if has_marked_labels(cells) or (len(cells) == 2 and not is_figure(cells[0])):
        return list(zip(cells[::2], cells[1::2], strict=True))
    return []


def unheaded_text(row: GridRow) -> str:
    pairs = [(label.text, value.text) for label, value in labelled_values(row)]
    return labelled_line(pairs) or CELL_SEPARATOR.join(cell.text for cell in row.own_cells)


def has_marked_labels(cells: list[GridCell]) -> bool:
    def is_marked(label: GridCell, value: GridCell) -> bool:
        if label.text.endswith(":"):
            return not value.text.endswith(":")
        return label.is_stressed and not value.is_stressed and not is_figure(label)

    return len(cells) % 2 == 0 and all(map(is_marked, cells[::2], cells[1::2], strict=True))


def _shape(cell: GridCell) -> str:
    return _DIGITS.sub("9", cell.text) if is_figure(cell) else kind_of(cell)
