"""The paragraphs and tables of a Word document's body, or of a header, a note or a text box."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ngm_core.documents.blocks import Block
from ngm_core.documents.office.drawings import EMBEDDED_OBJECT, Drawings
from ngm_core.documents.office.equations import linear
from ngm_core.documents.office.flows import Flow, Role
from ngm_core.documents.office.grids import Box, Grid
from ngm_core.documents.office.lines import PLAIN, Line, Look
from ngm_core.documents.office.package import Element, Part, R, W, attribute, integer, is_true, local_name
from ngm_core.documents.office.symbols import check_box, drawn
from ngm_core.documents.office.word_cleanup import DELETIONS, FIELD_MARK_KIND
from ngm_core.documents.office.word_fields import Fields
from ngm_core.documents.office.word_numbering import Numbering
from ngm_core.documents.office.word_styles import VALUE, Styles

SHOWN_LABEL = "label"  # a paragraph's attribute, for formats that store its number as it is shown
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WRAPPERS = {f"{W}{name}" for name in ("sdt", "sdtContent", "customXml", "ins", "moveTo")}
_PROPERTIES = {"pPr", "sdtPr", "sdtEndPr", "rt"}


@dataclass
class Shared:
    """What all the text of one document has in common."""

    styles: Styles
    numbering: Numbering
    cite: Callable[[Element, str], tuple[str, list[Block]]]  # from a reference and its own mark, to mark and note
    drawings: Drawings = field(default_factory=Drawings)
    left_out: list[str] = field(default_factory=list)


class Story:
    def __init__(self, shared: Shared, part: Part | None, is_in_margin: bool = False) -> None:
        self._shared = shared
        self._part = part
        self._is_in_margin = is_in_margin
        self._fields = Fields(is_in_margin)

    def read(self, container: Element, is_cell: bool = False) -> Flow:
        flow, line = Flow(is_cell), Line()
        for child in _unwrapped(container):
            match local_name(child):
                case "p":
                    line = self._paragraph(child, line, flow)
                case "tbl":
                    self._table(child, flow)
                case "bookmarkStart":
                    line.anchors.append(child.get(f"{W}name", ""))
                case "oMath" | "oMathPara":
                    flow.blocks += [Block("paragraph", text) for text in [linear(child)] if text]
                case "altChunk":
                    self._shared.left_out.append(EMBEDDED_OBJECT)
        flow.add_paragraph(line)
        return flow

    def _paragraph(self, paragraph: Element, line: Line, flow: Flow) -> Line:
        """Returns the line on which the next paragraph goes."""
        styles = self._shared.styles
        properties = paragraph.find(f"{W}pPr")
        style_id = attribute(properties, f"{W}pStyle", VALUE, styles.default_id)
        start = line.place()
        self._inline(paragraph, line, style_id)
        end_mark = None if properties is None else properties.find(f"{W}rPr")
        if end_mark is not None and any(each.tag in DELETIONS for each in end_mark):
            return line
        if attribute(properties, f"{W}framePr", f"{W}dropCap", "none") != "none":  # the next one's large first letter
            return line
        style = styles.paragraph(style_id, properties)
        if style.list_id and line.place() == start and styles.look(style_id, end_mark).is_hidden:
            return line
        label, depth = self._shared.numbering.next_label(style)
        flow.add_paragraph(line, Role(style.name, style.heading_level, paragraph.get(SHOWN_LABEL, label), depth))
        return Line()

    def _inline(self, container: Element, line: Line, style_id: str) -> None:
        for child in container:
            name = local_name(child)
            if name in ("oMath", "oMathPara"):
                line.add_equation(linear(child) if self._fields.shows_text else "")
            elif name == "r":
                self._run(child, line, style_id)
            elif name == "bookmarkStart":
                line.anchors.append(child.get(f"{W}name", ""))
            elif name == "hyperlink":
                start = line.place()
                self._inline(child, line, style_id)
                address = self._part.target(child.get(f"{R}id")) if self._part else ""
                bookmark = child.get(f"{W}anchor")
                line.link_from(start, f"{address}#{bookmark}" if bookmark else address)
            elif name == "fldSimple":
                self._fields.begin()
                self._fields.add_code(child.get(f"{W}instr", ""))
                self._fields.separate(line)
                self._inline(child, line, style_id)
                self._fields.end(line, PLAIN)
            elif name == "sdt" and (state := child.find(f"{W}sdtPr/{{*}}checkbox/{{*}}checked")) is not None:
                line.add(f" {check_box(any(map(is_true, state.values())))} ")
            elif name not in _PROPERTIES:
                self._inline(child, line, style_id)

    def _run(self, run: Element, line: Line, style_id: str) -> None:
        has_properties = len(run) > 0 and run[0].tag == f"{W}rPr"
        look = self._shared.styles.look(style_id, run[0] if has_properties else None)
        for child in run:
            name = local_name(child)
            if name == "fldChar":
                self._field_mark(child, line, look)
            elif name == "instrText":
                self._fields.add_code(child.text or "")
            elif name == "rPr" or not self._fields.shows_text:
                continue
            elif name == "t":
                line.add(drawn(child.text or "", look.font), look)
            elif name in _CHARACTERS:
                line.add(_CHARACTERS[name], look)
            elif name in ("sym", "symEx"):
                line.add(_symbol(child), look)
            elif name == "ruby":
                self._inline(child, line, style_id)
            elif name in ("footnoteReference", "endnoteReference") and not look.is_hidden:
                has_own_mark = is_true(child.get(f"{W}customMarkFollows"))
                self._cite(child, _own_mark(run) if has_own_mark else "", line, look)
                if has_own_mark:
                    return
            elif not look.is_hidden:
                self._drawing(child, line)

    def _field_mark(self, mark: Element, line: Line, look: Look) -> None:
        match mark.get(FIELD_MARK_KIND):
            case "begin":
                self._fields.begin(mark.find(f"{W}ffData"))
            case "separate":
                self._fields.separate(line)
            case "end":
                self._fields.end(line, look)

    def _cite(self, reference: Element, own_mark: str, line: Line, look: Look) -> None:
        mark, note = self._shared.cite(reference, own_mark)
        if mark and not look.is_struck:
            line.add_note_mark(mark)
            line.notes += note

    def _drawing(self, element: Element, line: Line) -> None:
        name = local_name(element)
        if name == "txbxContent":
            box = Story(self._shared, self._part, self._is_in_margin).read(element)
            line.attached += box.blocks
        elif name in ("chart", "relIds") and self._part:
            line.attached += self._shared.drawings.blocks(element, self._part, self._shared.left_out)
        elif name == "textpath" and element.get("string", "").strip():  # a watermark, or WordArt
            line.attached.append(Block("paragraph", " ".join(element.get("string").split())))
        elif name == "OLEObject":
            self._shared.left_out.append(EMBEDDED_OBJECT)
        elif not is_true(attribute(element, "{*}docPr", "hidden")):
            for child in element:
                self._drawing(child, line)

    def _table(self, table: Element, flow: Flow) -> None:
        grid = Grid(self._is_in_margin)
        for row in (each for each in _unwrapped(table) if each.tag == f"{W}tr"):
            properties = row.find(f"{W}trPr")
            header = None if properties is None else properties.find(f"{W}tblHeader")
            grid.add_row(is_header=header is not None and is_true(header.get(VALUE, "1")))
            grid.add(Box(), integer(attribute(properties, f"{W}gridBefore", VALUE)))
            for cell in (each for each in _unwrapped(row) if each.tag == f"{W}tc"):
                self._cell(cell, grid)
        flow.add_table(grid)

    def _cell(self, cell: Element, grid: Grid) -> None:
        properties = {local_name(each): each for each in cell.iterfind(f"{W}tcPr/*")}
        values = {name: each.get(VALUE, "continue") for name, each in properties.items()}
        columns = max(integer(values.get("gridSpan")), 1)
        if values.get("vMerge") == "continue" and len(grid.rows) > 1:
            grid.continue_above(columns)
        elif values.get("hMerge") == "continue":
            grid.continue_left(columns)
        else:
            fill = properties["shd"].get(f"{W}fill", "") if "shd" in properties else ""
            grid.add(self.read(cell, is_cell=True).box(fill), columns)


def _unwrapped(container: Element) -> Iterator[Element]:
    for child in container:
        if child.tag in _WRAPPERS:
            yield from _unwrapped(child)
        else:
            yield child


def _own_mark(run: Element) -> str:
    return "".join(each.text or _symbol(each) for each in run.iterchildren(f"{W}t", f"{W}sym")).strip() or "*"


def _symbol(element: Element) -> str:
    settings = {name.rpartition("}")[2]: value for name, value in element.items()}
    try:
        character = chr(int(settings.get("char", ""), 16))
    except ValueError, OverflowError:
        return ""
    shown = drawn(character, settings.get("font", ""))
    return shown if shown.isprintable() else " "
