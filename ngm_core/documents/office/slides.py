"""PowerPoint files. A slide is a page, under its title, with its speaker's notes."""

from ngm_core.documents.blocks import Block, Converted, text_of
from ngm_core.documents.office.drawing_text import add_text_body
from ngm_core.documents.office.drawings import EMBEDDED_OBJECT, Drawings
from ngm_core.documents.office.flows import Flow
from ngm_core.documents.office.grids import Grid
from ngm_core.documents.office.package import A, Element, P, Package, Part, R, attribute, integer, is_true, local_name
from ngm_core.documents.office.slide_order import HIDDEN_SLIDE, Shape, Slide, in_reading_order, presentation

_TITLES = ("title", "ctrTitle")
_RUNNING = ("ftr", "hdr", "dt", "sldNum")
_PLACEHOLDER = f"*/{P}nvPr/{P}ph"
_FRAMES = (f"{P}spPr/{A}xfrm", f"{P}grpSpPr/{A}xfrm", f"{P}xfrm")
_USUAL_TEXT_SIZE = 1800  # in hundredths of a point
_LONGEST_TITLE = 150


def read_pptx(data: bytes) -> Converted:
    main = Package(data).main_part()
    if main.root.tag != f"{P}presentation":
        raise ValueError("it is not a presentation")
    deck = _Deck(main.package)
    slides = []
    names = dict.fromkeys(main.target(each.get(f"{R}id")) for each in main.root.iterfind(f"{P}sldIdLst/{P}sldId"))
    for number, name in enumerate(names, 1):
        if not name:
            raise ValueError(f"it lacks slide {number}")
        part = Part(main.package, name)
        if not is_true(part.root.get("show", "1")):
            deck.left_out.append(HIDDEN_SLIDE)
            continue
        slides.append(_SlideReader(part, deck).read(number))
    return presentation(slides, deck.left_out)


class _Template:
    """A layout or a master: where placeholders stand, and their bullets."""

    def __init__(self, part: Part) -> None:
        self.master_name = part.first_target("slideMaster")
        self.body_style = part.root.findall(f"{P}txStyles/{P}bodyStyle")
        self.by_index: dict[str, Element] = {}
        self.by_kind: dict[str, Element] = {}
        for shape in part.root.iter(f"{P}sp"):
            if (placeholder := shape.find(_PLACEHOLDER)) is not None:
                self.by_index.setdefault(placeholder.get("idx", ""), shape)
                self.by_kind.setdefault(placeholder.get("type", "body"), shape)


class _Deck:
    def __init__(self, package: Package) -> None:
        self.drawings = Drawings()
        self.left_out: list[str] = []
        self._package = package
        self._templates: dict[str, _Template] = {}

    def template(self, name: str) -> _Template | None:
        if name not in self._templates and self._package.has(name):
            self._templates[name] = _Template(Part(self._package, name))
        return self._templates.get(name)


class _SlideReader:
    def __init__(self, part: Part, deck: _Deck) -> None:
        self._part = part
        self._deck = deck
        self._layout = deck.template(part.first_target("slideLayout"))
        self._master = deck.template(self._layout.master_name) if self._layout else None
        self._title = ""

    def read(self, number: int) -> Slide:
        shapes = self._shapes(self._part.root.findall(f"{P}cSld/{P}spTree/*"))
        if not self._title and shapes and _looks_like_title(shapes):
            self._title = text_of(shapes.pop(0).blocks)
        return Slide(number, self._title, [block for shape in shapes for block in shape.blocks] + self._notes())

    def _shapes(self, elements: list[Element]) -> list[Shape]:
        shapes = []
        for element in elements:
            kind = attribute(element, _PLACEHOLDER, "type")
            if kind in _RUNNING or is_true(attribute(element, f"*/{P}cNvPr", "hidden")):
                continue
            inherited = self._inherited(element)
            blocks = self._blocks(element, inherited)
            if kind in _TITLES and not self._title:
                self._title = text_of(blocks)
            elif blocks:
                sizes = [integer(each.get("sz")) for each in element.iter(f"{A}rPr", f"{A}defRPr")]
                text_size = max(sizes, default=0) or _USUAL_TEXT_SIZE
                shapes.append(Shape(*_frame([element, *inherited]), blocks, text_size))
        return in_reading_order(shapes)

    def _inherited(self, shape: Element) -> list[Element]:
        placeholder = shape.find(_PLACEHOLDER)
        if placeholder is None or self._layout is None:
            return []
        kind, index = placeholder.get("type", "body"), placeholder.get("idx")
        found = [self._layout.by_index.get(index) if index else self._layout.by_kind.get(kind)]
        if self._master:
            found.append(self._master.by_kind.get("title" if kind in _TITLES else "body"))
        return [each for each in found if each is not None]

    def _blocks(self, shape: Element, inherited: list[Element]) -> list[Block]:
        if local_name(shape) == "grpSp":
            return [block for inner in self._shapes(list(shape)) for block in inner.blocks]
        flow = Flow()
        for body in shape.iterchildren(f"{P}txBody"):
            styles = [style for each in inherited for style in each.iterfind(f"{P}txBody/{A}lstStyle")]
            if inherited and self._master and attribute(shape, _PLACEHOLDER, "type") not in (*_TITLES, "subTitle"):
                styles += self._master.body_style
            add_text_body(flow, body, self._part, styles)
        for content in shape.iterfind(f"{A}graphic/{A}graphicData/*"):
            match local_name(content):
                case "tbl":
                    flow.add_table(self._grid(content))
                case "chart" | "relIds":
                    flow.blocks += self._deck.drawings.blocks(content, self._part, self._deck.left_out)
                case "oleObj":
                    self._deck.left_out.append(EMBEDDED_OBJECT)
        return flow.blocks

    def _grid(self, table: Element) -> Grid:
        # A new table has its header row switched on. With two columns it is as often a list of labels and values.
        has_header = is_true(attribute(table, f"{A}tblPr", "firstRow")) and len(table.findall(f"{A}tblGrid/*")) > 2
        has_labels = is_true(attribute(table, f"{A}tblPr", "firstCol"))
        grid = Grid()
        for row_number, row in enumerate(table.iterchildren(f"{A}tr")):
            grid.add_row()
            for column, cell in enumerate(row.iterchildren(f"{A}tc")):
                if is_true(cell.get("vMerge")):
                    grid.continue_above()
                elif is_true(cell.get("hMerge")):
                    grid.continue_left()
                else:
                    flow = Flow()
                    for body in cell.iterchildren(f"{A}txBody"):
                        add_text_body(flow, body, self._part)
                    box = flow.box(attribute(cell, f"{A}tcPr/{A}solidFill/*", "val"))
                    is_stressed = (has_header and row_number == 0) or (has_labels and column == 0)
                    grid.add(box._replace(is_bold=True) if is_stressed else box)
        return grid

    def _notes(self) -> list[Block]:
        notes = self._part.first_related("notesSlide")
        if notes is None:
            return []
        flow = Flow()
        for shape in notes.root.iter(f"{P}sp"):
            if attribute(shape, _PLACEHOLDER, "type") not in _RUNNING:
                for body in shape.iterchildren(f"{P}txBody"):
                    add_text_body(flow, body, notes)
        return flow.blocks


def _looks_like_title(shapes: list[Shape]) -> bool:
    """On a blank layout, people put a text box at the top, in larger type than the rest."""
    first_size, *other_sizes = (shape.text_size for shape in shapes)
    first, *more = shapes[0].blocks
    is_one_line = not more and first.kind == "paragraph" and len(first.text) <= _LONGEST_TITLE
    has_words = any(len(word) > 2 and word.isalpha() for word in first.text.split())
    return is_one_line and has_words and first_size > max(other_sizes, default=_USUAL_TEXT_SIZE)


def _frame(shapes: list[Element]) -> tuple[int, int, int, int]:
    """Left, top, width and height, from the first of `shapes` that has them."""
    frame = next((found for shape in shapes for path in _FRAMES for found in shape.iterfind(path)), None)
    left, top = (integer(attribute(frame, f"{A}off", name)) for name in ("x", "y"))
    width, height = (integer(attribute(frame, f"{A}ext", name)) for name in ("cx", "cy"))
    return left, top, width, height
