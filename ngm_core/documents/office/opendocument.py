"""OpenDocument text and presentations."""

import re
from collections.abc import Iterable, Iterator

from ngm_core.documents.blocks import Converted, text_of
from ngm_core.documents.office.flows import text_document
from ngm_core.documents.office.odf_objects import control_values
from ngm_core.documents.office.odf_styles import DRAW, OFFICE, STYLE, TEXT, Styles, settings_of
from ngm_core.documents.office.odf_text import Shared, Story
from ngm_core.documents.office.package import Element, Package, is_true
from ngm_core.documents.office.slide_order import HIDDEN_SLIDE, Shape, Slide, in_reading_order, presentation

_MANIFEST = "META-INF/manifest.xml"
_MARGINS = [f"{STYLE}{side}{pages}" for side in ("header", "footer") for pages in ("-first", "", "-left")]
_RUNNING = {"header", "footer", "date-time", "page-number"}
_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt|pc|px)")
_POINTS_IN = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}


class _File:
    def __init__(self, data: bytes, kind: str) -> None:
        package = Package(data)
        if package.has(_MANIFEST) and b":encryption-data" in package.read(_MANIFEST):
            raise ValueError("it is encrypted")
        self.content = package.xml("content.xml")
        self.common = package.xml("styles.xml") if package.has("styles.xml") else self.content
        body = self.content.find(f"{OFFICE}body/{OFFICE}{kind}")
        if body is None:
            raise ValueError(f"it is not an OpenDocument {kind}")
        self.body: Element = body
        regions = body.iterfind(f"{TEXT}tracked-changes/*[{TEXT}deletion]")
        self.shared = Shared(package, control_values(body), {settings_of(each).get("id", "") for each in regions})

    def styles_for(self, root: Element) -> Styles:
        """The content and the page styles each have automatic styles of their own, under the same names."""
        return Styles([*self.common.iterchildren(f"{OFFICE}styles"), *root.iterchildren(f"{OFFICE}automatic-styles")])


def read_odt(data: bytes) -> Converted:
    file = _File(data, "text")
    styles = file.styles_for(file.content)
    body = Story(file.shared, styles).read(file.body)
    story = Story(file.shared, file.styles_for(file.common), is_in_margin=True)
    margins = (
        margin for page in _page_styles_in_use(file, styles) for name in _MARGINS for margin in page.iterfind(name)
    )
    shown = [margin for margin in margins if is_true(margin.get(f"{STYLE}display", "true"))]
    return text_document(body, [block for margin in shown for block in story.read(margin).blocks], file.shared.left_out)


def _page_styles_in_use(file: _File, styles: Styles) -> Iterator[Element]:
    """Those that the text asks for, those that follow them, and the first if the text begins without asking."""
    pages = {page.get(f"{STYLE}name"): page for page in file.common.iter(f"{STYLE}master-page")}
    names = []
    for element in file.body.iter(f"{TEXT}p", f"{TEXT}h", "{*}table"):
        if element.getparent().tag != f"{TEXT}deletion":
            family = "table" if element.tag.endswith("table") else "paragraph"
            names.append(styles.properties(family, settings_of(element).get("style-name", "")).get("master-page-name"))
    if not names or not names[0]:
        names.insert(0, "Standard" if "Standard" in pages else next(iter(pages), None))
    for name in dict.fromkeys(names):
        while (page := pages.pop(name, None)) is not None:
            yield page
            name = page.get(f"{STYLE}next-style-name")


def read_odp(data: bytes) -> Converted:
    """A slide is a page, under its title, with its speaker's notes."""
    file = _File(data, "presentation")
    styles = file.styles_for(file.content)
    story = Story(file.shared, styles)
    slides = []
    for number, page in enumerate(file.body.iterchildren(f"{DRAW}page"), 1):
        if styles.properties("drawing-page", page.get(f"{DRAW}style-name", "")).get("visibility") == "hidden":
            file.shared.left_out.append(HIDDEN_SLIDE)
            continue
        titles = [shape for shape in page if settings_of(shape).get("class") == "title"][:1]
        slide_title = text_of(story.read(titles).blocks)
        shapes = _shapes((shape for shape in page if shape not in titles), story)
        shapes += _shapes(page.iterfind("{*}notes/*"), story)
        slides.append(Slide(number, slide_title, [block for shape in shapes for block in shape.blocks]))
    return presentation(slides, file.shared.left_out)


def _shapes(elements: Iterable[Element], story: Story) -> list[Shape]:
    shapes = []
    for element in elements:
        settings = settings_of(element)
        if settings.get("class") in _RUNNING or is_true(settings.get("placeholder")):
            continue
        if element.tag != f"{DRAW}g":
            left, top, width, height = (_points(settings.get(name, "")) for name in ("x", "y", "width", "height"))
            shapes.append(Shape(left, top, width, height, story.read([element]).blocks))
        elif inner := _shapes(element, story):
            left, top = min(each.left for each in inner), min(each.top for each in inner)
            right = max(each.left + each.width for each in inner)
            bottom = max(each.top + each.height for each in inner)
            shapes.append(Shape(left, top, right - left, bottom - top, [b for each in inner for b in each.blocks]))
    return in_reading_order([shape for shape in shapes if shape.blocks])


def _points(length: str) -> float:
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _POINTS_IN[found[2]] if found else 0.0
