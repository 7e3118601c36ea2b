"""A Markdown text's title and sections."""

from itertools import accumulate, islice, takewhile

import regex
from markdown_it import MarkdownIt

from ngm_core.documents.document import COLUMN_SEPARATOR, HEADING_SEPARATOR, Converted, Section

_LINE = regex.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_FRONT_MATTER = regex.compile(r"---[ \t]*\r?\n(?:[\w-]+:.*\n)(?:.*\n)*?---[ \t]*\r?\n")
_FRONT_TITLE = regex.compile(r"^title:[ \t]*[\"']?(.*?)[\"']?[ \t]*\r?$", regex.MULTILINE)
_LONG_TABLE = 200  # characters
_blocks = MarkdownIt("commonmark").enable("table").disable("inline")
_inline = MarkdownIt("commonmark")


def outline(text: str) -> Converted:
    """The title is the front matter's, or an opening level-one heading. A heading with no body joins the next.
    A long table is a section, with its header row as the last heading, so that each of its chunks carries that."""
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
        if block.type not in ("heading_open", "table_open") or block.level or not block.map:
            continue
        start, end = (line_starts[line] for line in block.map)
        if block.type == "table_open":
            if end - start > _LONG_TABLE:
                cells = takewhile(lambda each: each.type != "thead_close", islice(blocks, position, None))
                header = COLUMN_SEPARATOR.join(_plain(each.content) for each in cells if each.type == "inline")
                above = sections[-1].heading
                start = sections.pop().start if not text[heading_end:start].strip() else start
                sections += [Section(start, HEADING_SEPARATOR.join(filter(None, [above, header]))), Section(end, above)]
            continue
        level, name = int(block.tag[1]), _plain(blocks[position + 1].content)
        if level == 1 and not path and title in ("", name):
            title, name = name, ""
        path = {depth: above for depth, above in path.items() if depth < level} | {level: name}
        if not text[heading_end:start].strip():
            start = sections.pop().start
        sections.append(Section(start, HEADING_SEPARATOR.join(filter(None, path.values()))))
        heading_end = end
    return Converted(text, sections, title)


def _plain(heading: str) -> str:
    pieces = _inline.parseInline(heading)[0].children or []
    return "".join(piece.content for piece in pieces if piece.type in ("text", "code_inline")).strip()
