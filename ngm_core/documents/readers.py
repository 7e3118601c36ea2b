"""Which reader takes which file, the limits on size, and one message for whatever a converter raises."""

import io
import zipfile
from collections.abc import Callable, Iterator

from xxhash import xxh3_128_hexdigest

from ngm_core.config import DocumentSettings
from ngm_core.documents import markup, office, pdf, record_files
from ngm_core.documents.document import Converted, Document, Section
from ngm_core.documents.markdown import outline
from ngm_core.documents.sources import SPLIT_FORMATS, Part, format_of
from ngm_core.errors import InputError, NgmError
from ngm_core.text.decoding import decode
from ngm_core.text.words import valid_text

# Formats in which a file is one document, and those in which it holds many, each with its line or row.
CONVERTERS: dict[str, Callable[[bytes], Converted]] = {
    **dict.fromkeys([".txt", ".text", ".rst"], lambda data: Converted(decode(data), [Section(0)])),
    **dict.fromkeys([".md", ".markdown", ".mdx"], lambda data: outline(decode(data))),
    **dict.fromkeys([".html", ".htm", ".xhtml"], markup.read_html),
    ".pdf": pdf.read_pdf,
    ".docx": office.read_docx,
    ".pptx": office.read_pptx,
    ".epub": markup.read_epub,
}
RECORD_READERS: dict[str, Callable[[bytes, Part, DocumentSettings], Iterator[tuple[int, Document]]]] = {
    **dict.fromkeys([".jsonl", ".ndjson"], record_files.read_json_lines),
    **dict.fromkeys([".csv", ".tsv"], record_files.read_csv),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], record_files.read_sheets),
    ".json": record_files.read_json,
    ".parquet": record_files.read_parquet,
}
FORMATS = {*CONVERTERS, *RECORD_READERS}
_ZIPPED = {".docx", ".pptx", ".epub", ".xlsx", ".xlsm", ".ods"}
_OLE = b"\xd0\xcf\x11\xe0"  # how Office wraps a file that has a password


def read_part(
    part: Part, settings: DocumentSettings, is_indexed: Callable[[Document], bool] = lambda _: False
) -> list[tuple[int, Document]]:
    """Each document with its line in the part, or 0 where it is the whole file. A file that `is_indexed` as it
    stands is not converted: its name stands in for its text."""
    kind, name = format_of(part.path), part.source
    try:
        if valid_text(name) != name:
            raise ValueError("its name is not UTF-8")
        data = b"" if kind == ".parquet" else _bytes(part, kind, settings)
        if kind in RECORD_READERS and part.end:
            return list(RECORD_READERS[kind](data, part, settings))
        fingerprint = xxh3_128_hexdigest(data)
        if data and is_indexed(known := Document(name, name, source=name, fingerprint=fingerprint)):
            return [(0, known)]
        text, sections, title = CONVERTERS[kind](data) if data else Converted("", [Section(0)])
        return [(0, Document(name, text, title, name, sections=sections, fingerprint=fingerprint))]
    except NgmError:
        raise
    except Exception as error:  # converters share no base class
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__
        message = f"{name}: cannot be read ({cause[:200].rstrip('.')}). Repair it or leave it out."
        raise InputError(valid_text(message)) from None


def _bytes(part: Part, kind: str, settings: DocumentSettings) -> bytes:
    if part.end > settings.max_file_mb << 20 and (part.is_packed or kind not in SPLIT_FORMATS):
        raise InputError(f"{part.source}: is over {settings.max_file_mb} MB. Split it, or raise documents.max_file_mb.")
    data = part.read(settings.max_unpacked_mb << 20)
    size = len(data) if part.is_packed else 0
    if data and kind in _ZIPPED:
        if data.startswith(_OLE):
            raise ValueError("it is encrypted, or in Office's old format")
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
    record_files.check_unpacked(size, part, settings)
    return data
