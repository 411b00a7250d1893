"""What shows on a PDF's page is read, and nothing else."""

import pytest
from pdf_writer import Pdf, picture_of, text
from PIL import Image

VALUE = text(100, 500, "625.11")
WHITE_VALUE = text(100, 500, "625.11", state="1 g")
UNPAINTED_VALUE = text(100, 500, "625.11", state="3 Tr")
BOX = "95 495 50 16 re"
BLOB = "90 490 m 150 490 l 170 503 170 503 150 516 c 90 516 l h"
ELSEWHERE = "90 490 m 90 400 l 300 400 l 300 600 l 290 600 l 290 410 l h"
RECT = "/Rect[95 495 145 511]"
QUAD = RECT + "/QuadPoints[99 509 137 509 99 497 137 497]"
BODY = "".join(text(100, 700 - 20 * i, f"Line {i} of the visible body") for i in range(5))


def plain(level):
    return Image.new("L", (8, 8), level)


def hidden_layer(pdf):
    layer = pdf.add("<</Type/OCG/Name(Draft)>>")
    pdf.catalog += f"/OCProperties<</OCGs[{layer}]/D<</OFF[{layer}]>>>>"
    return f"/OC /{pdf.resource('Properties', layer)} BDC {VALUE} EMC"


def gradient(pdf):
    shading = pdf.resource(
        "Shading",
        "<</ShadingType 2/ColorSpace/DeviceGray/Coords[0 0 595 0]"
        "/Function<</FunctionType 2/Domain[0 1]/C0[0]/C1[0.5]/N 1>>>>",
    )
    return f"q {BOX} W n /{shading} sh Q "


def in_group(pdf, content, state):
    form = pdf.form(content, entries="/Group<</S/Transparency>>")
    return f"q /{state} gs /{pdf.resource('XObject', form)} Do Q "


def masked(pdf, level):
    return pdf.draw(plain(255), 90, 490, 70, 30, f"/SMask {pdf.image(plain(level))}")


def rules(*heights):
    return "".join(f"98 {y} m 400 {y} l S " for y in heights)


ROW = VALUE + text(360, 500, "each")
HIDDEN = {
    "white": WHITE_VALUE,
    "nearly white": text(100, 500, "625.11", state="0.98 g"),
    "white in CMYK": text(100, 500, "625.11", state="0 0 0 0 k"),
    "black on black": f"{BOX} f {VALUE}",
    "blue on blue": f"q 0 0 0.6 rg {BOX} f {VALUE} Q",
    "black on a black curved shape": f"{BLOB} f {VALUE}",
    "black on a black picture": lambda pdf: pdf.draw(plain(0), 90, 490, 70, 30) + VALUE,
    "white on a white picture": lambda pdf: pdf.draw(plain(255), 0, 0, 595, 842) + WHITE_VALUE,
    "white beside a dark shape": f"{ELSEWHERE} f {WHITE_VALUE}",
    "under a black box": f"{VALUE} {BOX} f",
    "under one of several boxes": f"{VALUE} q 1 g 300 300 20 20 re {BOX} f Q",
    "under a curved shape": f"{VALUE} q 1 g {BLOB} f Q",
    "under a thick stroke": f"{VALUE} q 14 w 95 503 m 145 503 l S Q",
    "under a picture": lambda pdf: VALUE + pdf.draw(plain(200), 90, 490, 70, 30),
    "under a picture with a solid mask": lambda pdf: VALUE + masked(pdf, 255),
    "under a gradient": lambda pdf: VALUE + gradient(pdf),
    "clipped": f"q 0 0 50 50 re W n {VALUE} Q",
    "clipped by a shape": f"q {ELSEWHERE} W n {VALUE} Q",
    "outside its form": lambda pdf: f"/{pdf.resource('XObject', pdf.form(VALUE, '0 0 9 9'))} Do",
    "off the page": text(700, 500, "625.11"),
    "transparent": text(100, 500, "625.11", state="/Clear gs"),
    "in a transparent group": lambda pdf: in_group(pdf, VALUE, "Clear"),
    "unpainted": UNPAINTED_VALUE,
    "a clip that nothing fills": text(100, 500, "625.11", state="7 Tr"),
    "unpainted on stationery": lambda pdf: pdf.draw(plain(240), 0, 0, 595, 842) + UNPAINTED_VALUE,
    "in a hidden layer": hidden_layer,
    "microscopic": text(100, 500, "625.11", size=1),
    "struck by a stroke": f"{VALUE} 100 503 m 136 503 l S",
    "struck by a bar drawn first": f"100 502.5 36 0.6 re f {VALUE}",
    "struck by a thick stroke": f"{VALUE} q 3.8 w 100 503.5 m 136 503.5 l S Q",
    "struck by a thick bar": f"{VALUE} q 1 0 0 rg 99 501.5 38 3.8 re f Q",
    "large and struck by a bar": f"{text(100, 500, '625.11', 24)} 99 506 88 5 re f",
    "struck twice": f"{VALUE} 100 502 m 136 502 l 100 504 m 136 504 l S",
    "struck aslant": f"{VALUE} q 1 0 0 RG 98 499 m 138 508 l S Q",
    "struck with its row": ROW + rules(503),
    "struck with its row of a ruled table": ROW + rules(478, 495, 503, 512, 529),
}
VISIBLE = {
    "light grey": text(100, 500, "625.11", state="0.85 g"),
    "small print": text(100, 500, "625.11", size=3.5),
    "white on a curved shape": f"{BLOB} f {WHITE_VALUE}",
    "white on a dark picture": lambda pdf: pdf.draw(plain(40), 90, 490, 70, 30) + WHITE_VALUE,
    "white on a gradient": lambda pdf: gradient(pdf) + WHITE_VALUE,
    "white on a thick stroke": f"q 14 w 95 503 m 145 503 l S Q {WHITE_VALUE}",
    "white on stripes": "".join(f"95 {y} 50 1 re f " for y in range(495, 511)) + WHITE_VALUE,
    "black on a gradient of stripes": "".join(
        f"q 0.6 0.7 1 rg 98 {y} 40 1 re f Q " for y in range(495, 511)
    )
    + VALUE,
    "black in a white box on black": f"50 450 200 100 re f q 1 g {BOX} f Q {VALUE}",
    "white with an outline": text(100, 500, "625.11", state="1 g 2 Tr 0.4 w"),
    "filled with a gradient": lambda pdf: (
        f"q BT 7 Tr /Mono 10 Tf 100 500 Td (625.11) Tj ET {gradient(pdf)} Q"
    ),
    "in a curved clip": f"q {BLOB} W n {VALUE} Q",
    "in a frame drawn later": f"{VALUE} 90 490 60 26 re {BOX} f*",
    "beside a shape drawn later": f"{VALUE} {ELSEWHERE} f",
    "under a translucent box": f"{VALUE} q /Half gs 1 1 0 rg {BOX} f Q",
    "under a translucent group": lambda pdf: VALUE + in_group(pdf, f"1 1 0 rg {BOX} f", "Half"),
    "under a highlighter": f"{VALUE} q /Multiply gs 1 1 0 rg {BOX} f Q",
    "under a clear picture": lambda pdf: VALUE + masked(pdf, 0),
    "under a clipped box": f"{VALUE} q 0 0 50 50 re W n 0 0 595 842 re f Q",
    "under a thin highlighter": f"{VALUE} q /Multiply gs 1 1 0 RG 4 w 100 503 m 136 503 l S Q",
    "on a coloured band": f"q 1 1 0 rg 99 501 38 4 re f Q {VALUE}",
    "underlined by a thick bar": f"{VALUE} 100 495 36 4 re f",
    "underlined": f"{VALUE} 100 499 m 136 499 l S",
    "overlined": f"{VALUE} 100 508 m 136 508 l S",
    "crossed by a long rule": f"{VALUE} 20 503 m 570 503 l S",
    "crossed by a border": f"{VALUE} 98 503 40 60 re S",
    "crossed by an upright rule": f"{VALUE} 115 400 m 115 600 l S",
    "slipped onto ruled paper": ROW + rules(467, 485, 503, 521),
    "on a patch over a line": f"100 503 m 136 503 l S q 1 g {BOX} f Q {VALUE}",
    "printed four times": "".join(
        text(100 + i % 2 * 0.4, 500 + i * 0.2, "625.11") for i in range(4)
    ),
    "with a shadow": text(101, 499, "625.11", state="0.7 g") + VALUE,
    "written over a patch": text(100, 500, "354.15") + f"q 1 g {BOX} f Q" + "\n" + VALUE,
}


def words_beside_body(read, content, annotations=(), pdf=None):
    pdf = pdf or Pdf()
    content = content(pdf) if callable(content) else content
    document = read.one(pdf.page(f"{content}\n{BODY}", annotations=annotations).bytes(), "--no-ocr")
    assert document["warnings"] == []
    assert document["text"].count("of the visible body") == 5
    return [word for word in document["text"].split()[30:] if word != "each"]


@pytest.mark.parametrize("name", HIDDEN)
def test_text_that_does_not_stand_is_left_out(read, name):
    assert words_beside_body(read, HIDDEN[name]) == []


@pytest.mark.parametrize("name", VISIBLE)
def test_text_that_shows_is_read_once(read, name):
    assert words_beside_body(read, VISIBLE[name]) == ["625.11"]


@pytest.mark.parametrize(
    "annotation, stands",
    [
        (f"/Subtype/Redact{RECT}", False),
        (f"/Subtype/StrikeOut{QUAD}/C[1 0 0]", False),
        (f"/Subtype/Square{RECT}/IC[0 0 0]/C[0 0 0]", False),
        (f"/Subtype/Square{RECT}/C[1 0 0]", True),
        (f"/Subtype/StrikeOut{QUAD}/F 2", True),
        (f"/Subtype/Highlight{QUAD}/C[1 1 0]", True),
        (f"/Subtype/Underline{QUAD}/C[0 0 0]", True),
        (f"/Subtype/Text{RECT}/Contents(a closed note)", True),
    ],
)
def test_annotations_over_text(read, annotation, stands):
    assert words_beside_body(read, VALUE, [annotation]) == ["625.11"] * stands


MINUS = "94 503 m 99 503 l S "


@pytest.mark.parametrize(
    "drawing, words",
    [
        (MINUS, "-625.11"),
        ("94 502.7 4.5 0.7 re f", "-625.11"),
        ("0.2 w 94 502.7 4.5 0.7 re B", "-625.11"),
        (MINUS + "91 495 50 16 re S", "-625.11"),
        (MINUS + text(81, 500, "10"), "10-625.11"),
        ("89 503 m 94 503 l S", "- 625.11"),
        ("137 503 m 142 503 l S", "625.11-"),
        (MINUS + "94 450 m 94 550 l S", "625.11"),
        (MINUS + "86 503 m 91 503 l S", "625.11"),
        (MINUS + "96.5 500.5 m 96.5 505.5 l S", "625.11"),
        (MINUS + "q 1 g 90 495 10 16 re f Q", "625.11"),
        (f"q 1 G {MINUS} Q", "625.11"),
        ("94 499 m 99 499 l S", "625.11"),
        ("70 503 m 99 503 l S", "625.11"),
    ],
    ids=str.split(
        "line bar outlined cell range apart after tick dash plus covered white low leader"
    ),
)
def test_a_minus_that_is_drawn_as_a_line(read, drawing, words):
    assert words_beside_body(read, f"{VALUE} {drawing}") == words.split()


def test_a_strike_takes_only_what_it_crosses(read):
    content = text(100, 500, "was 10.00 now 8.00") + "124 503 m 154 503 l S"
    assert words_beside_body(read, content) == ["was", "now", "8.00"]


@pytest.mark.parametrize("under", [False, True], ids=["unpainted", "under the picture"])
def test_the_ocr_layer_of_a_scan_is_its_text(read, under):
    pdf = Pdf()
    scan = pdf.draw(picture_of(["Total 849.88"], (1190, 1684)), 0, 0, 595, 842)
    layer = text(10, 822, "Total 849.88", 14, state="" if under else "3 Tr")
    document = read.one(pdf.page(layer + scan if under else scan + layer).bytes(), "--no-ocr")
    assert (document["text"], document["warnings"]) == ("Total 849.88\n", [])


def test_a_patch_on_a_scan_hides_its_ocr_layer(read):
    pdf = Pdf()
    content = pdf.draw(picture_of(["Invoice total 849.88"], (1190, 1684)), 0, 0, 595, 842)
    content += text(10, 822, "Invoice total 849.88", 13, state="3 Tr")
    content += "q 1 g 115 815 70 22 re f Q " + text(120, 822, "12.00", 13)
    assert read.text(pdf.page(content).bytes(), "--no-ocr").split() == ["Invoice", "total", "12.00"]
