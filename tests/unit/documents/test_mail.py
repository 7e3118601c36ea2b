import json
from email.message import EmailMessage

import pytest

from ngm_core.config import DocumentSettings
from ngm_core.documents.readers import as_part, read_part
from ngm_core.errors import InputError
from tests.support import outlook
from tests.support.files import write_pdf


def read(name, data, **options):
    with as_part(name, data, name) as part:
        return [document for _, document in read_part(part, DocumentSettings(), **options)]


def mail(subject="Café lease", body="The rent rises in May.", **options):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "Büro Nord <Office@Example.org>"
    message["To"], message["Bcc"] = 'accounts@example.org, "Desk, Front" <desk@example.org>', "quiet@example.org"
    message["Date"] = "Tue, 04 Mar 2025 09:30:00 +0100"
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize("options", [{}, {"charset": "latin-1", "cte": "quoted-printable"}, {"cte": "base64"}])
def test_headers_are_metadata_and_the_body_is_decoded(options):
    (document,) = read("a.eml", mail(body="Die Miete für März.\n\n> Wie hoch?", **options).as_bytes())
    assert document.title == "Café lease"
    assert json.loads(document.metadata) == {
        "subject": "Café lease",
        "from": "office@example.org",
        "from_name": "Büro Nord",
        "to": ["accounts@example.org", "desk@example.org"],
        "date": "2025-03-04T09:30:00+01:00",
    }
    assert "From: Büro Nord <Office@Example.org>" in document.text and "4 March 2025" in document.text
    assert document.text.endswith("Die Miete für März.\n\nWie hoch?") and "quiet" not in document.text


def test_a_body_is_read_once_as_it_is_shown():
    message = mail(body="The rent is 60 85.")
    message.add_alternative("<p>The rent is <s>60</s> 85.</p>", subtype="html")
    assert read("a.eml", message.as_bytes())[0].text.partition("09:30\n\n")[2] == "The rent is 85."


def test_attachments_are_sections_and_a_bad_one_is_named(tmp_path):
    write_pdf(tmp_path / "a.pdf", [["Terms", "Nothing."], ["Deposit", "The deposit is two months."]])
    message, left_out = mail(), []
    files = {"lease.pdf": (tmp_path / "a.pdf").read_bytes(), "rents.csv": b"Unit,Rent\nLoft,900\nShed,80\n"}
    for name, data in (files | {"torn.docx": b"PK torn", "tool.exe": bytes(range(256))}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    message.add_attachment(mail("Keys", "The keys are with the porter."))
    (document,) = read("a.eml", message.as_bytes(), left_out=left_out)

    def section_of(text):
        return [each for each in document.sections if each.start <= document.text.index(text)][-1][1:]

    assert section_of("two months") == ("Attachment: lease.pdf > Deposit", 2)
    assert section_of("Unit: Shed; Rent: 80") == ("Attachment: rents.csv", None)
    assert section_of("with the porter") == ("Attachment: Keys.eml > Keys", None)
    assert left_out[0].startswith("attachment torn.docx: cannot be read") and "unknown format" in left_out[1]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_mailbox_gives_a_document_for_each_message_and_converts_only_new_ones(newline):
    def mailbox(*messages):
        postmark = b"From office@example.org Tue Mar  4 09:30:00 2025\n"
        return b"".join(postmark + each.as_bytes() + b"\n" for each in messages).replace(b"\n", newline)

    first, second = mail("One", "Hello.\n\n>From now on, at 10:30.\n\nFrom here it is far."), mail("Two")
    (old,) = read("a.mbox", mailbox(first))
    assert old.text.endswith("From now on, at 10:30.\n\nFrom here it is far.")
    again, new = read("a.mbox", mailbox(first, second), is_indexed=lambda each: each.digest() == old.digest())
    assert (again.id, again.text, new.title) == (old.id, old.id, "Two")


def test_an_outlook_message_with_a_file_and_a_message_attached():
    inner = outlook.message({0x0037: "Keys", 0x1000: "The keys are with the porter."}, header=24)
    saved = outlook.message(
        {0x0037: "Café lease", 0x1000: "The rent rises.", 0x0C1A: "Office", 0x0C1F: "/O=FIRM/CN=OFFICE"}
        | {0x5D01: "office@example.org", 0x0039: 133855506000000000},
        recipients=[{0x3001: "Accounts", 0x39FE: "accounts@example.org", 0x0C15: 1}, {0x3001: "Desk", 0x0C15: 2}],
        attachments=[
            outlook.storage({0x3707: "terms.txt", 0x3701: b"The deposit is two months.", 0x3705: 1}, 8),
            outlook.storage({0x3001: "Keys", 0x3705: 5}, 8) | {"__substg1.0_3701000D": inner},
        ],
    )
    (document,) = read("a.msg", outlook.compound_file(saved))
    metadata = json.loads(document.metadata)
    assert (document.title, metadata["from"], metadata["date"][:10]) == (
        "Café lease",
        "office@example.org",
        "2025-03-04",
    )
    assert (metadata["to"], metadata["cc"]) == (["accounts@example.org"], ["Desk"])
    assert all(each in document.text for each in ("The rent rises.", "two months", "with the porter"))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.eml", b"Subject: x\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nAAAA", "encrypted"),
        ("a.eml", bytes(range(256)), "no e-mail"),
        ("a.mbox", b"Just text.", "no mailbox"),
        ("a.msg", b"Just text.", "no Outlook message"),
    ],
)
def test_what_is_no_readable_mail_is_named(name, data, cause):
    with pytest.raises(InputError, match=f"{name}: cannot be read .*{cause}"):
        read(name, data)
