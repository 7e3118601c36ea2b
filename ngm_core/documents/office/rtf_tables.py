"""RTF has no tables as such: paragraphs say how deep in one they are, and marks end its cells and rows."""

from bisect import bisect_right
from dataclasses import dataclass, field

from lxml import etree

from ngm_core.documents.office.package import Element, W
from ngm_core.documents.office.rtf_header import word_element
from ngm_core.documents.office.rtf_syntax import Control

ROW_CONTROLS = {"trowd", "trhdr", "trleft", "cellx", "clmgf", "clmrg", "clvmgf", "clvmrg", "clcbpat"}
_MERGES = {"clmrg": "hMerge", "clvmrg": "vMerge"}
_SAME_EDGE = 60  # in twentieths of a point
_DEEPEST_TABLE = 20


@dataclass
class _RowLayout:
    is_header: bool = False
    left: int = 0
    cells: list[dict[str, int]] = field(default_factory=lambda: [{}])  # each one's controls; the last is unfinished


@dataclass
class _Table:
    content: list[Element] = field(default_factory=list)  # of the cell that is being read
    cells: list[list[Element]] = field(default_factory=list)
    rows: list[tuple[_RowLayout, list[list[Element]]]] = field(default_factory=list)


class Tables:
    """Gathers paragraphs into Word's tables."""

    def __init__(self, colours: dict[int, str]) -> None:
        self._colours = colours
        self._open = [_Table()]  # the first stands for what is outside any table
        self._layouts = {False: _RowLayout(), True: _RowLayout()}  # by whether the row is nested

    def describe_row(self, control: Control, is_nested: bool) -> None:
        layout = self._layouts[is_nested]
        if control.name == "trowd":
            self._layouts[is_nested] = _RowLayout()
        elif control.name == "trhdr":
            layout.is_header = control.number != 0
        elif control.name == "trleft":
            layout.left = control.number or 0
        else:
            layout.cells[-1][control.name] = control.number or 0
            if control.name == "cellx":
                layout.cells.append({})

    def add_paragraph(self, paragraph: Element, depth: int) -> None:
        is_within_row = len(self._open) > 1 and bool(self._open[1].cells)
        self._at_depth(max(depth, is_within_row)).content.append(paragraph)

    def end_cell(self, depth: int) -> None:
        table = self._at_depth(depth)
        table.cells.append(table.content)
        table.content = []

    def end_row(self, is_nested: bool) -> None:
        table = self._at_depth(max(len(self._open) - 1, 2) if is_nested else 1)
        table.rows.append((self._layouts[is_nested], table.cells))
        table.cells = []

    def finished(self) -> list[Element]:
        return self._at_depth(0).content

    def _at_depth(self, depth: int) -> _Table:
        depth = min(depth, _DEEPEST_TABLE)
        while len(self._open) - 1 > depth:
            closed = self._open.pop()
            if closed.cells:
                closed.rows.append((_RowLayout(), closed.cells))
            self._open[-1].content += [self._element(closed), *closed.content]
        while len(self._open) - 1 < depth:
            self._open.append(_Table())
        return self._open[depth]

    def _element(self, table: _Table) -> Element:
        """A cell spans the columns whose right edges lie within it."""
        edges: list[int] = []
        used = (cell for layout, cells in table.rows for cell in layout.cells[: len(cells)])
        for edge in sorted({cell["cellx"] for cell in used if "cellx" in cell}):
            if not edges or edge - edges[-1] > _SAME_EDGE:
                edges.append(edge)
        element = etree.Element(f"{W}tbl")
        for layout, cells in table.rows:
            row = word_element(element, "tr")
            row_properties = word_element(row, "trPr")
            column = bisect_right(edges, layout.left)
            word_element(row_properties, "gridBefore", column)
            word_element(row_properties, "tblHeader", int(layout.is_header))
            for at, content in enumerate(cells):
                controls = layout.cells[at] if at < len(layout.cells) else {}
                end = max(bisect_right(edges, controls.get("cellx", 0)), column + 1)
                cell = word_element(row, "tc")
                properties = word_element(cell, "tcPr")
                word_element(properties, "gridSpan", end - column)
                word_element(properties, "shd").set(f"{W}fill", self._colours.get(controls.get("clcbpat", -1), ""))
                for name in _MERGES.keys() & controls.keys():
                    word_element(properties, _MERGES[name])
                cell.extend(content)
                column = end
        return element
