"""reStructuredText, with Sphinx's directives. No file is included and nothing is fetched.

Docutils drops the body of every directive that it does not know, and Sphinx's are most of a manual.
"""

import csv
import re
from dataclasses import replace
from itertools import count, takewhile
from textwrap import dedent

from ngm_core.documents.blocks import Block, Converted, fenced, text_of
from ngm_core.documents.markup.grouping import as_item, labelled
from ngm_core.documents.markup.html import html_blocks
from ngm_core.documents.markup.rst_inline import paragraph
from ngm_core.documents.markup.rst_tables import GRID_BORDER, SIMPLE_BORDER, DrawnTable, grid_table, simple_table
from ngm_core.documents.tables import Cell, table_blocks
from ngm_core.text.decoding import decode

_RULE = re.compile(r"([!-/:-@\[-`{-~])\1+")
_ITEM = re.compile(r"(?:([-*+•])|(\(?(?:\d+|#|[a-z]|[ivx]+)[.)]))(?: +|$)")
_FIELD = re.compile(r":([^:`]+):(?: +|$)")
_DIRECTIVE = re.compile(r"\.\. +([\w:.-]+?) ?::(?: +(.*)|$)")
_NOTE = re.compile(r"\.\. +\[#?([^\]]*)\] *")
_LABEL = re.compile(r"\.\. +_([^:]+):$")
_DEFINITION = re.compile(r"^ *\.\. +(?:(_[^:\n]+):|(\|[^|\n]+)\| +replace::) +(.+)", re.MULTILINE)
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "math", "productionlist"}
_NOT_SHOWN = {
    *("contents", "currentmodule", "default-role", "highlight", "image", "include", "index", "literalinclude", "meta"),
    *("module", "moduleauthor", "role", "sectionauthor", "sectnum", "tabularcolumns", "testcleanup", "testsetup"),
    "toctree",
}
_UNTITLED = {"container", "figure", "only", "rst-class", "glossary", "hlist", "epigraph"}
_NOTICES = {name: name.capitalize() for name in ("note", "tip", "hint", "warning", "caution", "danger", "important")}
_NOTICES |= {"attention": "Attention", "error": "Error", "seealso": "See also", "todo": "To do"}
_VERSIONS = {"versionadded": "Added in", "versionchanged": "Changed in", "deprecated": "Deprecated since"}
_MOST_DEPTH = 30


def read_rst(data: bytes) -> Converted:
    text = decode(data)
    definitions = {(link or name).lower(): value.strip() for link, name, value in _DEFINITION.findall(text)}
    return Converted(_Reader(definitions).read([line.expandtabs().rstrip() for line in text.split("\n")], 0))


class _Reader:
    def __init__(self, definitions: dict[str, str]) -> None:
        self._definitions = definitions
        self._rules: list[str] = []  # in the order of their first use, which gives each its level
        self._labels: list[str] = []  # for the next heading

    def read(self, lines: list[str], depth: int) -> list[Block]:
        if depth > _MOST_DEPTH:
            return [self._inline(" ".join(lines))]
        blocks: list[Block] = []
        numbers = count(1)
        at = 0
        while at < len(lines):
            line = lines[at]
            if not line:
                at += 1
                continue
            if heading := self._heading(lines[at : at + 3]):
                found, end = [heading[0]], at + heading[1]
            elif line.startswith(".. ") or line == "..":
                end = _indented_end(lines, at + 1)
                found = self._explicit(line, _dedented(lines[at + 1 : end]), depth + 1)
            elif item := _ITEM.match(line):
                end = _indented_end(lines, at + 1)
                body = self.read(_hanging(lines[at:end], item.end()), depth + 1)
                found = as_item("-" if item[1] else item[2].replace("#", str(next(numbers))), body)
            else:
                found, end = self._other(lines, at, depth + 1)
            if found:
                numbers, self._labels = numbers if _ITEM.match(line) else count(1), []
            blocks += [block for block in found if block.text]
            at = end
        return blocks

    def _inline(self, source: str) -> Block:
        return paragraph(source, self._definitions)

    def _heading(self, lines: list[str]) -> tuple[Block, int] | None:
        """With the number of its lines."""
        size = 3 if _RULE.fullmatch(lines[0]) else 2
        if len(lines) < size or not _RULE.fullmatch(lines[size - 1]) or not lines[size - 2]:
            return None
        if len(lines[size - 1]) < min(len(lines[size - 2]), 4) or lines[0].startswith(" "):
            return None
        style = lines[size - 1][0] * size
        self._rules += [style] * (style not in self._rules)
        level = self._rules.index(style) + 1
        return replace(self._inline(lines[size - 2]), kind="heading", level=level, anchors=tuple(self._labels)), size

    def _other(self, lines: list[str], at: int, depth: int) -> tuple[list[Block], int]:
        line = lines[at]
        indented_end = _indented_end(lines, at + 1)
        if line.startswith(" "):
            return self.read(_dedented(lines[at:indented_end]), depth), indented_end
        if field := _FIELD.match(line):
            body = self.read(_hanging(lines[at:indented_end], field.end()), depth)
            return labelled(self._inline(field[1]), body) if body else [], indented_end
        if SIMPLE_BORDER.fullmatch(line):
            end = _simple_table_end(lines, at)
            return self._table(simple_table(lines[at:end])), end
        if indented_end > at + 1 and lines[at + 1] and not line.startswith(("|", ">>>")):
            body = self.read(_dedented(lines[at + 1 : indented_end]), depth)
            return labelled(self._inline(line), body), indented_end
        end = next((end for end in range(at + 1, len(lines)) if not lines[end]), len(lines))
        if GRID_BORDER.fullmatch(line) and lines[end - 1].startswith("+"):
            return self._table(grid_table(lines[at:end])), end
        if line.startswith(">>>"):
            return [Block("code", fenced("\n".join(lines[at:end])))], end
        if _RULE.fullmatch(line) and end == at + 1 and line != "::":
            return [], end
        source = " ".join(each.removeprefix("| ") for each in lines[at:end])
        if not source.endswith("::"):
            return [self._inline(source)], end
        code_end = _indented_end(lines, end)
        lead = source[:-2] if source[-3:-2].strip() == "" else source[:-1]
        return [self._inline(lead), *_code(_dedented(lines[end:code_end]))], code_end

    def _explicit(self, line: str, body: list[str], depth: int) -> list[Block]:
        """What begins with two dots: a directive, a footnote, a link's target or a comment."""
        if directive := _DIRECTIVE.match(line):
            return self._directive(directive[1].lower(), directive[2] or "", body, depth)
        if note := _NOTE.match(line):
            return labelled(Block("paragraph", f"[{note[1] or '#'}]"), self.read([line[note.end() :], *body], depth))
        if label := _LABEL.match(line):
            self._labels.append(label[1])
        return [] if not label or not any(body[1:]) else self.read(body, depth)

    def _directive(self, name: str, argument: str, lines: list[str], depth: int) -> list[Block]:
        opening = list(takewhile(bool, lines))
        options = {found[1]: line[found.end() :] for line in opening if (found := _FIELD.match(line))}
        run_on = list(takewhile(lambda line: not _FIELD.match(line), opening))
        body = run_on + lines[len(opening) :]
        if name in _NOT_SHOWN or (name == "raw" and argument != "html"):
            return []
        if name == "raw":
            return html_blocks("\n".join(body))
        if name in _CODE:
            return _code([argument, *body]) if name == "math" else _code(body, argument)
        if name in ("list-table", "csv-table"):
            return self._table(_written_table(name, options, body), argument)
        if name in _NOTICES:
            return labelled(Block("paragraph", _NOTICES[name]), self.read([argument, *body], depth))
        if name in _VERSIONS:
            version, _, rest = argument.partition(" ")
            return labelled(Block("paragraph", f"{_VERSIONS[name]} version {version}"), self.read([rest, *body], depth))
        if name in _UNTITLED:
            return self.read(body, depth)
        if not argument:
            return self.read(body, depth)
        is_title = name in ("admonition", "rubric", "sidebar", "table", "topic")
        title = " ".join(" ".join([argument, *run_on]).replace("\\ ", " ").split())
        label = self._inline(title) if is_title or "`" in title else Block("paragraph", title)
        return labelled(label, self.read(body[len(run_on) :], depth))

    def _table(self, table: DrawnTable, caption: str = "") -> list[Block]:
        def cell(source: str, is_repeat: bool) -> Cell:
            block = self._inline(source)
            return Cell(block.text, is_repeat=is_repeat, links=block.links)

        grid = [[cell(*each) for each in row] for row in table.rows]
        return table_blocks(grid, table.header_rows or None, text_of([self._inline(caption)]))


def _written_table(name: str, options: dict[str, str], body: list[str]) -> DrawnTable:
    header_rows = int(options["header-rows"]) if options.get("header-rows", "").isdecimal() else 0
    if name == "csv-table":
        header = [options["header"]] if "header" in options else []
        delimiter = options["delim"] if len(options.get("delim", "")) == 1 else ","
        rows = list(csv.reader([*header, *filter(None, body)], delimiter=delimiter, skipinitialspace=True))
        header_rows += len(header)
    else:
        records = re.split(r"^[-*](?= |$)", "\n".join(body), flags=re.MULTILINE)[1:]
        rows = [re.split(r"^[-*](?: |$)", dedent(f" {record}"), flags=re.MULTILINE)[1:] for record in records]
    return DrawnTable([[(cell, False) for cell in row] for row in rows], header_rows)


def _code(lines: list[str], language: str = "") -> list[Block]:
    return [Block("code", fenced("\n".join(lines), language))] if any(lines) else []


def _simple_table_end(lines: list[str], start: int) -> int:
    """After a border that a blank line follows."""
    for at in range(start + 1, len(lines) - 1):
        if SIMPLE_BORDER.fullmatch(lines[at]) and not lines[at + 1]:
            return at + 1
    return len(lines)


def _indented_end(lines: list[str], start: int) -> int:
    return next((at for at in range(start, len(lines)) if lines[at] and lines[at][0] != " "), len(lines))


def _dedented(lines: list[str]) -> list[str]:
    return dedent("\n".join(lines)).split("\n")


def _hanging(lines: list[str], marker_width: int) -> list[str]:
    """An item's body, which begins on the line of its marker."""
    return [lines[0][marker_width:], *_dedented(lines[1:])]
