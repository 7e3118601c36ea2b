"""A message as one document: its headers, its body, and each attachment under a heading."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from ngm_core.documents.blocks import Block, Converted
from ngm_core.documents.tables import labelled_line


class Person(NamedTuple):
    name: str
    address: str

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if self.name and self.address else self.name or self.address


class Attachment(NamedTuple):
    name: str
    content: bytes | Mail


@dataclass(frozen=True)
class Mail:
    subject: str
    sender: list[Person]
    to: list[Person]
    cc: list[Person]
    date: datetime | None
    body: list[Block]
    attachments: list[Attachment]


class Message(NamedTuple):
    """Not parsed yet, since most of a mailbox is indexed already."""

    stored: bytes
    parse: Callable[[], Mail]


_PEOPLE_SHOWN = 10  # of each header; the metadata has them all


def converted_message(mail: Mail, convert: Callable[[Attachment], Converted]) -> Converted:
    subject = " ".join(mail.subject.split())
    blocks = [Block("heading", subject, level=1), Block("row", _header_line(mail))]
    blocks += [replace(block, level=block.level + 1) for block in mail.body]
    left_out = []
    for attachment in mail.attachments:
        converted = convert(attachment)
        left_out += converted.left_out
        blocks.append(Block("heading", f"Attachment: {attachment.name}", level=2))
        blocks += [replace(block, level=block.level + 2) for block in converted.blocks]
    return Converted(blocks, title=subject, metadata=_metadata(mail, subject), left_out=left_out)


def _header_line(mail: Mail) -> str:
    def listed(people: list[Person]) -> str:
        more = f" and {len(people) - _PEOPLE_SHOWN} more" if people[_PEOPLE_SHOWN:] else ""
        return ", ".join(map(str, people[:_PEOPLE_SHOWN])) + more

    date = f"{mail.date.day} {mail.date:%B %Y %H:%M}" if mail.date else ""
    return labelled_line(
        [("From", listed(mail.sender)), ("To", listed(mail.to)), ("Cc", listed(mail.cc)), ("Date", date)]
    )


def _metadata(mail: Mail, subject: str) -> dict[str, Any]:
    """Addresses are in lower case, so that a filter finds them however they were typed."""

    def addresses(people: list[Person]) -> list[str]:
        return [person.address.lower() or person.name for person in people]

    fields = {
        "subject": subject,
        "from": "".join(addresses(mail.sender[:1])),
        "from_name": "".join(person.name for person in mail.sender[:1]),
        "to": addresses(mail.to),
        "cc": addresses(mail.cc),
        "date": mail.date.isoformat() if mail.date else "",
        "attachments": [attachment.name for attachment in mail.attachments],
    }
    return {field: value for field, value in fields.items() if value}
