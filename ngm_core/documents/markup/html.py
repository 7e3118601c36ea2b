"""Web pages."""

from ngm_core.documents.blocks import Block, Converted, text_of
from ngm_core.documents.markup.page.main_content import keep_main_content
from ngm_core.documents.markup.page.tree import Element, Page, parse
from ngm_core.documents.markup.page.visibility import keep_visible
from ngm_core.documents.markup.page.walker import blocks_of
from ngm_core.text.decoding import decode


def read_html(data: bytes) -> Converted:
    page = visible_page(decode(data, is_html=True))
    heading = keep_main_content(page)
    title = text_of(blocks_of(Element("body", {}, [heading]))) if heading else ""
    return Converted(blocks_of(page.body), title=title, fallback_title=page.title)


def html_blocks(text: str) -> list[Block]:
    """Of a fragment, such as a mail's body: all that is shown, with nothing taken for navigation."""
    return blocks_of(visible_page(text).body)


def visible_page(text: str, style_sheet: str = "") -> Page:
    page = parse(text)
    page = page._replace(style_sheet=style_sheet + page.style_sheet)
    keep_visible(page)
    return page
