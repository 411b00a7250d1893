"""Encodings, lists of files, rows, PDFs and scans."""

import csv
import hashlib
import io
import os
import subprocess

import pytest

TEXT = "Total: 12,50 € für Åse 😀\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_byte_order_marks(shell, encoding):
    def saved(text):
        return ("\ufeff" + text).encode(encoding)

    shell.write("schema.json", saved('{"type":"string"}'))
    assert shell.extract(stdin=saved(TEXT * 3000)).json == {"text": TEXT * 3000}
    rows = saved(f'{{"id":"a","text":"{TEXT.strip() * 3000}"}}\r\n')
    result = shell.extract("--input", "jsonl", "--encoding", "latin1", stdin=rows)
    assert result.texts == {"a": TEXT.strip() * 3000}


def test_other_encodings_are_named_not_guessed(shell):
    saved = "one\n€ für".encode("cp1252")
    result = shell.extract(stdin=saved)
    assert result.status == 1
    assert "line 2" in result.err and "--encoding" in result.err
    assert shell.extract("--encoding", "windows-1252", stdin=saved).json == {"text": "one\n€ für"}


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        (b"", "empty", "empty"),
        ("\ufeff \u00a0\r\n\f".encode(), "empty", "empty"),
        (b"\x7fELF\x00\x00\xff", "unreadable", "give --encoding UTF-16LE"),
        (b"<html>\xe9", "unreadable", "--encoding windows-1252"),
        (b"cut in a character \xe2\x82", "unreadable", "encoding"),
        (b"%PDF-1.4\nrubbish", "unreadable", "damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "unreadable", "damaged"),
    ],
)
def test_each_bad_document_has_its_own_error(shell, content, code, message):
    [record] = shell.extract("--records", stdin=content).records
    assert record["error"]["code"] == code
    assert message in record["error"]["message"]


def test_huge_file_is_refused_unread(shell):
    os.truncate(shell.write("huge", ""), 1 << 36)
    assert shell.extract("huge").texts == {"huge": "too_long"}


def test_files_from(shell):
    for name in ["a", "b c", "in/d", "line\nfeed"]:
        shell.write(name, "text")
    listing = shell.write("list", "\ufeffb c\r\n\r\nin\r\na")
    assert list(shell.extract("--files-from", listing).texts) == ["b c", "in/d", "a"]
    result = shell.extract("a", "--files-from", "-", stdin="line\nfeed\0b c\0")
    assert list(result.texts) == ["a", "line\nfeed", "b c"]
    assert len(shell.extract("--files-from", "-", stdin="b c\n" * 3000).records) == 3000
    assert shell.extract("--files-from", "-").out == ""


def test_jsonl_rows_fail_one_by_one(shell):
    rows = b"""{"id":"a","text":"one"}\r\n\r
{"id":7,"text":"two"}
{"text":"three"}
{"id":"cut","te
{"id":"b","body":"four"}
{"id":"c","text":""}
{"id":"d","text":"\xff"}
{"id":"e","text":"last"}"""
    result = shell.extract("--input", "jsonl", stdin=rows)
    assert result.status == 1
    assert list(result.texts.items()) == [
        ("a", "one"),
        (7, "two"),
        ("-:4", "three"),
        ("-:5", "unreadable"),
        ("b", "unreadable"),
        ("c", "empty"),
        ("-:8", "unreadable"),
        ("e", "last"),
    ]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", ["", "Export, May\r\n\r\n", "sep=;\r\n"])
def test_csv_rows(shell, delimiter, title):
    texts = {"010": 'a, "b"; c|d\te\nf', "é": "plain"}
    sheet = io.StringIO()
    writer = csv.writer(sheet, delimiter=delimiter)
    writer.writerows([["Note", "ID", " Text "], [], ["", "", ""]])
    writer.writerows(["", name, text] for name, text in texts.items())
    result = shell.extract("--input", "csv", stdin="\ufeff" + title + sheet.getvalue())
    assert (result.status, result.texts) == (0, texts)


def test_csv_rows_fail_one_by_one(shell):
    rows = 'id,text\na,5" pipe\nb,one, two\nc,"x" y\nd\ne,fine\nf,"open\ng,swallowed'
    assert shell.extract("--input", "csv", stdin=rows).texts == {
        "a": '5" pipe',
        "b": "unreadable",
        "c": "unreadable",
        "d": "unreadable",
        "e": "fine",
        "f": "unreadable",
    }


@pytest.mark.parametrize(
    ("form", "rows"), [("csv", "body,key\nhello,k"), ("jsonl", '{"key":"k","body":"hello"}')]
)
def test_named_columns(shell, form, rows):
    result = shell.extract("--input", form, stdin=rows)
    assert result.status == 1
    assert "--text-column" in result.out
    named = ["--input", form, "--text-column", "body", "--id-column"]
    assert shell.extract(*named, "key", stdin=rows).texts == {"k": "hello"}
    assert "--id-column" in shell.extract(*named, "typo", stdin=rows).out


def stream(entries, content):
    return b"<<%s /Length %d>>\nstream\n%s\nendstream" % (entries, len(content), content)


def make_pdf(*pages, encrypted=False):
    """A page is a line of text, or a greyscale picture as (width, height, pixels).

    After the pixels may come the page's own content, which can use the font /F.
    """
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", None]
    kids = b""
    for page in pages:
        if isinstance(page, str):
            objects.append(b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>")
            content = b"BT /R 14 Tf 10 20 Td (%s) Tj ET" % page.encode()
        else:
            form = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8"
            objects.append(stream(form % page[:2], page[2]))
            content = page[3] if page[3:] else b"200 0 0 50 0 0 cm /R Do"
        kind = b"Font" if isinstance(page, str) else b"XObject"
        font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>" * (kind != b"Font")
        entries = b"/Resources<</%s<</R %d 0 R>>%s>>" % (kind, len(objects), font)
        objects.append(stream(b"", content))
        entries += b"/MediaBox[0 0 200 50]/Contents %d 0 R" % len(objects)
        objects.append(b"<</Type/Page/Parent 2 0 R%s>>" % entries)
        kids += b"%d 0 R " % len(objects)
    objects[1] = b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))

    pdf, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(pdf)
        pdf += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    key = hashlib.sha256(b"fits no password").hexdigest().encode()
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>/ID[<00><00>]" % (key, key)
    trailer = b"trailer\n<</Size %d/Root 1 0 R%s>>" % (len(objects) + 1, lock * encrypted)
    return pdf + table + trailer + b"\nstartxref\n%d\n%%%%EOF\n" % len(pdf)


def render(text, *form):
    command = ["pdftoppm", "-r", "200", *form, "-"]
    return subprocess.run(command, input=make_pdf(text), capture_output=True, check=True).stdout


def scan(text):
    _, size, _, pixels = render(text, "-gray").split(b"\n", 3)
    return (*map(int, size.split()), pixels)


def pages_of(record):
    return [page.strip() for page in record["data"]["text"].split("\f")]


def test_pdf_is_known_by_content_and_keeps_its_pages(shell):
    pdf = make_pdf("Invoice 1042", "", "Total 12.50")
    result = shell.extract("-", shell.write("odd name.txt", pdf), stdin=pdf)
    assert [pages_of(record) for record in result.records] == [
        ["Invoice 1042", "", "Total 12.50"]
    ] * 2
    assert "warnings" not in result.out


@pytest.mark.parametrize(
    "text", ["see %PDF-1.4", "<b> is 7\nand\nmore", "<- back\r\n\f \1", "From: me\n\nhi"]
)
def test_text_that_resembles_a_format_stays_as_it_is(shell, text):
    assert shell.extract(stdin=text).json == {"text": text}


def test_encrypted_pdf(shell):
    result = shell.extract(stdin=make_pdf("secret", encrypted=True))
    assert result.status == 1
    assert "encrypted" in result.err


def test_scans_are_never_skipped_silently(shell):
    picture = scan("Total 12.50")
    shell.write("scan", make_pdf(picture))
    shell.write("mixed", make_pdf("Invoice", picture))
    scanned, mixed = shell.extract("--ocr", "--no-ocr", "scan", "mixed").records
    assert scanned["error"]["code"] == "no_text" and "OCR is off" in scanned["error"]["message"]
    assert mixed["warnings"] == [{"pointer": "", "code": "page_not_read", "page": 2}]


@pytest.mark.parametrize("flags", [[], ["--no-ocr", "--ocr"]])
def test_ocr(shell, flags):
    shell.write("mixed", make_pdf("Invoice", scan("Total 12.50"), "End"))
    shell.write("image", render("Invoice 1042", "-png"))
    result = shell.extract(*flags, "mixed", "image")
    assert [pages_of(record) for record in result.records] == [
        ["Invoice", "Total 12.50", "End"],
        ["Invoice 1042"],
    ]


def test_json_array_for_jsonl_is_one_error(shell):
    [record] = shell.extract("--input", "jsonl", stdin='[\n{"text":"a"},\n{"text":"b"}\n]').records
    assert "one JSON array" in record["error"]["message"]


@pytest.mark.parametrize("first", ["[broken", '[{"text":"a"}]'])
def test_a_bracket_on_the_first_line_costs_that_row_alone(shell, first):
    result = shell.extract("--input", "jsonl", stdin=first + '\n{"id":"b","text":"fine"}')
    assert result.texts == {"-:1": "unreadable", "b": "fine"}


@pytest.mark.parametrize("encoding", ["windows-1252", "UTF-16LE"])
def test_encoding_is_for_documents_and_csv_alone(shell, encoding):
    shell.write("schema.json", '{"properties":{"größe":{"type":"string"}}}')
    shell.write("examples", '{"file":"a","data":{"größe":"é"}}')
    shell.write("a", 'answer: {"größe":"é"}'.encode(encoding))
    words = ["--schema", "schema.json", "--encoding", encoding, "--examples", "examples", "a"]
    result = shell.run(*words, "--format", "csv")
    assert result.out.startswith("id,größe,")
    assert 'example: answer: {"größe":"é"} -> {"größe":"é"}' in result.err
    for golden in ['{"id":"a","data":{"größe":"é"}}', "id,größe\na,é".encode(encoding)]:
        report = shell.run("eval", *words, "--json", "--golden", shell.write("golden", golden))
        assert report.json["field_accuracy"] == 1


def test_a_row_of_data_is_not_taken_for_the_header(shell):
    rows = "id,Subject,Body\n1,hi,first\n2,Text,second\n3,re,third"
    result = shell.extract("--input", "csv", stdin=rows)
    assert result.texts == {"-": "unreadable"} and "--text-column" in result.out


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ('a,"open\nb,lost\nc,"lost too"', "lines 2 to 4 were not read"),
        ('a,"he said "hi" and\nthen, more\nat last, bye"', "lines 2 to 4 were not read"),
        ('a,"he said "hi"\nand, ""bye"""', "lines 2 to 3 were not read"),
        ('a,"5" pipe and\nb, c\nmore, text"', "lines 2 to 4 were not read"),
        ('a,"size 5", twice\r\nmore, text"', "lines 2 to 3 were not read"),
        ('a,"5" pipe"', "line 2 has"),
        ('a,"he said "hi", twice"', "line 2 has"),
    ],
)
def test_a_bad_quote_is_one_error_that_names_its_lines(shell, broken, message):
    bad, good = shell.extract("--input", "csv", stdin=f"id,text\n{broken}\nz,fine").records
    assert bad["error"]["message"].startswith(message)
    assert good == {"id": "z", "data": {"text": "fine"}}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("rows", "good"),
    [
        ("id,text,note|a,Invoice 7|Total 12,paid|z,fine,", {"z": "fine"}),
        ("id,text|y,fine|a,Invoice 7||Total 12|z,fine", {"y": "fine", "z": "fine"}),
        ('id,text|a,"whole"|footer', {"a": "whole"}),
        ("id,text,note|z,fine,|a,cut sh", {"z": "fine"}),
    ],
)
def test_a_short_row_never_gives_a_part_of_a_text(shell, rows, good, end):
    result = shell.extract("--input", "csv", shell.write("rows", rows.replace("|", end)))
    assert result.status == 1
    assert {name: text for name, text in result.texts.items() if text != "unreadable"} == good


def test_a_short_line_is_seen_across_the_reads_of_a_file(shell):
    rows = "id,text\n" + "".join(f"{n},{'x' * 30000}\n{'y' * 30000}\n" for n in range(5))
    result = shell.extract("--input", "csv", shell.write("rows", rows))
    assert [record["error"]["code"] for record in result.records] == ["unreadable"] * 10


@pytest.mark.parametrize(
    ("form", "rows"),
    [
        ("csv", "id,text\n7,one\n7,two"),
        ("jsonl", '\n{"id":"7","text":"one"}\n{"id":7,"text":"two"}'),
    ],
)
def test_a_repeated_id_is_an_error(shell, form, rows):
    result = shell.extract("--input", form, shell.write("a", rows), shell.write("b", rows))
    assert result.status == 1 and "first seen on line 2" in result.err
    assert result.texts == {"7": "one"} | dict.fromkeys(["a:3", "b:2", "b:3"], "duplicate_id")


def test_a_repeated_id_is_found_among_many(shell):
    rows = "id,text\n" + "".join(f"{n},a\n" for n in [*range(9000), 0, 8999])
    records = shell.extract("--input", "csv", stdin=rows).records
    assert [record["id"] for record in records if "error" in record] == ["-:9002", "-:9003"]


@pytest.mark.parametrize("page", [1, 2, 3])
def test_a_damaged_page_is_never_lost_silently(shell, page):
    def damaged(*pages):
        return make_pdf(*pages).replace(b"(%d) Tj" % page, b"(%d) ?!" % page)

    [record] = shell.extract("--records", stdin=damaged("1", "2", "3")).records
    assert record["warnings"] == [{"pointer": "", "code": "page_not_read", "page": page}]
    assert shell.extract("--records", stdin=damaged(str(page))).texts == {"-": "unreadable"}


def test_complaints_that_cost_no_text_give_no_warning(shell):
    drawing = "/C cs /G gs 0 rg 0 RG h /Pattern cs /P scn Q"
    pdf = make_pdf(f"Total) Tj {drawing} (", "End")
    pdf = pdf.replace(b"/MediaBox", b"/Annots[<</Subtype/Ink>>]/MediaBox")
    pdf = pdf.replace(b"/Type/Catalog", b"/Type/Catalog/OCProperties<<>>/AcroForm<<>>")
    tool = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True)
    assert b"Syntax Error" in tool.stderr
    [record] = shell.extract("--records", stdin=pdf).records
    assert (pages_of(record), record.get("warnings")) == (["Total", "End"], None)
    [record] = shell.extract("--records", stdin=pdf.replace(b"(End) Tj", b"(End) ?!")).records
    assert record["warnings"] == [{"pointer": "", "code": "page_not_read", "page": 2}]


def test_a_stamp_does_not_hide_a_scan(shell):
    picture = scan("Total 12.50")
    stamp = b"q %s 0 0 cm /R Do Q BT /F 5 Tf 100 3 Td (Scanned with a phone) Tj ET"
    stamped = (*picture, stamp % b"200 0 0 50")
    shell.write("scan", make_pdf(stamped))
    shell.write("mixed", make_pdf("Invoice", stamped))
    shell.write("logo", make_pdf((*picture, stamp % b"12 0 0 3")))
    scanned, mixed, logo = shell.extract("--no-ocr", "scan", "mixed", "logo").records
    assert scanned["warnings"] == [{"pointer": "", "code": "page_not_read", "page": 1}]
    assert mixed["warnings"] == [{"pointer": "", "code": "page_not_read", "page": 2}]
    assert pages_of(logo) == ["Scanned with a phone"] and "warnings" not in logo
    result = shell.extract("scan")
    assert "Total 12.50" in result.out
