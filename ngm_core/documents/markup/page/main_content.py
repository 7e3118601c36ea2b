"""Takes a site's furniture out of a page. Whatever is in doubt stays."""

import re

from ngm_core.documents.markup.page.banners import is_cookie_banner
from ngm_core.documents.markup.page.navigation import (
    drop_contents_title,
    is_introduced,
    is_mostly_links,
    is_navigation,
    is_trail,
)
from ngm_core.documents.markup.page.tree import BLOCK_TAGS, HEADINGS, Element, Page

_TITLE_SEPARATOR = re.compile(r"\s+[-|–—·•»:]+\s+")
_HOME = re.compile(r"(?:https?://[^/]+|\.*)/(?:index\.\w+)?|https?://[^/]+|index\.\w+")
_HEADER_NAMES = {"header", "site-header", "masthead", "top-header", "main-header"}
_FOOTER_NAMES = {"footer", "site-footer", "page-footer", "main-footer", "colophon"}
_HAVE_OWN_FOOTERS = {"section", "blockquote", "figure", "li", "details", "table"}
_IMPRINT = re.compile(r"©|copyright|all rights reserved|last updated|(?:powered|generated) by", re.IGNORECASE)
_LINK_SHARE_OF_UNNAMED_MENU = 0.8
_LONGEST_LEAD_IN = 200  # characters of text before a page's content is taken to have begun


def keep_main_content(page: Page) -> Element | None:
    """Returns the page's own main heading, which it also makes an <h1>."""
    heading = _main_heading(page)
    _Pruner(page.body, heading).prune(page.body, in_content=False, in_section=False)
    if heading is not None:
        heading.tag = "h1"
    return heading


def _main_heading(page: Page) -> Element | None:
    """The first heading that <title> names, unless that is the site's name; or else the only <h1>."""
    headings = _headings(page.body, skips_headers=False)
    mains = [each for each in page.body.walk() if _is_main(each)]
    in_main = [heading for main in mains[:1] for heading in _headings(main, skips_headers=False)]
    own = _headings(page.body, skips_headers=True)
    title = page.title.casefold()
    names = {title, *_TITLE_SEPARATOR.split(title)}
    for candidates in (in_main, own, headings):
        tops = [heading for heading in candidates if heading.tag == "h1"]
        named = [heading for heading in candidates[:1] + tops if heading.text().casefold() in names]
        if len(tops) == 1:
            return tops[0]
        if named:
            return named[0]
    return next((each for each in own[:1] if any("refentrytitle" in inner.classes for inner in each.walk())), None)


def _headings(parent: Element, skips_headers: bool) -> list[Element]:
    found = []
    for child in parent.elements():
        if child.tag in HEADINGS and child.size:
            is_site_name = child.linked_size == child.size and any(
                _HOME.fullmatch(each.get("href")) for each in child.walk()
            )
            found += [] if is_site_name else [child]
        elif child.size and not _holds_site_name(child, skips_headers):
            found += _headings(child, skips_headers and not _is_main(child) and child.tag != "article")
    return found


def _holds_site_name(element: Element, in_any_header: bool) -> bool:
    if element.tag == "nav":
        return is_mostly_links(element)
    return in_any_header and _is_header(element) and element.linked_size > 0


class _Pruner:
    def __init__(self, body: Element, heading: Element | None) -> None:
        self._heading = heading
        self._page_size = body.size
        self._has_main = any(_is_main(each) and each.size for each in body.walk())
        self._is_in_site = self._has_main or any(each.tag == "nav" for each in body.walk())
        self._holders: set[Element] = set()  # of the main heading or the main content
        self._find_holders(body)
        self._page_level = _page_level_elements(body)
        self._has_begun = False
        self._size_before = 0
        self._open_site_headers = 0  # one stays for the sake of its heading, but loses its menu

    def prune(self, parent: Element, in_content: bool, in_section: bool) -> None:
        kept: list[Element | str] = []
        for child in parent.children:
            if isinstance(child, str):
                self._size_before += len(child.strip())
            elif self._is_furniture(child, in_content, in_section) and not is_introduced(child, kept):
                drop_contents_title(kept)
                kept.append(" ")
                continue
            elif child.children:
                is_content = in_content or _is_main(child) or child.tag == "article"
                is_site_header = not is_content and _is_header(child)
                self._open_site_headers += is_site_header
                self._has_begun |= child is self._heading or (self._heading is None and child.tag in HEADINGS)
                self.prune(child, is_content, in_section or child.tag in _HAVE_OWN_FOOTERS)
                self._open_site_headers -= is_site_header
            kept.append(child)
        parent.children = kept

    def _find_holders(self, element: Element) -> bool:
        holds = [self._find_holders(child) for child in element.elements() if child.size]
        if any(holds) or element is self._heading or _is_main(element):
            self._holders.add(element)
        return element in self._holders

    def _is_furniture(self, element: Element, in_content: bool, in_section: bool) -> bool:
        if element in self._holders or (element.tag not in BLOCK_TAGS and element.tag != "a"):
            return False
        if element.size == self._page_size and element.linked_size < element.size / 2:
            return False  # the whole page, in a tag that was misused or left open
        if is_navigation(element):
            return True
        if element.tag in ("div", "aside", "section", "dialog", "form") and is_cookie_banner(element, in_content):
            return True
        is_at_top = not self._has_begun and self._size_before < _LONGEST_LEAD_IN
        if is_at_top and (is_trail(element) or (self._heading and _is_menu(element))):
            return True
        if in_content:
            return False
        is_beside_content = self._has_main or self._open_site_headers or element.tag == "aside"
        if is_beside_content and _is_menu(element):
            return True
        if in_section:
            return False
        if _is_header(element):
            # With no links and no site around it, it is a letterhead.
            is_of_site = self._is_in_site or element.linked_size > 0
            return is_at_top and is_of_site and bool(self._heading or self._has_main or is_mostly_links(element))
        return self._is_site_footer(element)

    def _is_site_footer(self, element: Element) -> bool:
        if not _is_footer(element):
            return False
        if any(each.name_words() & {"footnote", "footnotes"} for each in element.walk()):
            return False
        if _IMPRINT.search(element.raw_text()) or is_mostly_links(element):
            return True
        is_marked = element.tag == "footer" or self._is_in_site  # a <div class="footer"> may hold an invoice's terms
        return self._has_main or (is_marked and element in self._page_level)


def _is_menu(element: Element) -> bool:
    return element.tag not in HEADINGS | {"a"} and element.linked_size > _LINK_SHARE_OF_UNNAMED_MENU * element.size


def _is_main(element: Element) -> bool:
    return element.tag == "main" or element.get("role") == "main"


def _is_header(element: Element) -> bool:
    if element.tag == "header" or element.get("role") == "banner":
        return True
    return element.tag == "div" and not _HEADER_NAMES.isdisjoint([*element.classes, element.get("id").lower()])


def _is_footer(element: Element) -> bool:
    if element.tag == "footer" or element.get("role") == "contentinfo":
        return True
    return not _FOOTER_NAMES.isdisjoint([*element.classes, element.get("id").lower()])


def _page_level_elements(body: Element) -> set[Element]:
    """The body's own children, and a footer anywhere that is not one of several, as in a row of cards."""
    footers = [each for each in body.walk() if _is_footer(each)]
    return {*body.elements(), *(footers if len(footers) == 1 else [])}
