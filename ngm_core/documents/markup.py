"""HTML and EPUB, by way of Markdown. Word files pass through here too."""

import io
import posixpath
import warnings
import zipfile
from typing import Any
from urllib.parse import unquote

from ngm_core.documents.document import Converted
from ngm_core.documents.markdown import outline
from ngm_core.documents.tables import labelled_rows
from ngm_core.text.decoding import decode

_NOT_CONTENT = "head, script, style, noscript, template, svg, nav, button, select, body > footer, [hidden]"
_PLAIN = ["a", "img", "b", "strong", "i", "em", "u", "del", "s", "sub", "sup", "hr", "video"]
_MAX_SPAN = 100


def read_html(data: bytes) -> Converted:
    page = _parse(data)
    named = page.title.get_text() if page.title else ""
    converted = outline(_markdown(page))
    return converted._replace(title=converted.title or " ".join(named.split()))


def read_epub(data: bytes) -> Converted:
    book = zipfile.ZipFile(io.BytesIO(data))
    root = _parse(book.read("META-INF/container.xml"), "xml").rootfile["full-path"]
    package = _parse(book.read(root), "xml")
    files = {item["id"]: unquote(item["href"]) for item in package("item")}
    chapters = [posixpath.normpath(posixpath.join(root, "..", files[each["idref"]])) for each in package("itemref")]
    if "META-INF/encryption.xml" in book.namelist():
        locked = {unquote(each["URI"]) for each in _parse(book.read("META-INF/encryption.xml"), "xml")(URI=True)}
        if locked & set(chapters):  # fonts may be scrambled in any book
            raise ValueError("it is encrypted")
    title = " ".join(package.title.get_text().split()) if package.title else ""
    return outline(
        "\n\n".join([f"# {title}" if title else "", *(_markdown(_parse(book.read(each))) for each in chapters)])
    )


def _parse(data: bytes, parser: str = "lxml") -> Any:
    from bs4 import BeautifulSoup

    with warnings.catch_warnings(action="ignore"):  # that XHTML looks like XML
        return BeautifulSoup(decode(data, is_html=True), parser)


def _markdown(page: Any) -> str:
    from markdownify import MarkdownConverter

    for element in page.select(_NOT_CONTENT):
        element.extract()
    for table in reversed(page("table")):  # inner ones first
        rows = [row.find_all(["td", "th"], recursive=False) for row in table("tr")]
        if len(rows) < 2 or max(map(len, rows)) < 2 or table.find(["h1", "h2", "h3", "section"]):  # it is for layout
            for element in [table, *table(["thead", "tbody", "tr", "td", "th"])]:
                element.name = "div"
            continue
        lines = [*(each.get_text() for each in table("caption")), *labelled_rows(_grid(rows), _header_rows(rows))]
        table.clear()
        table.name = "section"
        table.extend(page.new_tag("p", string=line) for line in lines)
    escapes: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False}
    converter = MarkdownConverter(heading_style="ATX", strip=_PLAIN, wrap=True, wrap_width=None, bullets="-", **escapes)
    return converter.convert_soup(page).strip()


def _header_rows(rows: list[list[Any]]) -> int:
    """None where each row opens with a header of its own. One where nothing is marked, as in most Word files."""
    marked = next((at for at, row in enumerate(rows) if any(cell.name == "td" for cell in row)), 1)
    return marked or int(not all(row and row[0].name == "th" for row in rows))


def _grid(rows: list[list[Any]]) -> list[list[str]]:
    """A cell that spans several places is repeated in each."""

    def span(cell: Any, name: str) -> range:
        value = cell.get(name, "")
        return range(min(int(value), _MAX_SPAN) or 1 if value.isdecimal() else 1)

    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            places = dict.fromkeys((left + across for across in span(cell, "colspan")), cell.get_text(" "))
            for below in grid[top : top + len(span(cell, "rowspan"))]:
                below.update(places)
    return [[row.get(left, "") for left in range(max(row, default=-1) + 1)] for row in grid]
