"""Markdown, read by way of HTML, so that the HTML written inside it means the same as in a page."""

import re
from collections import Counter
from dataclasses import replace

from ngm_core.documents.blocks import Block, Converted
from ngm_core.documents.markup.front_matter import split_front_matter
from ngm_core.documents.markup.html import visible_page
from ngm_core.documents.markup.markdown_dialects import markdown_to_html
from ngm_core.documents.markup.page.navigation import drop_navigation, is_table_of_contents
from ngm_core.documents.markup.page.walker import blocks_of
from ngm_core.text.decoding import decode

_HEADING_ATTRIBUTES = re.compile(r"\{:? ?(?:[#.][^\s{}]+|[\w-]+=[^\s{}]+)(?: [^{}]*)?\}$")
_ANCHOR = re.compile(r"(?<![^\s{:])#([^\s{}]+)")
_NOT_IN_SLUG = re.compile(r"[^\w\- ]")
_CONTENTS_MARKS = {"[TOC]", "[[_TOC_]]", "[[TOC]]", "- TOC"}


def read_markdown(data: bytes) -> Converted:
    metadata, body = split_front_matter(decode(data).replace("\r\n", "\n").replace("\r", "\n"))
    key = next((key for key in ("title", "Title") if isinstance(metadata.get(key), str | int | float)), None)
    title = " ".join(str(metadata.pop(key)).split()) if key else ""
    return Converted(markdown_blocks(body), title=title, metadata=metadata)


def markdown_blocks(text: str) -> list[Block]:
    page = visible_page(markdown_to_html(text))
    drop_navigation(page.body, is_table_of_contents)
    slugs: Counter[str] = Counter()
    blocks = [block for block in blocks_of(page.body) if block.text not in _CONTENTS_MARKS]
    return [_anchored(block, slugs) if block.kind == "heading" else block for block in blocks]


def _anchored(heading: Block, slugs: Counter[str]) -> Block:
    """By its {#name}, or else as GitHub names it."""
    attributes = _HEADING_ATTRIBUTES.search(heading.text)
    text = heading.text[: attributes.start()].rstrip() if attributes else heading.text
    names = _ANCHOR.findall(attributes[0]) if attributes else []
    if not names:
        slug = _NOT_IN_SLUG.sub("", text.lower()).replace(" ", "-")
        names = [f"{slug}-{slugs[slug]}" if slugs[slug] else slug]
        slugs[slug] += 1
    return replace(heading, text=text, anchors=tuple(dict.fromkeys(filter(None, [*names, *heading.anchors]))))
