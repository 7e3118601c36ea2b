"""Internet mail: one message, or a mailbox."""

import email
import email.policy
import mimetypes
import re
from collections.abc import Iterator
from email.message import EmailMessage
from email.utils import getaddresses
from functools import partial
from typing import Any, cast

from ngm_core.documents.blocks import Block
from ngm_core.documents.mail.message import Attachment, Mail, Message, Person
from ngm_core.documents.markup.html import html_blocks
from ngm_core.documents.markup.plain import text_blocks
from ngm_core.text.decoding import decode

_POSTMARK = re.compile(rb"^From \S+.* \d\d?:\d\d.*\n(?=[!-9;-~]+:)", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)
_LARGEST_LOGO = 20_000  # bytes, of a picture within the body
_SEALED = {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}


def read_eml(data: bytes) -> Iterator[Message]:
    yield Message(data, partial(_parse, data.removeprefix(b"\xef\xbb\xbf").lstrip()))


def read_mbox(data: bytes) -> Iterator[Message]:
    """In a mailbox, an encrypted message is known by its headers alone."""
    before, *messages = _POSTMARK.split(data.removeprefix(b"\xef\xbb\xbf"))
    if before.strip():
        raise ValueError('it is no mailbox: it does not begin with a "From " line')
    for stored in map(bytes.rstrip, messages):
        yield Message(stored, partial(_parse, _ESCAPED_FROM.sub(b"", stored), may_be_sealed=True))


def people(headers: list[Any]) -> list[Person]:
    found = getaddresses([str(header) for header in headers], strict=False)
    return [Person(" ".join(name.split()), address) for name, address in found if name or address]


def plain_body(text: str) -> list[Block]:
    """What it quotes stays, since the earlier message may be nowhere else."""
    return text_blocks(_QUOTE_MARKS.sub("", text))


def is_logo(media_type: str, size: int) -> bool:
    """For a picture within the body."""
    return media_type.startswith("image/") and size <= _LARGEST_LOGO


def _parse(data: bytes, may_be_sealed: bool = False) -> Mail:
    message = cast(EmailMessage, email.message_from_bytes(data, policy=email.policy.default))
    if not message.keys():
        raise ValueError("it is no e-mail: it has no headers")
    is_sealed = message.get_content_type() in _SEALED
    if is_sealed and not may_be_sealed:
        raise ValueError("it is encrypted")
    body: list[Block] = []
    attachments = []
    for part in () if is_sealed else _leaves(message):
        media_type, is_attached = part.get_content_type(), part.is_attachment() or bool(part.get_filename())
        if media_type == "message/rfc822":
            inner = part.get_content()
            name = part.get_filename() or str(inner["subject"] or "message")
            attachments.append(Attachment(name.removesuffix(".eml") + ".eml", inner.as_bytes()))
        elif media_type in ("text/plain", "text/html") and not is_attached:
            body += html_blocks(_text(part)) if media_type == "text/html" else plain_body(_text(part))
        elif "signature" not in media_type and isinstance(payload := part.get_payload(decode=True), bytes):
            name = part.get_filename() or f"unnamed{mimetypes.guess_extension(media_type) or ''}"
            if part.is_attachment() or not is_logo(media_type, len(payload)):
                attachments.append(Attachment(name, payload))
    return Mail(
        subject=str(message["subject"] or ""),
        sender=people(message.get_all("from", [])),
        to=people(message.get_all("to", [])),
        cc=people(message.get_all("cc", [])),
        date=getattr(message["date"], "datetime", None),
        body=body,
        attachments=attachments,
    )


def _leaves(part: Any) -> Iterator[Any]:
    """Of a body's alternatives, the one that a mail program shows: the last that it can."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        shown = [each for each in inner if each.is_multipart() or each.get_content_subtype() in ("plain", "html")]
        inner = shown[-1:] or inner
    for each in inner:
        yield from _leaves(each)


def _text(part: Any) -> str:
    """Mail often names no character set, or a wrong one."""
    from bs4.dammit import UnicodeDammit

    data, declared = part.get_payload(decode=True) or b"", part.get_content_charset()
    if declared in (None, "us-ascii", "utf-8"):
        return decode(data)
    return UnicodeDammit(data, known_definite_encodings=[declared]).unicode_markup or ""
