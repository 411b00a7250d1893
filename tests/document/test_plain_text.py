"""Plain text, and the formats that are refused by name."""

import gzip

import pytest
from containers import compound_file, open_xml, zipped


def test_encodings_come_from_the_mark_or_the_option(read):
    assert read.text("Café €\n".encode("utf-16"), "--encoding", "cp1252") == "Café €\n"
    assert read.text("Café €\n".encode("cp1252"), "--encoding", "cp1252") == "Café €\n"
    error = read.one("Bill\nCafé\n".encode("cp1252"))["error"]
    assert error["code"] == "unreadable"
    assert error["message"].startswith("line 2 has bytes")


def test_form_feeds_part_pages(read):
    assert len(read.one(b"one\ftwo\f")["pages"]) == 2


@pytest.mark.parametrize("content", [b"", b" \n\xc2\xa0"])
def test_blank_text_is_an_error(read, content):
    assert read.one(content)["error"]["code"] == "empty"


@pytest.mark.parametrize(
    "text",
    [
        "From: Ada\nDate: 3 May 2025\nTotal: 12.00\n\nThank you\n",
        "Date: 3 May\nReceived: 5 May\nInvoice: 7\n",
        "From 9:00 to 17:00\nSubject: hours\n",
        "<b>Bill</b>\nfrom <ada@b.example>\n\nNet 10.00\nTotal 12.00\n",
        "<draft> Total: 12.00 <see below>\n",
    ],
)
def test_text_that_only_resembles_a_format_stays_whole(read, text):
    assert read.text(text.encode()) == text


REFUSED = {
    "RTF": b"{\\rtf1\\ansi Total 12.00}",
    "(.doc)": compound_file({"WordDocument": b"x"}),
    "(.xls)": compound_file({"Workbook": b"x"}),
    "password": compound_file({"EncryptedPackage": b"x"}),
    "damaged": compound_file({"Workbook": b"x"})[:600],
    "PPTX": open_xml("ppt/presentation.xml", "<presentation/>", {}),
    "XLSB": open_xml("xl/workbook.bin", "x", {}),
    "encrypted": zipped(
        {"mimetype": "", "content.xml": "?", "META-INF/manifest.xml": "<m><encryption-data/></m>"}
    ),
    "gzip": gzip.compress(b"Total 12.00"),
    "HEIC": b"\0\0\0\x18ftypheic\0\0\0\0",
    "binary": b"\x7fELF\2\1\1\0\0\0\xfe",
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_format_and_a_remedy(read, name):
    document = read.one(REFUSED[name])
    assert (document["text"], document["error"]["code"]) == ("", "unreadable")
    assert name in document["error"]["message"]
    assert "; " in document["error"]["message"]
