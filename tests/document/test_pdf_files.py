"""PDFs as files: attachments, XFA, encryption, damage and size."""

import resource
import zlib
from pathlib import Path

import pytest
from pdf_writer import Pdf, text

CASES = Path(__file__).resolve().parents[1] / "cases" / "documents"
INVOICE = """<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"
 xmlns:cbc="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
<cbc:ID>UB-1042</cbc:ID></Invoice>"""
PROSE = "".join(text(60, 800 - 12 * i, f"Line {i} of a page, {i * 7919}") for i in range(60))


def saying(words):
    return Pdf().page(text(100, 500, words))


def texts(documents):
    return {document["id"]: document["text"].strip() for document in documents}


def test_attachments_get_records_once_each(read):
    pdf = Pdf()
    listed = pdf.embed("C:\\\\out\\\\a.pdf", saying("first").bytes())
    pinned = f"/Subtype/FileAttachment/Rect[9 9 20 20]/FS {pdf.embed('b.txt', 'second')}"
    pdf.attach(listed, pdf.embed("Press.joboptions", "<< /Quality 1 >>"))
    pdf.catalog += f"/AF[{listed}]"
    pdf.page(text(100, 500, "letter"), annotations=[pinned])
    expected = {"file": "letter", "file/a.pdf": "first", "file/b.txt": "second"}
    assert texts(read(pdf.bytes())) == expected


def test_a_portfolio_is_its_files(read):
    pdf = saying("Open this in another viewer")
    pdf.attach(pdf.embed("<1>a.pdf", saying("first").bytes()), pdf.embed("b.xml", INVOICE))
    pdf.catalog += "/Collection<<>>"
    documents = texts(read(pdf.bytes()))
    assert list(documents) == ["file/a.pdf", "file/b.xml"]
    assert "UB-1042" in documents["file/b.xml"]


def test_an_embedded_invoice_stands_beside_the_pages(read):
    pdf = saying("Invoice")
    document = read.one(pdf.attach(pdf.embed("factur-x.xml", INVOICE)).bytes())
    assert document["text"] == "Invoice\n"
    assert "UB-1042" in document["invoice"]


def test_a_damaged_attachment_fails_alone(read):
    pdf = saying("letter")
    pdf.attach(pdf.embed("a.txt", zlib.compress(PROSE.encode())[:200], "/Filter/FlateDecode"))
    letter, attachment = read(pdf.bytes())
    assert (letter["error"], letter["warnings"]) == (None, [])
    assert attachment["error"]["code"] == "unreadable"


def xfa_form(data):
    pdf = saying("Please wait")
    xml = f"""<xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/"><template><subform>
    <field name="T1"><caption><value><text>Order no:</text></value></caption></field>
    <field name="Rush"><ui><checkButton/></ui></field></subform></template>
    <xfa:datasets xmlns:xfa="urn:x"><xfa:data><form>{data}</form></xfa:data></xfa:datasets>
    </xdp:xdp>"""
    pdf.catalog = f"/NeedsRendering true/AcroForm<</Fields[]/XFA {pdf.add('', xml)}>>"
    return pdf.bytes()


def test_an_xfa_form_is_read_from_its_data(read):
    rows = "".join(f"<Row><Item>{item}</Item><Sum>2.50</Sum></Row>" for item in ("Tea", "Jam"))
    assert read.text(xfa_form(f"<T1>A&amp;7</T1><Note/><Rush>1</Rush>{rows}")).splitlines() == [
        "Order no: A&7",
        "Rush: [x]",
        "Item: Tea  Sum: 2.50",
        "Item: Jam  Sum: 2.50",
    ]


@pytest.mark.parametrize("data, cause", [("<T1/>", "holds none"), ("<T1>", "malformed")])
def test_an_xfa_form_without_values_is_refused(read, data, cause):
    message = read.one(xfa_form(data))["error"]["message"]
    assert "XFA" in message
    assert cause in message


def test_an_empty_password_opens_the_file(read):
    file = saying("Total 7.00").bytes(password=b"")
    assert b"Total" not in file
    assert read.text(file) == "Total 7.00\n"


@pytest.mark.parametrize(
    "file, code, cause",
    [
        (saying("a").bytes(password=b"secret"), "unreadable", "needs a password"),
        (saying("a").bytes(b"").replace(b"/Standard", b"/PubSec12"), "unreadable", "encrypted"),
        (b"%PDF-1.4\nnothing more", "unreadable", "damaged"),
        (Pdf().bytes(), "unreadable", "no pages"),
        (saying("a").bytes().replace(b"Kids[7", b"Kids[2"), "unreadable", "cycle"),
        (Pdf().page("").bytes(), "no_text", "no text"),
    ],
    ids=["password", "certificate", "no objects", "no pages", "cycle", "blank"],
)
def test_a_file_is_refused_with_its_cause(read, file, code, cause):
    error = read.one(file)["error"]
    assert error["code"] == code
    assert cause in error["message"]


@pytest.mark.parametrize(
    "file",
    [
        saying("Total").bytes().replace(b"startxref\n", b"startxref\n1"),
        saying("Total").bytes().replace(b"/Count 1", b"/Count 0"),
        b"HTTP/1.1 200 OK\r\n\r\n" + saying("Total").bytes(),
        Pdf().page("Q Q /Missing gs " + text(9, 9, "Total")).bytes(),
        Pdf()
        .page(
            zlib.compress(text(9, 9, "Total").encode())[:-1] + b"?",
            stream_entries="/Filter/FlateDecode",
        )
        .bytes(),
        saying("Total").page("").bytes(),
    ],
    ids=["index", "count", "prefix", "graphics state", "checksum", "blank page"],
)
def test_harmless_faults_raise_no_warning(read, file):
    document = read.one(file)
    assert (document["text"].strip(), document["warnings"]) == ("Total", [])


@pytest.mark.parametrize(
    "content, entries",
    [
        (zlib.compress(PROSE.encode())[:300], "/Filter/FlateDecode"),
        (b"not compressed", "/Filter/FlateDecode"),
        (text(9, 9, "a") + "BT ) >> junk ET", ""),
        ("/Missing Do", ""),
    ],
    ids=["cut", "wrong filter", "syntax", "missing form"],
)
def test_a_damaged_page_is_named(read, content, entries):
    pdf = saying("first").page(content, stream_entries=entries).page(text(9, 9, "last"))
    document = read.one(pdf.bytes())
    assert [(each["code"], each["page"]) for each in document["warnings"]] == [("page_not_read", 2)]
    assert document["text"].split("\f")[::2] == ["first\n", "last\n"]


def test_a_missing_page_is_named(read):
    pdf = saying("first")
    pdf.pages.append("99 0 R")
    assert [warning["page"] for warning in read.one(pdf.bytes())["warnings"]] == [2]


@pytest.mark.parametrize("name", ["check-boxes", "portfolio", "xfa-only", "searchable-scan"])
def test_a_cut_file_is_never_silently_short(read, name):
    file = (CASES / f"{name}.pdf").read_bytes()
    whole = texts(read(file, "--no-ocr"))
    for tenths in (2, 5, 7, 9):
        documents = read(file[: len(file) * tenths // 10], "--no-ocr")
        assert texts(documents) == whole or any(d["error"] or d["warnings"] for d in documents)


def processor_time(read, file):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert read.one(file)["warnings"] == []
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def many_pages(count):
    pdf = Pdf()
    for number in range(count):
        pdf.page(text(100, 500, f"Page {number}"))
    return pdf.bytes()


def many_cells(count):
    places = [(i % 100 * 40, i // 100 * 14) for i in range(count)]
    cells = (f"q 0.9 g {x} {y} 40 14 re B Q " + text(x + 3, y + 3, "12.50") for x, y in places)
    return Pdf().page("".join(cells), "/MediaBox[0 0 4000 4000]").bytes()


@pytest.mark.parametrize("make, count", [(many_pages, 500), (many_cells, 1000)])
def test_time_grows_with_size_and_not_with_its_square(read, make, count):
    assert processor_time(read, make(10 * count)) < 15 * processor_time(read, make(count))
