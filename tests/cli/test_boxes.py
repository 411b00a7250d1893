"""Boxes and the e-invoice's warning, from a real PDF to records and the review page."""

import base64
import io
import json
import re

import pytest
from document.containers import zipped
from document.pdf_writer import Pdf, text
from invoice_files import DIFFERS, MODEL, VALUES, invoice, schema_for
from PIL import Image


@pytest.fixture
def real(shell, program, monkeypatch):
    shell.program = program
    monkeypatch.setenv("EXTRACT_MODEL", str(MODEL))
    shell.write("schema.json", schema_for(VALUES))
    shell.write("a.pdf", invoice())
    return shell


def figures(html):
    """By page number, each image and the boxes of its marks in pixels, by pointer."""
    found = {}
    for page, data, rest in re.findall(r'<figure>.*?Page (\d+).*?base64,(.*?)"(.*?)</fig', html):
        image = Image.open(io.BytesIO(base64.b64decode(data, validate=True))).convert("L")
        marks = {}
        for style, pointer in re.findall(r'style="(.*?)" title="(.*?)"', rest):
            x, y, width, height = (float(share) / 100 for share in re.findall(r"[\d.]+", style))
            marks[pointer] = [
                round(share * side)
                for share, side in zip([x, y, x + width, y + height], image.size * 2, strict=True)
            ]
        found[int(page)] = image, marks
    return found


def test_record_has_boxes_and_the_xmls_other_value(real):
    (record,) = real.extract("--evidence", "a.pdf").records
    total = record["evidence"]["/total"]
    assert total["page"] == 3
    assert total["box"] == pytest.approx([300 / 595, 434 / 842, 336 / 595, 444 / 842], abs=0.003)
    assert record["warnings"] == [DIFFERS]
    text_only = real.extract("--evidence", stdin="Total 191,50").json
    assert list(text_only["evidence"]["/total"]) == ["confidence", "span", "text", "page", "line"]
    assert "the embedded e-invoice has 119.00" in real.extract(stdin=invoice()).err


def test_page_marks_the_ink_of_a_value_within_a_container(real):
    real.write("a.zip", zipped({"a.pdf": invoice()}))
    html = real.extract("--format", "html", "a.zip").out
    pages = figures(html)
    assert list(pages) == [1, 3]
    image, marks = pages[3]
    right_half = Image.new("L", image.size, 255)
    right_half.paste(image.crop((image.width // 3, 0, *image.size)), (image.width // 3, 0))
    ink = right_half.point(lambda value: value < 128).getbbox()
    assert marks["/total"] == pytest.approx(ink, abs=6)
    links = re.findall(r'href="#(.*?)"', html)
    assert sorted(links) == sorted(re.findall(r'id="(\w+)" class="box', html))
    assert "<bdi>119.00</bdi>" in html


def test_reports_have_images_unless_the_file_has_changed(real):
    words = ["--golden", real.write("golden", [{"id": "a", "data": VALUES}]), "--format", "html"]
    assert list(figures(real.run("eval", "--schema", "schema.json", *words, "a.pdf").out)) == [1, 3]
    record = real.extract("--evidence", "a.pdf").json
    record["evidence"]["/date"]["box"] = [0.5, 0, 0.2, "x"]
    record["evidence"]["/total"]["page"] = 9
    html = real.run("score", *words, stdin=json.dumps(record)).out
    assert [list(marks) for _, marks in figures(html).values()] == [["/invoice_number"]]
    real.write("a.pdf", Pdf().page(text(60, 780, "Another invoice altogether")).bytes())
    assert figures(real.run("score", *words, stdin=json.dumps(record)).out) == {}


def test_a_long_document_shows_eight_pages_with_the_doubtful_ones(real):
    pdf, values = Pdf(), {f"v{page}": f"word{page}x" for page in range(1, 10)}
    for value in values.values():
        pdf.page(text(60, 780, value))
    real.write("schema.json", schema_for(values | {"n": 1.25}))
    real.write("long.pdf", pdf.page(text(60, 780, "-1.25")).bytes())
    for _ in range(2):  # the second run must know the page for its own
        assert real.extract("--format", "html", "--output", "out.html", "long.pdf").status == 0
    html = (real.folder / "out.html").read_text()
    assert len(figures(html)) == 8 and 10 in figures(html)
    assert "size: 2." in html and "<details open>" in html
