"""One reader for each file format."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..errors import InputError
from .decoding import decode
from .document import Document, from_record
from .markdown import outline
from .sources import LINE_FORMATS, Part

# Each document comes with its line in the part, or 0 where it is the whole file.
Reader = Callable[[Part], Iterator[tuple[int, Document]]]


def locate(part: Part, line: int) -> str:
    return f"{part.path}, line {part.lines_before() + line}" if line else str(part.path)


def read_text(part: Part) -> Iterator[tuple[int, Document]]:
    yield 0, Document(str(part.path), decode(part.read()), source=str(part.path))


def read_markdown(part: Part) -> Iterator[tuple[int, Document]]:
    text = decode(part.read())
    title, sections = outline(text)
    yield 0, Document(str(part.path), text, title, str(part.path), sections=sections)


def json_lines(text: str, place: Callable[[int], str]) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. `place` names a line for a message."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")  # U+2028 is legal inside a JSON string
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, json.loads(line.lstrip("\ufeff"), strict=False)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{place(number)}: not valid JSON ({cause}). Fix or remove that line.") from None


def read_json_lines(part: Part) -> Iterator[tuple[int, Document]]:
    source = str(part.path)
    for number, record in json_lines(decode(part.read()), partial(locate, part)):
        try:
            yield number, from_record(record, source)
        except InputError as error:
            raise InputError(f"{locate(part, number)}: {error}. Fix or remove that line.") from None


READERS: dict[str, Reader] = {
    ".txt": read_text,
    ".text": read_text,
    ".rst": read_text,
    ".md": read_markdown,
    ".markdown": read_markdown,
    **dict.fromkeys(LINE_FORMATS, read_json_lines),
}
