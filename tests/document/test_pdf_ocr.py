"""What a PDF shows without usable text goes to OCR, or is reported; and nothing else does."""

import re
import zlib
from pathlib import Path

import pytest
from pdf_writer import Pdf, picture_of, text
from PIL import Image

CASES = Path(__file__).resolve().parents[1] / "cases" / "documents"
HEAD = "".join(text(60, 660 - 14 * i, f"Line {i} of the real text above") for i in range(6))
LINES = ["Brake pads and fitting 196.83", "Total amount due 578.40"]
WORDS = " ".join(LINES).split()


def curves():
    """Five lines as curves, from 770 points down; the fourth is "Total £202.76"."""
    file = (CASES / "text-as-curves.pdf").read_bytes()
    return zlib.decompress(re.findall(rb"stream\r?\n(.*?)endstream", file, re.S)[-1]).decode()


def shifted(character):
    return chr(ord(character) + 3) if character.isalnum() else character


def exchanged_digits(character):
    return character.translate(str.maketrans("0123456789", "3456789012"))


def in_strips(pdf):
    picture = picture_of(LINES, (600, 120))
    return "".join(
        pdf.draw(picture.crop((0, y, 600, y + 8)), 60, 500 - y / 2, 300, 4)
        for y in range(0, 120, 8)
    )


UNUSABLE = {
    "no map": lambda pdf: pdf.nameless_text(60, 500, LINES, None),
    "private use": lambda pdf: pdf.nameless_text(60, 500, LINES, lambda c: chr(0xE000 + ord(c))),
    "shifted letters": lambda pdf: pdf.nameless_text(60, 500, LINES, shifted),
    "exchanged digits": lambda pdf: pdf.nameless_text(60, 500, LINES, exchanged_digits),
    "ideographs": lambda pdf: pdf.nameless_text(60, 500, LINES, lambda c: chr(0x4E00 + ord(c))),
    "small picture": lambda pdf: pdf.draw(picture_of(LINES, (600, 120)), 60, 480, 200, 40),
    "picture in strips": in_strips,
    "sideways picture": lambda pdf: pdf.draw(picture_of(LINES, (800, 440), 90), 60, 100, 220, 400),
}


def page_with(draw):
    pdf = Pdf()
    return pdf.page(HEAD).page(HEAD + draw(pdf)).bytes()


def words_after_head(document):
    return document["text"].split("\f")[1].split()[42:]


@pytest.mark.parametrize("name", UNUSABLE)
@pytest.mark.unsanitized
def test_content_without_usable_text(read, name):
    file = page_with(UNUSABLE[name])
    document = read.one(file)
    assert (words_after_head(document), document["warnings"]) == (WORDS, [])
    document = read.one(file, "--no-ocr")
    assert words_after_head(document) == []
    (warning,) = document["warnings"]
    assert (warning["code"], warning["page"]) == ("page_not_read", 2)


def test_a_true_map_needs_no_ocr(read):
    document = read.one(page_with(lambda pdf: pdf.nameless_text(60, 500, LINES, str)), "--no-ocr")
    assert (words_after_head(document), document["warnings"]) == (WORDS, [])


def test_glyph_names_correct_a_wrong_map_without_ocr(read):
    assert "£407.88" in read.text(CASES / "broken-character-map.pdf", "--no-ocr")


def test_only_the_word_with_an_unmapped_glyph_is_recognised(read):
    file = page_with(lambda pdf: pdf.nameless_text(60, 500, LINES, lambda c: c.replace("7", "\0")))
    words = read.one(file)["pages"][1]["words"]
    assert [word["text"] for word in words if word["confidence"] < 1] == ["578.40"]
    assert [word["text"] for word in words[42:]] == WORDS


def test_a_font_without_shapes_or_map_is_reported(read):
    file = page_with(lambda pdf: pdf.nameless_text(60, 500, LINES, None))
    document = read.one(file.replace(b"/FontFile2", b"/Unrelated"))
    assert words_after_head(document) == []
    assert "not embedded" in document["warnings"][0]["message"]


def test_ocr_clears_a_true_map_with_unusual_shapes(read):
    file = page_with(lambda pdf: pdf.nameless_text(60, 500, ["TOTAL PAID"], str, shrink=2))
    assert words_after_head(read.one(file, "--no-ocr")) == []
    words = read.one(file)["pages"][1]["words"][42:]
    assert [(word["text"], word["confidence"]) for word in words] == [("TOTAL", 1), ("PAID", 1)]


def test_curves_beside_text(read):
    file = page_with(lambda pdf: f"1 0 0 1 0 -300 cm {curves()}")
    assert "£202.76" in words_after_head(read.one(file))
    assert "curves" in read.one(file, "--no-ocr")["warnings"][0]["message"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda pdf: pdf.draw(picture_of(["ACME Ltd"], (200, 60)), 400, 760, 150, 45),
        lambda pdf: f"q 50 765 150 20 re W n {curves()} Q",
        lambda pdf: pdf.draw(Image.effect_noise((40, 40), 200), 400, 300, 90, 90),
        lambda pdf: pdf.draw(Image.linear_gradient("L"), 60, 100, 400, 400),
        lambda pdf: (
            pdf.draw(Image.new("L", (600, 850), 240), 0, 0, 595, 500)
            + "".join(f"{x} 100 m {x} 300 l S " for x in range(60, 540, 20))
        ),
        lambda pdf: pdf.draw(Image.effect_noise((200, 1), 200).resize((200, 40)), 60, 300, 200, 40),
    ],
    ids=["logo", "logo as curves", "matrix code", "gradient", "table on a tint", "bar code"],
)
def test_ornaments_need_no_ocr(read, draw):
    assert read.one(page_with(draw), "--no-ocr")["warnings"] == []


def test_text_on_a_scanned_form_is_not_read_twice(read):
    pdf = Pdf()
    content = pdf.draw(picture_of(["Invoice number", "Amount"]), 50, 400, 450, 150)
    pdf.page(HEAD + content + text(220, 530, "HK-6449", 14) + text(220, 507, "622.59", 14))
    assert read.text(pdf.bytes()).split()[42:] == [
        "Invoice",
        "number",
        "HK-6449",
        "Amount",
        "622.59",
    ]


def test_a_redaction_covers_a_picture(read):
    pdf = Pdf()
    content = pdf.draw(picture_of(LINES, (600, 120)), 60, 440, 300, 60)
    pdf.page(HEAD + content, annotations=["/Subtype/Redact/Rect[60 476 360 500]"])
    assert read.text(pdf.bytes()).split()[42:] == LINES[1].split()


def test_a_hidden_stamp_is_not_taken_for_the_text_of_a_scan(read):
    pdf = Pdf()
    scan = pdf.draw(picture_of(LINES, (892, 1263)), 0, 0, 595, 842)
    assert (
        read.text(pdf.page(scan + text(60, 300, "Total due 625.11", state="3 Tr")).bytes()).split()
        == WORDS
    )


def test_stationery_is_read_on_every_page(read):
    pdf = Pdf()
    footer = pdf.draw(picture_of(["Registered in Fenby, number 40917"], (900, 60)), 70, 20, 450, 30)
    for _ in range(3):
        pdf.page(HEAD + footer)
    assert read.text(pdf.bytes()).count("number 40917") == 3


def test_a_sideways_scan_with_a_stamp_is_turned(read):
    pdf = Pdf()
    scan = pdf.draw(picture_of(LINES, (1263, 892), 90), 0, 0, 595, 842)
    file = pdf.page(scan + text(400, 20, "Scanned")).bytes()
    document = read.one(file)
    assert document["text"].split() == [*WORDS, "Scanned"]
    (page,) = document["pages"]
    assert (page["rotation"], page["width"]) == (pytest.approx(90, abs=0.5), 842)
    assert page["words"][0]["box"][:2] == pytest.approx([23 / 1263, 16 / 892], abs=0.01)


@pytest.mark.parametrize(
    "options, cause", [(["--no-ocr"], "OCR is off"), (["--ocr-language", "zzz"], "zzz")]
)
def test_a_scan_that_cannot_be_read_is_an_error(read, options, cause):
    error = read.one(CASES / "rotated-scan.pdf", *options)["error"]
    assert error["code"] == "no_text"
    assert "page 1" in error["message"]
    assert cause in error["message"]
