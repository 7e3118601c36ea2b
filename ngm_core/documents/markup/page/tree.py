"""HTML as a small tree of our own, from a parser that mends bad markup as browsers do."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
BLOCK_TAGS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "dir"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend"),
    *("li", "listing", "main", "menu", "nav", "ol", "p", "pre", "search", "section", "summary", "table", "tbody"),
    *("td", "tfoot", "th", "thead", "tr", "ul", "xmp"),
}
_NEVER_SHOWN = {
    *("audio", "canvas", "colgroup", "datalist", "iframe", "link", "map", "meta", "noembed", "object", "rp"),
    *("script", "style", "template", "title", "video", "desc", "metadata", "defs", "annotation-xml"),
}
_EMPTY_TAGS = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_CLOSED_BY_THE_NEXT = {"a", "p", "li", "dt", "dd", "td", "th", "tr", "thead", "tbody", "option", "rt", "rp"}
_REOPENED_IN_EACH_BLOCK = {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_MOST_OPEN_OF_A_KIND = 100
_MOST_REOPENED_OF_A_KIND = 4
_MOST_OPEN = 20_000
_MOST_DEPTH = 180  # what lies deeper is read as plain text, so that the tree can be walked by recursion
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?P<raw>script|style|textarea|title)(?:\s[^<>]*)?(?<!/)>.*?(?=</(?P=raw)|\Z)"
    r"|<(?P<closing>/?)(?P<name>[a-z][^\s/<>]*+)(?P<rest>[^<>]*+)>",
    re.IGNORECASE | re.DOTALL,
)
_SELF_CLOSING = re.compile(r"(?:^|[\s\"'])/$")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Element:
    __slots__ = ("attributes", "children", "classes", "linked_size", "size", "tag")

    def __init__(self, tag: str, attributes: Mapping[str, str | None], children: list[Element | str]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children = children
        self.classes = (attributes.get("class") or "").lower().split()
        self.size = 0  # characters of text, once it is measured
        self.linked_size = 0  # those of them that are in links

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def elements(self) -> list[Element]:
        return [child for child in self.children if not isinstance(child, str)]

    def walk(self) -> Iterator[Element]:
        """Itself and all that it holds, in reading order."""
        waiting = [self]
        while waiting:
            element = waiting.pop()
            yield element
            waiting += element.elements()[::-1]

    def raw_text(self, gap: str = "") -> str:
        return gap.join([child if isinstance(child, str) else child.raw_text(gap) for child in self.children])

    def text(self, gap: str = "") -> str:
        return " ".join(self.raw_text(gap).split())

    def has_own_text(self) -> bool:
        return any(isinstance(child, str) and child.strip() for child in self.children)

    def is_link(self) -> bool:
        return self.tag == "a" and "href" in self.attributes

    def name_words(self) -> set[str]:
        """Of its classes and its id: "siteNav cookie-bar" gives site, nav, cookie and bar."""
        return {word.lower() for word in _NAME_WORD.findall(f"{self.get('class')} {self.get('id')}")}

    def measure(self) -> None:
        self.size = self.linked_size = 0
        for child in self.children:
            if isinstance(child, str):
                self.size += len(child.strip())
            else:
                child.measure()
                self.size += child.size
                self.linked_size += child.linked_size
        if self.is_link():
            self.linked_size = self.size


class Page(NamedTuple):
    body: Element
    title: str
    style_sheet: str


def parse(text: str) -> Page:
    from selectolax.lexbor import LexborHTMLParser

    parsed = LexborHTMLParser(_with_bounded_nesting(text).encode(errors="replace"))
    title = parsed.css_first("title:not(svg title)")
    sheets = [sheet.text() for sheet in parsed.css("style") if "print" not in (sheet.attributes.get("media") or "")]
    body = _element(parsed.body, "body", 0) if parsed.body else Element("body", {}, [])
    return Page(body, " ".join(title.text().split()) if title else "", "\n".join(sheets))


def _with_bounded_nesting(text: str) -> str:
    """A browser's parser takes time that grows with the square of the depth, so tags that pile up are closed for it.

    So is XHTML's <script/>, which would otherwise swallow the page.
    """
    open_count: Counter[str] = Counter()
    all_open = 0

    def bounded(tag: re.Match[str]) -> str:
        nonlocal all_open
        name = (tag["name"] or "").lower()
        if not name or name in _EMPTY_TAGS:
            return tag[0]
        if tag["rest"].endswith("/") and _SELF_CLOSING.search(tag["rest"]):
            return f"<{name}{tag['rest'][:-1]}></{name}>"
        if name in _CLOSED_BY_THE_NEXT or (tag["closing"] and not open_count[name]):
            return tag[0]
        most = _MOST_REOPENED_OF_A_KIND if name in _REOPENED_IN_EACH_BLOCK else _MOST_OPEN_OF_A_KIND
        if not tag["closing"] and open_count[name] >= most:
            return f"</{name}>{tag[0]}"
        change = -1 if tag["closing"] else 1
        open_count[name] += change
        all_open += change
        if all_open > _MOST_OPEN:
            raise ValueError("its tags are nested too deeply")
        return tag[0]

    return _TAG.sub(bounded, text)


def _element(node: Any, tag: str, depth: int) -> Element:
    if depth >= _MOST_DEPTH:
        node.strip_tags(["script", "style"])
        return Element(tag, node.attributes, [node.text(separator=" ")])
    children: list[Element | str] = []
    for child in node.iter(include_text=True):
        name = child.tag or "-"
        if name == "-text":
            children.append(child.text_content)
        elif name == "script" and (child.attributes.get("type") or "").startswith("math/tex"):
            children.append(child.text())
        elif name not in _NEVER_SHOWN and name[0].isalpha():
            children.append(_element(child, name, depth + 1))
    return Element(tag, node.attributes, children)
