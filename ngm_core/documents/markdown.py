"""A Markdown text's title and sections."""

from itertools import accumulate

import regex
from markdown_it import MarkdownIt

from .document import HEADING_SEPARATOR, Section

_LINE = regex.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_FRONT_MATTER = regex.compile(r"---[ \t]*\r?\n(?:[\w-]+:.*\n)(?:.*\n)*?---[ \t]*\r?\n")
_FRONT_TITLE = regex.compile(r"^title:[ \t]*[\"']?(.*?)[\"']?[ \t]*\r?$", regex.MULTILINE)
_blocks = MarkdownIt("commonmark").disable("inline")
_inline = MarkdownIt("commonmark")


def outline(text: str) -> tuple[str, list[Section]]:
    """The title is the front matter's, or an opening level-one heading. A heading with no body joins the next."""
    front = _FRONT_MATTER.match(text)
    body_start = front.end() if front else 0
    named = _FRONT_TITLE.search(text, 0, body_start)
    title = named[1] if named else ""
    body = text[body_start:]
    line_starts = list(accumulate(map(len, _LINE.findall(body)), initial=body_start))
    blocks = _blocks.parse(body)
    sections = [Section(0)]
    path: dict[int, str] = {}
    heading_end = body_start
    for position, block in enumerate(blocks):
        if block.type != "heading_open" or block.level or not block.map:
            continue
        level, name = int(block.tag[1]), _plain(blocks[position + 1].content)
        if level == 1 and not path and title in ("", name):
            title, name = name, ""
        path = {depth: above for depth, above in path.items() if depth < level} | {level: name}
        start = line_starts[block.map[0]]
        if not text[heading_end:start].strip():
            start = sections.pop().start
        sections.append(Section(start, HEADING_SEPARATOR.join(filter(None, path.values()))))
        heading_end = line_starts[block.map[1]]
    return title, sections


def _plain(heading: str) -> str:
    pieces = _inline.parseInline(heading)[0].children or []
    return "".join(piece.content for piece in pieces if piece.type in ("text", "code_inline")).strip()
