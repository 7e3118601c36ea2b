"""Source code and configuration in any language, cut by its indentation, and never changed."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ngm_core.documents.blocks import Block, Converted
from ngm_core.text.decoding import decode

_PREAMBLE = re.compile(r"#(?!include|define|if|endif)|//|/\*|\*|--|;|%|@|\(\*|<!--|template\s*<")
_CONTINUATION = re.compile(r"[)\]{}]|</|(?:end|else|elif|elsif|except|finally|catch|rescue|fi|done|esac|where)\b", re.I)
_DEFINITION = re.compile(
    r"(?:(?:export|pub|public|private|static|async|default)\s+)*"
    r"(?:def|class|fn|func|function|impl|interface|struct|enum|sub|module|CREATE)\s|\[[\w.\" -]+\]$"
)
_STATEMENT = re.compile(r"(?:if|for|while|switch|try|with|return|match|case|do|raise|assert)\b")
_QUOTES = re.compile(r'"""|\'\'\'')
_LONG_DEFINITION = 1000  # characters; a longer one is cut between its members
_LONGEST_CONTEXT = 200
_MOST_DEPTH = 3  # a namespace, a class, a method


def read_code(data: bytes) -> Converted:
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    return Converted(list(_blocks(lines, _lines_in_strings(lines), range(len(lines)), 0, "", 1)), plain_text=text)


def _blocks(lines: list[str], quoted: set[int], span: range, indent: int, owner: str, depth: int) -> Iterator[Block]:
    for start, end in pairwise([*_starts(lines, quoted, span, indent), span.stop]):
        filled = [at for at in range(start, end) if lines[at].strip()]
        if not filled:
            continue
        head = next((at for at in filled if at not in quoted and not _is_preamble(lines[at])), filled[0])
        inner = [_indent(lines[at]) for at in filled if at > head and at not in quoted and _indent(lines[at]) > indent]
        name = lines[head].strip()[:_LONGEST_CONTEXT]
        if not owner:
            context = name
        elif inner and _indent(lines[head]) == indent and not _STATEMENT.match(name) and "=" not in name.split("(")[0]:
            context = f"{owner} > {name}"
        else:
            context = owner
        text = "\n".join(lines[filled[0] : filled[-1] + 1])
        if len(text) > _LONG_DEFINITION and inner and depth < _MOST_DEPTH:
            yield from _blocks(lines, quoted, range(start, end), min(inner), context, depth + 1)
        else:
            yield Block("code", text, context=context)


def _starts(lines: list[str], quoted: set[int], span: range, indent: int) -> list[int]:
    """Where each definition at this indentation begins, with the comments and decorators above it."""
    starts = [span.start]
    follows_gap = follows_body = has_code = False
    preamble_start: int | None = None
    for at in span:
        line = lines[at]
        text = line.strip()
        if not text or at in quoted:
            follows_gap = at not in quoted
            continue
        is_level = _indent(line) == indent and not _CONTINUATION.match(text)
        if _is_preamble(line) and (is_level or preamble_start is not None):
            if preamble_start is None or (follows_gap and is_level):
                preamble_start = at
        else:
            is_set_off = follows_gap or preamble_start is not None or (follows_body and indent == 0)
            start = at if preamble_start is None else preamble_start
            if is_level and has_code and (is_set_off or _DEFINITION.match(text)):
                starts.append(start)
            follows_body = not is_level and text != "{"
            preamble_start, has_code = None, True
        follows_gap = False
    return starts


def _lines_in_strings(lines: list[str]) -> set[int]:
    """Those that begin inside triple quotes or a /* comment */, where indentation means nothing."""
    quoted: set[int] = set()
    closing, opened_at = "", 0
    for at, line in enumerate(lines):
        if not closing and line.lstrip().startswith("/*") and "*/" not in line:
            closing, opened_at = "*/", at
            continue
        for mark in ["*/"] * ("*/" in line) if closing == "*/" else _QUOTES.findall(line):
            if not closing:
                closing, opened_at = mark, at
            elif mark == closing:
                quoted.update(range(opened_at + 1, at + 1))
                closing = ""
    return quoted


def _is_preamble(line: str) -> bool:
    return bool(_PREAMBLE.match(line.strip()))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
