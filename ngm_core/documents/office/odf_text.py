"""The paragraphs, lists, tables and frames of an OpenDocument file."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from ngm_core.documents.office.counters import DEEPEST_LEVEL
from ngm_core.documents.office.drawings import EMBEDDED_OBJECT
from ngm_core.documents.office.equations import linear
from ngm_core.documents.office.flows import Flow, Role, note_blocks
from ngm_core.documents.office.grids import WIDEST_SPAN, Grid
from ngm_core.documents.office.lines import PAGE_NUMBER, PLAIN, Line, Look
from ngm_core.documents.office.odf_lists import Lists, OpenList
from ngm_core.documents.office.odf_objects import chart_blocks, field_value
from ngm_core.documents.office.odf_styles import DRAW, HREF, OFFICE, TABLE, TEXT, Styles, settings_of
from ngm_core.documents.office.package import Element, Package, integer, is_true, local_name
from ngm_core.documents.office.symbols import drawn

_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
_UNSHOWN = {"annotation", "placeholder", "number", "ruby-text", "script", "hidden-paragraph", "list-item"}
_CONTAINERS = {"section", "index-title", "index-body", "bibliography", "numbered-paragraph"}
_CONTAINERS |= {"region-left", "region-center", "region-right"}
_ROW_GROUPS = {f"{TABLE}table-{name}" for name in ("header-rows", "rows", "row-group")}


@dataclass
class Shared:
    """What all the text of one file has in common."""

    package: Package
    controls: dict[str, str] = field(default_factory=dict)
    deletions: set[str] = field(default_factory=set)  # the ids of tracked changes
    objects_read: set[str] = field(default_factory=set)
    left_out: list[str] = field(default_factory=list)


class Story:
    def __init__(self, shared: Shared, styles: Styles, is_in_margin: bool = False) -> None:
        self._shared = shared
        self._styles = styles
        self._lists = Lists(styles)
        self._is_in_margin = is_in_margin
        self._open_deletions: set[str] = set()

    def read(self, elements: Iterable[Element], is_cell: bool = False) -> Flow:
        flow = Flow(is_cell)
        for element in elements:
            self._block(element, flow)
        return flow

    def _block(self, element: Element, flow: Flow, within: OpenList | None = None) -> None:
        name = local_name(element)
        if name in ("p", "h"):
            self._paragraph(element, flow)
        elif name == "list":
            self._list(element, flow, within)
        elif name == "table":
            self._table(element, flow)
        elif name in _CONTAINERS and not _is_hidden(element):
            for child in element:
                self._block(child, flow)
        elif element.tag.startswith(DRAW):
            self._drawing(element, line := Line())
            flow.add_paragraph(line)

    def _list(self, element: Element, flow: Flow, outer: OpenList | None) -> None:
        opened = self._lists.open(element, outer)
        for item in element:
            is_labelled = local_name(item) == "list-item"
            for child in item:
                if is_labelled and child.tag in (f"{TEXT}p", f"{TEXT}h"):
                    self._paragraph(child, flow, self._lists.item_label(item, opened), opened.depth)
                elif child.tag == f"{TEXT}h":
                    self._paragraph(child, flow, label="")
                else:
                    self._block(child, flow, opened)
                is_labelled &= child.tag in (f"{TEXT}number", f"{TEXT}soft-page-break")

    def _paragraph(self, element: Element, flow: Flow, label: str | None = None, depth: int = 0) -> None:
        if any(_is_hidden(each) for each in element.iterchildren(f"{TEXT}hidden-paragraph")):
            return
        style_name = element.get(f"{TEXT}style-name", "")
        properties = self._styles.properties("paragraph", style_name)
        level = integer(properties.get("default-outline-level"))
        if element.tag == f"{TEXT}h":
            level = max(integer(element.get(f"{TEXT}outline-level"), level), 1)
        level = min(max(level, 0), DEEPEST_LEVEL + 1)
        if label is None:
            label = self._lists.heading_label(element, level) if element.tag == f"{TEXT}h" else ""
        line = Line()
        self._inline(element, line, self._styles.look("paragraph", style_name, PLAIN))
        role = Role(heading_level=level, label=label, depth=depth)
        if properties.get("role") == "title":
            role = role._replace(name="title")
        elif properties.get("role") == "caption":
            role = role._replace(name="caption")
        flow.add_paragraph(line, role)

    def _inline(self, element: Element, line: Line, look: Look) -> None:
        self._add(element.text, line, look)
        for child in element:
            self._inline_child(child, line, look)
            self._add(child.tail, line, look)

    def _add(self, text: str | None, line: Line, look: Look) -> None:
        if text and not self._open_deletions:
            line.add(drawn(text.replace("\n", " "), look.font), look)

    def _inline_child(self, child: Element, line: Line, look: Look) -> None:
        name = local_name(child)
        is_shown = not (look.is_hidden or look.is_struck or self._open_deletions)
        if child.tag.startswith(DRAW):
            if is_shown:
                self._drawing(child, line)
        elif name == "span":
            self._inline(child, line, self._styles.look("text", child.get(f"{TEXT}style-name", ""), look))
        elif name in _CHARACTERS:
            line.add(_CHARACTERS[name], look)
        elif name == "a":
            start = line.place()
            self._inline(child, line, look)
            line.link_from(start, _link_target(child.get(HREF, "")))
        elif name in ("bookmark-ref", "reference-ref"):
            start = line.place()
            self._inline(child, line, look)
            line.link_from(start, f"#{child.get(f'{TEXT}ref-name', '')}")
        elif name in ("bookmark", "bookmark-start", "reference-mark", "reference-mark-start"):
            line.anchors.append(child.get(f"{TEXT}name", ""))
        elif name == "note":
            if is_shown:
                self._note(child, line)
        elif name == "note-ref" and look.position == "superscript" and is_shown:
            line.add_note_mark(child.text or "")
        elif name == "change-start":
            self._open_deletions |= {child.get(f"{TEXT}change-id")} & self._shared.deletions
        elif name == "change-end":
            self._open_deletions.discard(child.get(f"{TEXT}change-id"))
        elif name == "fieldmark":
            line.add(f" {field_value(child)} ", look)
        elif name in ("page-number", "page-count") and self._is_in_margin:
            line.add(PAGE_NUMBER)
        elif name not in _UNSHOWN and not _is_hidden(child):
            self._inline(child, line, look)

    def _note(self, note: Element, line: Line) -> None:
        mark = note.findtext(f"{TEXT}note-citation", "").strip() or "*"
        line.add_note_mark(mark)
        line.notes += note_blocks(mark, self.read(note.iterfind(f"{TEXT}note-body/*")).blocks)

    def _drawing(self, element: Element, line: Line) -> None:
        """A frame holds the same thing in several forms, the best first."""
        name = local_name(element)
        if settings_of(element).get("display") == "none":
            return
        if name == "control":
            line.add(f" {self._shared.controls.get(element.get(f'{DRAW}control', ''), '')} ")
        elif name == "object":
            self._object(element, line)
        elif name == "object-ole":
            self._shared.left_out.append(EMBEDDED_OBJECT)
        elif name == "frame" and len(element) and element[0].tag.startswith(DRAW):
            self._drawing(element[0], line)
        else:
            line.attached += self.read(element).blocks

    def _object(self, element: Element, line: Line) -> None:
        name = posixpath.normpath(posixpath.join(unquote(element.get(HREF, "")), "content.xml"))
        root = next(element.iterchildren("{*}math"), None)
        if root is None and element.get(HREF) and name not in self._shared.objects_read:
            self._shared.objects_read.add(name)
            root = self._shared.package.xml(name) if self._shared.package.has(name) else None
        if root is not None and local_name(root) == "math":
            line.add_equation(linear(root))
        elif root is not None and root.find(f"{OFFICE}body/{OFFICE}chart") is not None:
            line.attached += chart_blocks(root)
        else:
            self._shared.left_out.append(EMBEDDED_OBJECT)

    def _table(self, table: Element, flow: Flow) -> None:
        grid = Grid(self._is_in_margin)
        self._rows(table, grid, is_header=False)
        flow.add_table(grid)

    def _rows(self, parent: Element, grid: Grid, is_header: bool) -> None:
        """A row that is repeated says nothing new, so it is read once."""
        for child in parent:
            if child.tag in _ROW_GROUPS:
                self._rows(child, grid, is_header=child.tag == f"{TABLE}table-header-rows")
            elif child.tag == f"{TABLE}table-row":
                grid.add_row(is_header)
                self._cells(child, grid)

    def _cells(self, row: Element, grid: Grid) -> None:
        still_spanned = 0  # places to come that the last cell covers
        for cell in row:
            times = min(integer(cell.get(f"{TABLE}number-columns-repeated"), 1), WIDEST_SPAN)
            if cell.tag == f"{TABLE}covered-table-cell":
                grid.continue_left(min(times, still_spanned))
                grid.continue_above(times - still_spanned)
                still_spanned = max(still_spanned - times, 0)
            elif cell.tag == f"{TABLE}table-cell":
                grid.continue_left(still_spanned)  # some programs leave out the covered cells
                properties = self._styles.properties("table-cell", cell.get(f"{TABLE}style-name", ""))
                box = self.read(cell, is_cell=True).box(properties.get("background-color", "").removeprefix("#"))
                for _ in range(times):
                    grid.add(box)
                still_spanned = max(integer(cell.get(f"{TABLE}number-columns-spanned"), 1) - 1, 0)
        grid.continue_left(still_spanned)


def _is_hidden(element: Element) -> bool:
    """Also a control that shows its prompt. A conditional section is hidden while its condition holds."""
    settings = settings_of(element)
    is_prompt = is_true(settings.get("showing-place-holder"))
    return settings.get("display") == "none" or is_true(settings.get("is-hidden")) or is_prompt


def _link_target(address: str) -> str:
    """A relative address starts from inside the file, as if that were a folder."""
    return address.removeprefix("../")
