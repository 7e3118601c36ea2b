"""Reads a file of any format: the limits on size, and one message for whatever a converter raises."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from xxhash import xxh3_128_hexdigest

from ngm_core.config import DocumentSettings
from ngm_core.documents.blocks import Block, Converted
from ngm_core.documents.document import Document
from ngm_core.documents.formats import CONVERTERS, MAIL_READERS, RECORD_READERS, ZIPPED, load_reader
from ngm_core.documents.layout import laid_out
from ngm_core.documents.mail.message import Attachment, Mail, converted_message
from ngm_core.documents.other_files import SNIFFED_BYTES, needs_a_look, reason_to_skip
from ngm_core.documents.reading import Documents, Reading
from ngm_core.documents.sources import SPLIT_FORMATS, Part, format_of
from ngm_core.errors import InputError, NgmError
from ngm_core.text.words import valid_text

_OLE = b"\xd0\xcf\x11\xe0"  # how Office wraps a file that has a password
_DEEPEST_ATTACHMENT = 10


class NotADocumentError(InputError):
    """In a folder, such a file is passed over. One that was asked for by name is a failure."""

    def __init__(self, source: str, reason: str) -> None:
        remedy = (
            "Convert it to PDF, Office's formats or text" if "format" in reason else "To index it, rename it to .txt"
        )
        super().__init__(f"{source}: {reason}. {remedy}.")
        self.reason = reason


def read_part(
    part: Part,
    settings: DocumentSettings,
    is_indexed: Callable[[Document], bool] = lambda _: False,
    left_out: list[str] | None = None,
) -> list[tuple[int, Document]]:
    """Each document with its line in the part, or 0 where it is the whole file. A file or a message that `is_indexed`
    as it stands is not converted: its id stands in for its text. `left_out` gains a reason for each part that is."""
    reading = Reading(part, settings, is_indexed, [] if left_out is None else left_out)
    with _naming_the_file(part):
        return list(_documents(reading))


@contextmanager
def as_part(name: str, data: bytes, source: str) -> Iterator[Part]:
    """For a file that comes as bytes. Only the suffix of its `name` reaches the disk."""
    suffix = format_of(Path(name))
    with TemporaryDirectory() as folder:
        kept = suffix if suffix[1:].isalnum() and suffix.isascii() and len(suffix) < 16 else ""
        path = Path(folder, f"file{kept}" + ".gz" * name.lower().endswith(".gz"))
        path.write_bytes(data)
        yield Part(path, 0, len(data), source)


@contextmanager
def _naming_the_file(part: Part) -> Iterator[None]:
    try:
        if valid_text(part.source) != part.source:
            raise ValueError("its name is not UTF-8")
        yield
    except NgmError:
        raise
    except Exception as error:  # converters share no base class
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__
        remedy = "Repair it, or leave it out with --exclude."
        raise InputError(valid_text(f"{part.source}: cannot be read ({cause[:200].rstrip('.')}). {remedy}")) from None


def _documents(reading: Reading) -> Documents:
    part, suffix, name = reading.part, format_of(reading.part.path), reading.part.source
    data = _bytes(reading)
    if suffix in RECORD_READERS and part.end:
        yield from load_reader(RECORD_READERS[suffix])(data, reading)
    elif suffix == ".mbox" and data:
        for message in load_reader(MAIL_READERS[suffix])(data):
            fingerprint = xxh3_128_hexdigest(message.stored)
            blank = Document(f"{name}#{fingerprint[:16]}", "", source=name, fingerprint=fingerprint, anonymous=True)
            yield 0, _known(blank, reading) or _filled(blank, _converted_mail(message.parse(), reading, 0), reading)
    else:
        blank = Document(name, "", source=name, fingerprint=xxh3_128_hexdigest(data))
        yield 0, (_known(blank, reading) or _filled(blank, _converted(data, reading, 0), reading)) if data else blank


def _known(blank: Document, reading: Reading) -> Document | None:
    stand_in = replace(blank, text=blank.id)
    return stand_in if reading.is_indexed(stand_in) else None


def _filled(blank: Document, converted: Converted, reading: Reading) -> Document:
    reading.left_out.extend(converted.left_out)
    return laid_out(converted, blank)


def _converted(data: bytes, reading: Reading, depth: int) -> Converted:
    """As one document. Only an attachment is read so if it holds records or several messages."""
    suffix = format_of(reading.part.path)
    if suffix in MAIL_READERS:
        messages = load_reader(MAIL_READERS[suffix])(data)
        first, *rest = (_converted_mail(each.parse(), reading, depth) for each in messages)
        return replace(first, blocks=[block for each in (first, *rest) for block in each.blocks])
    if suffix in RECORD_READERS:
        rows = (row for _, row in load_reader(RECORD_READERS[suffix])(data, reading))
        return Converted([Block("row", row.text, context=row.title or row.sections[0].heading) for row in rows])
    return load_reader(CONVERTERS.get(suffix, CONVERTERS[".txt"]))(data)


def _converted_mail(mail: Mail, reading: Reading, depth: int) -> Converted:
    def convert(attachment: Attachment) -> Converted:
        """One that cannot be read does not cost its message."""
        if depth >= _DEEPEST_ATTACHMENT:
            return Converted([], left_out=["attachment nested too deeply"])
        if isinstance(attachment.content, Mail):
            return _converted_mail(attachment.content, reading, depth + 1)
        limits = DocumentSettings(**reading.settings.model_dump(include={"max_file_mb", "max_unpacked_mb"}))
        try:
            with as_part(attachment.name, attachment.content, attachment.name) as part, _naming_the_file(part):
                inner = Reading(part, limits, left_out=reading.left_out)
                data = _bytes(inner)
                return _converted(data, inner, depth + 1) if part.end else Converted([])
        except NotADocumentError as error:
            return Converted([], left_out=[f"attachment, {error.reason}"])
        except InputError as error:
            return Converted([], left_out=[f"attachment {str(error).partition('. ')[0]}"])

    return converted_message(mail, convert)


def _bytes(reading: Reading) -> bytes:
    """Nothing for Parquet, whose reader takes only what it needs."""
    part, settings, suffix = reading.part, reading.settings, format_of(reading.part.path)
    if suffix == ".parquet":
        return b""
    if part.end and needs_a_look(suffix):
        file_name = part.source.removeprefix("upload:").rpartition("/")[2]
        if reason := reason_to_skip(file_name, suffix, part.head(SNIFFED_BYTES)):
            raise NotADocumentError(part.source, reason)
    if part.end > settings.max_file_mb << 20 and (part.is_packed or suffix not in SPLIT_FORMATS):
        raise InputError(f"{part.source}: is over {settings.max_file_mb} MB. Split it, or raise documents.max_file_mb.")
    data = part.read(settings.max_unpacked_mb << 20)
    size = len(data) if part.is_packed else 0
    if data and suffix in ZIPPED:
        if data.startswith(_OLE):
            raise ValueError("it is encrypted, or in Office's old format")
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
    reading.check_unpacked(size)
    return data
