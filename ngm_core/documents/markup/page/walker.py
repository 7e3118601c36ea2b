"""A tree's blocks, in reading order."""

import re
from dataclasses import replace

from ngm_core.documents.blocks import Block, fenced, subscript, superscript, text_of
from ngm_core.documents.markup.grouping import as_item, labelled, with_context
from ngm_core.documents.markup.page import boxes, grids
from ngm_core.documents.markup.page.inline import replacement, with_fractions
from ngm_core.documents.markup.page.line import LINE_BREAK, Line
from ngm_core.documents.markup.page.numbering import markers
from ngm_core.documents.markup.page.preformatted import code_language, code_text
from ngm_core.documents.markup.page.tree import BLOCK_TAGS, HEADINGS, Element

_CODE_TAGS = {"code", "kbd", "samp", "tt"}
_SET_APART = {"button", "label", "option"}
_PAGE_PART_IDS = {"app", "container", "content", "header", "main", "page", "root", "wrapper"}
_LEADS_NOWHERE = re.compile(r"\s*(?:javascript:|data:|#?$)", re.IGNORECASE)


def blocks_of(body: Element) -> list[Block]:
    return _Walker().read(body)


class _Walker:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._line = Line()
        self._link: tuple[int, str] | None = None
        self._in_code = False
        self._named: list[Element] = []  # those with ids since the last text, which may lead to a heading

    def read(self, element: Element) -> list[Block]:
        """The blocks of its children, apart from those around it."""
        outer_blocks, outer_line = self._blocks, self._line
        self._blocks, self._line = [], Line()
        self._add_children(element)
        self._end_line()
        blocks, self._blocks, self._line = self._blocks, outer_blocks, outer_line
        return blocks

    def _end_line(self) -> None:
        if self._line.pieces:
            if text := self._line.text():
                self._blocks.append(Block("paragraph", text, links=self._line.links()))
            self._line = Line()

    def _add_children(self, parent: Element) -> None:
        has_fraction = "/" in parent.children or "⁄" in parent.children
        for child in with_fractions(parent.children) if has_fraction else parent.children:
            if isinstance(child, str):
                self._line.add(child, self._link)
                if self._named and child.strip():
                    self._named = []
                continue
            if _own_ids(child) and (child.size or child.tag in ("a", "span")):
                self._named.append(child)
            if child.tag in BLOCK_TAGS:
                self._end_line()
                self._add_block(child)
                self._end_line()
            elif (text := replacement(child, parent, is_linked=self._link is not None)) is not None:
                self._line.add(text, self._link)
            else:
                self._add_inline(child)

    def _add_inline(self, element: Element) -> None:
        line, start, tag = self._line, len(self._line.pieces), element.tag
        outer_link, outer_in_code = self._link, self._in_code
        if tag == "br" and line.ends_in_break():
            self._end_line()
        elif tag == "br":
            line.add(LINE_BREAK)
        elif tag == "a" and not _LEADS_NOWHERE.match(element.get("href")):
            self._link = (id(element), element.get("href").strip())
        self._in_code |= tag in _CODE_TAGS
        opening, closing = ("“", "”") if tag == "q" else (" ", " ") if tag in _SET_APART else ("", "")
        if opening:
            line.add(opening)
        self._add_children(element)
        if closing:
            self._line.add(closing)
        self._link, self._in_code = outer_link, outer_in_code
        if self._line is not line:  # it held blocks
            return
        if tag in _CODE_TAGS and not outer_in_code:
            line.mark_as_code(start)
        elif tag == "sup":
            line.replace_from(start, superscript(line.text_from(start)))
        elif tag == "sub":
            line.replace_from(start, subscript(line.pieces[start - 1] if start else "", line.text_from(start)))

    def _add_block(self, element: Element) -> None:
        if element.tag in HEADINGS:
            self._add_heading(element, int(element.tag[1]))
        elif element.get("role") == "heading" and element.get("aria-level") in ("1", "2", "3", "4", "5", "6"):
            self._add_heading(element, int(element.get("aria-level")))
        elif element.tag in ("pre", "listing", "xmp"):
            self._named = []
            if (code := code_text(element)).strip():
                self._blocks.append(Block("code", fenced(code, code_language(element))))
        elif element.tag in ("ul", "ol", "menu", "dir"):
            self._add_list(element)
        elif element.tag == "li":
            self._blocks += as_item("-", self.read(element))
        elif element.tag == "dl":
            self._add_definitions(element)
        elif element.tag == "table" and grids.is_list_of_entries(element):
            self._blocks += grids.entry_blocks(element, self.read)
        elif element.tag == "table" and not grids.is_layout(element):
            self._blocks += grids.data_table_blocks(element, self.read)
        elif element.tag != "p" and (title := boxes.box_title(element)):
            label = self._label(title)
            title.children, title.size = [], 0
            self._blocks += labelled(label, self.read(element))
        elif caption := boxes.table_title(element):
            blocks = self.read(element)
            self._blocks += [with_context(caption, [each])[0] if each.kind == "row" else each for each in blocks]
        else:
            self._add_children(element)

    def _label(self, element: Element, line_separator: str = " ") -> Block:
        """All of its text on one line."""
        blocks = self.read(element)
        text = line_separator.join(line for block in blocks for line in block.text.split("\n"))
        return Block("paragraph", text, links=tuple(link for block in blocks for link in block.links))

    def _add_heading(self, heading: Element, level: int) -> None:
        anchors = tuple(dict.fromkeys([*_leading_ids(self._named, heading), *_ids_within(heading)]))
        inner = self.read(heading)
        # A heading that was left open holds the paragraphs after it.
        is_left_open = any(each.tag in ("p", "table", "ul", "ol") for each in heading.elements())
        own, rest = (inner[:1], inner[1:]) if is_left_open else (inner, [])
        if own:
            links = tuple(link for block in own for link in block.links if link.target[1:] not in anchors)
            self._blocks += [Block("heading", text_of(own), level=level, links=links, anchors=anchors), *rest]
        self._named = []

    def _add_list(self, listing: Element) -> None:
        shown = markers(listing)
        for child in listing.children:
            if isinstance(child, str):
                self._line.add(child, self._link)
                continue
            self._end_line()
            if child.tag == "li":
                self._blocks += as_item(next(shown), self.read(child))
            else:
                blocks = self.read(Element("div", {}, [child]))
                self._blocks += as_item("", blocks) if child.tag in ("ul", "ol") else blocks

    def _add_definitions(self, listing: Element) -> None:
        terms: list[Block] = []
        meanings: list[Block] = []
        is_defined = False
        for child in _entries(listing):
            if child.tag != "dt":
                meanings += self.read(child if child.tag == "dd" else Element("div", {}, [child]))
                is_defined = True
                continue
            if is_defined:
                self._blocks += labelled(_joined_terms(terms), meanings)
                terms, meanings, is_defined = [], [], False
            if any(each.tag in HEADINGS for each in child.elements()):
                self._blocks += self.read(child)
            else:
                terms.append(replace(self._label(child, ", "), anchors=tuple(_ids_within(child))))
        self._blocks += labelled(_joined_terms(terms), meanings)


def _entries(listing: Element) -> list[Element]:
    """A term and its definition may share a <div>."""
    entries = []
    for child in listing.children:
        if isinstance(child, str):
            entries += [Element("span", {}, [child])] if child.strip() else []
        elif child.tag == "div" and any(each.tag in ("dt", "dd") for each in child.elements()):
            entries += _entries(child)
        else:
            entries.append(child)
    return entries


def _joined_terms(terms: list[Block]) -> Block:
    return Block(
        "paragraph",
        ", ".join(term.text for term in terms if term.text),
        links=tuple(link for term in terms for link in term.links),
        anchors=tuple(anchor for term in terms for anchor in term.anchors),
    )


def _own_ids(element: Element) -> list[str]:
    if not element.attributes or "indexterm" in element.classes or element.tag == "main":
        return []
    return [name for name in (element.get("id"), element.get("name") if element.tag == "a" else "") if name]


def _leading_ids(named: list[Element], heading: Element) -> list[str]:
    """Of the section that the heading opens, and of the empty marks just before it."""
    wrappers = [each for each in named if each.size and each is not heading]
    section = wrappers[-1] if wrappers else None
    if section and section.tag != "section" and section.get("id").lower() in _PAGE_PART_IDS:
        section = None
    return [name for each in named if each is section or not each.size for name in _own_ids(each)]


def _ids_within(element: Element) -> list[str]:
    return list(dict.fromkeys(name for each in element.walk() for name in _own_ids(each)))
