"""EPUB books."""

import io
import posixpath
import zipfile
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from ngm_core.documents.blocks import Block, Converted, Link
from ngm_core.documents.markup.html import visible_page
from ngm_core.documents.markup.page.navigation import drop_navigation
from ngm_core.documents.markup.page.walker import blocks_of
from ngm_core.documents.markup.xml_files import parse_xml
from ngm_core.text.decoding import decode

_ENCRYPTION = "META-INF/encryption.xml"
_LARGEST_STYLE_SHEETS = 50_000  # characters, since they are read again for each chapter


def read_epub(data: bytes) -> Converted:
    book = zipfile.ZipFile(io.BytesIO(data))
    package_path = parse_xml(book.read("META-INF/container.xml"), recover=True).find(".//{*}rootfile").get("full-path")
    package = parse_xml(book.read(package_path), recover=True)
    items = {item.get("id"): item for item in package.iter("{*}item")}
    spine = [items[each.get("idref")] for each in package.iter("{*}itemref") if each.get("idref") in items]
    pages = [item for item in spine if _is_chapter(item)]
    chapters = list(dict.fromkeys(_path(package_path, item.get("href")) for item in pages))
    _check_not_encrypted(book, chapters)

    held = set(book.namelist())
    sheets = [name for name in sorted(held) if name.endswith(".css")]
    # Which of several sheets a chapter uses is not looked up, so only a book's one sheet is applied.
    style_sheet = decode(book.read(sheets[0]))[:_LARGEST_STYLE_SHEETS] if len(sheets) == 1 else ""
    blocks: list[Block] = []
    for chapter in filter(held.__contains__, chapters):
        page = visible_page(decode(book.read(chapter), is_html=True), style_sheet)
        drop_navigation(page.body)
        blocks += [_with_inward_links(block) for block in blocks_of(page.body)]
    title = " ".join((package.findtext(".//{*}title") or "").split())
    return Converted(blocks, title, left_out=["missing chapter" for chapter in chapters if chapter not in held])


def _is_chapter(item: Any) -> bool:
    is_contents = "nav" in item.get("properties", "").split()
    return not is_contents and not item.get("media-type", "").startswith(("image/", "audio/"))


def _path(package_path: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join(package_path, "..", unquote(reference)))


def _check_not_encrypted(book: zipfile.ZipFile, chapters: list[str]) -> None:
    if _ENCRYPTION in book.namelist():
        locked = {unquote(name) for name in parse_xml(book.read(_ENCRYPTION), recover=True).xpath("//@URI")}
        if locked.intersection(chapters):  # fonts may be scrambled in any book
            raise ValueError("it is encrypted")


def _with_inward_links(block: Block) -> Block:
    """The chapters are one document, so "two.xhtml#fees" is "#fees"."""
    if not block.links:
        return block
    links = [
        link if ":" in link.target else Link(link.text, "#" + link.target.partition("#")[2]) for link in block.links
    ]
    return replace(block, links=tuple(link for link in links if link.target != "#"))
