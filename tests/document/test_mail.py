"""Mail: MIME, mailboxes and Outlook's messages."""

import base64
import binascii
import random
import struct
from email.message import EmailMessage
from pathlib import Path

import pytest
from containers import blank_png, compound_file, zipped

RECEIPT = Path(__file__).resolve().parents[1] / "cases/documents/exif-orientation.jpg"
HEADERS = "From: Zoë <z@shop.example>\nSubject: Rechnung für März\n\n"


def mail(body="Hello"):
    message = EmailMessage()
    message["Subject"], message["From"] = "Rechnung für März", "Zoë <z@shop.example>"
    message["X-Spam-Score"] = "3"
    if body:
        message.set_content(body)
    return message


def raw(content_type, body, encoding="8bit"):
    fields = f"From: a@b.example\nContent-Type: {content_type}\n"
    return f"{fields}Content-Transfer-Encoding: {encoding}\n\n".encode() + body


def body_of(text):
    return text.partition("\n\n")[2]


def texts(documents):
    assert [document["error"] for document in documents] == [None] * len(documents)
    return {document["id"]: document["text"] for document in documents}


def test_headers_and_body_are_decoded(read):
    message = mail(None)
    message.set_content("Größe      12,50 €", charset="iso-8859-15", cte="base64")
    assert read.text(bytes(message)) == HEADERS + "Größe      12,50 €\n"


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/plain; charset=iso-8859-1", b"\x80 5", "€ 5\n"),
        ("text/plain; charset=us-ascii", "€ 5".encode(), "€ 5\n"),
        ("text/plain; format=flowed", b"Acme \r\nLtd\r\n-- \r\nAda", "Acme Ltd\n--\nAda\n"),
        ("text/plain; format=flowed; delsp=yes", b"1,48 \n2.60", "1,482.60\n"),
        ("text/html; charset=koi8-r", "<meta charset=utf-8>Да".encode("koi8-r"), "Да\n"),
    ],
)
def test_bodies(read, content_type, body, text):
    assert body_of(read.text(raw(content_type, body))) == text


def test_a_body_that_does_not_fit_its_charset_spares_the_attachments(read):
    message = mail("Caf_")
    message.add_attachment("Total 5", filename="a.txt")
    body, attachment = read(bytes(message).replace(b"Caf_", b"Caf\xe9"))
    assert (body["error"]["code"], attachment["text"]) == ("unreadable", "Total 5\n")


@pytest.mark.parametrize(("html", "text"), [("<b>Total</b> 5", "Total 5\n"), ("<br>", "Plain\n")])
def test_one_alternative_is_read(read, html, text):
    message = mail("Plain")
    message.add_alternative(html, subtype="html")
    message.add_alternative("BEGIN:VCALENDAR", subtype="calendar")
    assert read.text(bytes(message)) == HEADERS + text


def test_attachments_are_documents_with_distinct_names(read):
    message, forwarded = mail(), mail("See below")
    forwarded.add_attachment("3", filename="c.txt")
    message.add_attachment("é", filename="ü.txt", charset="latin-1")
    message.add_attachment("1", filename="C:\\scans\\ü.txt")
    message.add_attachment(zipped({"b.txt": "2"}), "application", "octet-stream", filename="a.zip")
    message.add_attachment(forwarded)
    assert texts(read(bytes(message))) == {
        "file": HEADERS + "Hello\n",
        "file/ü.txt": "é\n",
        "file/ü (2).txt": "1\n",
        "file/a.zip/b.txt": "2",
        "file/message.eml": HEADERS + "See below\n",
        "file/message.eml/c.txt": "3\n",
    }


def test_a_mail_without_a_body_gives_only_its_attachment(read):
    message = mail(None)
    message.add_attachment("1", filename="a.txt")
    assert texts(read(bytes(message))) == {"file/a.txt": "1\n"}
    assert read.text(bytes(mail(" "))) == HEADERS[:-1]


def test_logos_signatures_and_cards_are_no_documents(read):
    message = mail()
    message.add_related(blank_png(400, 120), "image", "png", cid="<banner>")
    message.add_attachment(blank_png(48, 48), "image", "png", filename="icon.png")
    message.add_attachment("BEGIN:VCARD\nFN:Zoë", filename="zoe.vcf")
    message.add_attachment(b"0\x82", "application", "pkcs7-signature", filename="smime.p7s")
    assert texts(read(bytes(message))) == {"file": HEADERS + "Hello\n"}
    (warning,) = read.one(bytes(message), "--no-ocr")["warnings"]
    assert warning["code"] == "attachment_not_read"


def test_a_photo_in_the_body_is_a_document(read):
    message = mail()
    message.add_related(RECEIPT.read_bytes(), "image", "jpeg", filename="r.jpg", cid="<r>")
    assert "204.47" in texts(read(bytes(message)))["file/r.jpg"]


def ber(tag, *parts):
    content = b"".join(parts)
    if tag & 0x20 and tag != 0x31:
        return bytes([tag, 0x80]) + content + b"\0\0"
    return bytes([tag, 0x82]) + struct.pack(">H", len(content)) + content


def smime(kind):
    pkcs7 = bytes.fromhex("2a864886f70d0107")
    octets = ber(0x24, ber(4, b"Content-Type: text/plain\r\n\r\nTot"), ber(4, b"al 5"))
    content = ber(0x30, ber(6, pkcs7 + b"\1"), ber(0xA0, octets))
    signed = ber(0x30, ber(2, b"\1"), ber(0x31), content)
    message = ber(0x30, ber(6, pkcs7 + bytes([kind])), ber(0xA0, signed))
    return raw("application/pkcs7-mime; name=smime.p7m", base64.encodebytes(message), "base64")


def test_signed_mail_is_read_and_encrypted_mail_is_refused(read):
    assert body_of(read.text(smime(2))) == "Total 5\n"
    for encrypted in smime(3), raw("multipart/encrypted; boundary=b", b"--b\n\nx\n--b--\n"):
        assert "encrypted" in read.one(encrypted)["error"]["message"]


def test_a_mailbox_gives_each_mail(read):
    line = b"From z@shop.example Mon Mar  3 09:00:00 2025\n"
    first = line + bytes(mail(">From here\nFrom 9:00 on"))
    assert texts(read(first + b"\n" + line + bytes(mail("Two")))) == {
        "file/1.eml": HEADERS + "From here\nFrom 9:00 on\n",
        "file/2.eml": HEADERS + "Two\n",
    }
    assert read.one(first)["id"] == "file"


def storage(properties, fixed=b"", attachments=()):
    streams = {"__properties_version1.0": fixed}
    for key, value in properties.items():
        kind = {str: "001F", bytes: "0102", dict: "000D"}[type(value)]
        content = value.encode("utf-16le") if isinstance(value, str) else value
        streams[f"__substg1.0_{key:04X}{kind}"] = content
    for number, attachment in enumerate(attachments):
        streams[f"__attach_version1.0_#{number:08X}"] = storage(attachment)
    return streams


def test_an_outlook_message(read):
    fixed = bytes(32) + struct.pack("<HHIQ", 0x40, 0x39, 0, 133854660000000000)
    fixed += struct.pack("<HHIQ", 3, 0x3FDE, 0, 28605)
    properties = {0x37: "März", 0xC1A: "Zoë", 0x5D01: "z@shop.example", 0xE04: "Ada"}
    properties |= {0x1000: "Plain", 0x1013: b"<p>5 \xa4"}
    attachments = [
        {0x3707: "a.txt", 0x3701: b"1"},
        {0x3707: "image001.png", 0x3712: "logo", 0x3701: blank_png(90, 30)},
        {0x3001: "Old", 0x3701: storage({0x1000: "Inner\0"})},
    ]
    assert texts(read(compound_file(storage(properties, fixed, attachments)))) == {
        "file": "From: Zoë <z@shop.example>\nTo: Ada\nDate: 2025-03-03 09:00 UTC\n"
        "Subject: März\n\n5 €\n",
        "file/a.txt": "1",
        "file/Old": "Inner\n",
    }


def test_an_outlook_body_in_rtf_alone_is_reported(read):
    (warning,) = read.one(compound_file(storage({0x37: "Bill", 0x1009: b"LZFu"})))["warnings"]
    assert "RTF" in warning["message"]


def uuencoded(name, data, backtick=True):
    lines = [data[at : at + 45] for at in range(0, len(data), 45)] + [b""]
    body = b"".join(binascii.b2a_uu(line, backtick=backtick).rstrip() + b"\r\n" for line in lines)
    return b"begin 644 %b\r\n%bend\r\n" % (name.encode(), body)


def test_uuencoded_files_are_attachments(read):
    rng = random.Random(1)
    files = {f"{n} b.txt": "".join(rng.choices("aZ9@é€", k=n)) for n in range(1, 60)}
    blocks = [uuencoded(name, text.encode(), len(text) % 2) for name, text in files.items()]
    blocks.append(uuencoded("a.zip", zipped({"b": "2"}), backtick=False))
    prose = b"begin 100 days later\nand go on\n"
    found = texts(read(raw("text/plain", prose + b"".join(blocks) + b"Bye\n")))
    assert body_of(found.pop("file")) == prose.decode() + "Bye\n"
    assert found == {f"file/{name}": text for name, text in (files | {"a.zip/b": "2"}).items()}


def test_a_uuencoded_file_that_is_cut_short_fails_alone(read):
    body, file = read(raw("text/plain", b"Hello\n" + uuencoded("a.txt", b"x" * 200)[:150]))
    assert (body_of(body["text"]), file["error"]["code"]) == ("Hello\n", "unreadable")


def test_a_mail_that_is_cut_short_warns_and_so_does_its_last_attachment(read):
    message = mail()
    for name in "ab":
        message.add_attachment("Total 1234.56", filename=name)
    whole = bytes(message)
    assert [document["warnings"] for document in read(whole)] == [[], [], []]
    documents = read(whole[: whole.rindex(b"34.56")])
    codes = [[warning["code"] for warning in document["warnings"]] for document in documents]
    assert codes == [["attachment_not_read"], [], ["page_not_read"]]


@pytest.mark.parametrize(
    ("whole", "lost"),
    [
        (raw("text/plain", base64.encodebytes(b"Total 1234.56 EUR"), "base64"), 7),
        (raw("text/plain; charset=latin1", b"Total 1234 =A3\n", "quoted-printable"), 2),
        (b"Received: by b.example\n" + raw("text/plain", b"Total 1234.56\n"), 4),
        (raw("text/html", b"<html><p>Total 1234.56</html>"), 10),
    ],
)
def test_a_mail_of_one_part_that_is_cut_short_warns(read, whole, lost):
    assert (len(read.one(whole)["warnings"]), len(read.one(whole[:-lost])["warnings"])) == (0, 1)


def test_a_link_and_a_piece_of_a_mail_are_no_documents(read):
    link = read.one(raw("message/external-body; name=a.pdf", b"Content-Type: application/pdf\n"))
    assert [warning["code"] for warning in link["warnings"]] == ["attachment_not_read"]
    piece = read.one(raw("message/partial; number=1; total=2", b"Subject: x\n\nTotal 12"))
    assert piece["error"]["code"] == "unreadable"
