"""Outlook's .msg files."""

from collections.abc import Iterator
from functools import partial

from olefile import OleFileIO, isOleFile
from oxmsg import Message as SavedMessage
from oxmsg.attachment import Attachment as SavedAttachment
from oxmsg.storage import Storage, Stream

from ngm_core.documents.mail.message import Attachment, Mail, Message, Person
from ngm_core.documents.mail.mime import is_logo, plain_body
from ngm_core.documents.markup.html import html_blocks

# Property numbers, from [MS-OXPROPS].
_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP_ADDRESS = 0x0C1A, 0x0C1F, 0x5D01
_RECIPIENT_TYPE, _TO, _CC = 0x0C15, 1, 2
_DELIVERY_TIME, _SHORT_FILE_NAME, _DISPLAY_NAME, _CONTENT_ID = 0x0E06, 0x3704, 0x3001, 0x3712
_ATTACH_METHOD, _AS_A_MESSAGE = 0x3705, 5
_INNER_MESSAGE, _PROPERTIES = "__substg1.0_3701000D", "__properties_version1.0"


def read_msg(data: bytes) -> Iterator[Message]:
    yield Message(data, partial(_parse, data))


def _parse(data: bytes) -> Mail:
    if not isOleFile(data=data):
        raise ValueError("it is corrupt, or no Outlook message")
    with OleFileIO(data) as file:
        return _mail(Storage.from_ole(file))


def _mail(storage: Storage) -> Mail:
    saved = SavedMessage(storage)
    if saved.message_class.upper() == "IPM.NOTE.SMIME":
        raise ValueError("it is encrypted")
    text = saved.properties.str_prop_value

    def recipients(kind: int) -> list[Person]:
        of_kind = (
            each for each in saved.recipients if (each.properties.int_prop_value(_RECIPIENT_TYPE) or _TO) == kind
        )
        return [_person(each.name, each.email_address) for each in of_kind]

    sender = _person(text(_SENDER_NAME) or "", text(_SENDER_SMTP_ADDRESS) or text(_SENDER_ADDRESS) or "")
    html = saved.html_body
    return Mail(
        subject=saved.subject.rstrip("\0"),
        sender=[sender] if any(sender) else [],
        to=recipients(_TO),
        cc=recipients(_CC),
        date=saved.sent_date or saved.properties.date_prop_value(_DELIVERY_TIME),
        body=html_blocks(html) if html else plain_body((saved.body or "").rstrip("\0")),
        attachments=list(_attachments(storage)),
    )


def _person(name: str, address: str) -> Person:
    """Exchange's own addresses, which have no @, mean nothing to a reader."""
    name, address = name.strip("\0' "), address.rstrip("\0") if "@" in address else ""
    return Person("" if name == address else name, address)


def _attachments(message: Storage) -> Iterator[Attachment]:
    for storage in message.iter_attachment_storages():
        attached = SavedAttachment(storage)
        text = attached.properties.str_prop_value
        name = (attached.file_name or text(_SHORT_FILE_NAME) or text(_DISPLAY_NAME) or "unnamed").rstrip("\0")
        inner = next((each for each in storage.storages if each.name == _INNER_MESSAGE), None)
        if inner and attached.properties.int_prop_value(_ATTACH_METHOD) == _AS_A_MESSAGE:
            yield Attachment(name, _mail(_as_outermost(inner)))
        elif not (text(_CONTENT_ID) and is_logo(attached.mime_type or "", attached.size)):
            yield Attachment(name, attached.file_bytes or b"")


def _as_outermost(inner: Storage) -> Storage:
    """An attached message differs only in that the header of its properties is eight bytes shorter."""
    streams = (
        Stream(each.path, bytes(8) + each.bytes_) if each.name == _PROPERTIES else each for each in inner.streams
    )
    return Storage(inner.path, tuple(streams), inner.storages)
