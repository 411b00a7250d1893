"""A PDF's glyphs and fields become the words that a person reads, in their places."""

import io

import pytest
from pdf_writer import Pdf, text
from PIL import Image, ImageOps


def lines_of(read, pdf):
    document = read.one(pdf.bytes(), "--no-ocr")
    assert (document["error"], document["warnings"]) == (None, [])
    return [" ".join(line.split()) for line in document["text"].splitlines() if line.strip()]


def with_script(host, script, rise=3.5, y=500):
    return text(100, y, host) + text(100 + 6 * len(host), y + rise, script, 6)


@pytest.mark.parametrize(
    "content, line",
    [
        (with_script("$1,234", "95"), "$1,234.95"),
        (with_script("1.234", "95"), "1.234,95"),
        (with_script("$34.", "95"), "$34.95"),
        (with_script("$34", ".95"), "$34.95"),
        (with_script("$34", "95", rise=0), "$34.95"),
        (text(118, 503.5, "95", 6) + text(100, 500, "$34"), "$34.95"),
        (with_script("34", "95") + text(100, 400, "8,68"), "34,95"),
        (with_script("475.00", "12"), "475.00 ¹²"),
        (with_script("475", "2\\)"), "475 ²)"),
        (with_script("475", "12") + text(100, 103, "12", 6) + text(109, 100, "Net"), "475 ¹²"),
        (text(100, 500, "$34") + text(118, 504, "95"), "$34.95"),
        (text(96, 506, "$", 6) + text(100, 500, "34") + text(9, 500, "Sum", 7), "Sum $34"),
        (with_script("40 m", "2"), "40 m²"),
        (with_script("21", "st"), "21st"),
        (with_script("CO", "2", rise=-2), "CO2"),
        (text(100, 500, "INVOICE 2025", state="3 Tc"), "INVOICE 2025"),
        ("BT /Sans 10 Tf 100 500 Td [(T)80(otal)-280(due)] TJ ET", "Total due"),
        ("BT /Sans 10 Tf 100 500 Td [(1)-330(2)-330(3)-330(4)-330(5)] TJ ET", "1 2 3 4 5"),
        ("BT /Sans 10 Tf 100 500 Td [(for)-200(a)-200(C)-200(file)] TJ ET", "for a C file"),
        ("BT /Sans 10 Tf 100 500 Td [({)-330(1)-330(2)-330(})] TJ ET", "{ 1 2 }"),
        (text(100, 500, "475") + text(118, 505, "1", 8) + text(130, 500, "net"), "475 ¹ net"),
        ("BT /Mono 10 Tf 100 500 Td [(M\xa8)600(uller)] TJ ET", "Müller"),
        ("".join(text(100 + 6 * i, 500, "1100.00"[i]) for i in (3, 0, 6, 1, 5, 2, 4)), "1100.00"),
        (text(100, 500, "fill 111", font="Sans"), "fill 111"),
        (text(100, 500, "\\2555.00"), "-5.00"),
    ],
)
def test_words(read, content, line):
    assert lines_of(read, Pdf().page(content))[0] == line


def ruled_rows(rows, walls, heading=()):
    content = "".join(f"{x} 460 m {x} 530 l S " for x in walls)
    for y, cells in [(518, heading)] + [(500 - 16 * i, row) for i, row in enumerate(rows)]:
        if cells:
            content += text(297 - 6 * len(cells[0]), y, cells[0]) + text(303, y, cells[1])
    return content


@pytest.mark.parametrize(
    "walls, heading, expected",
    [
        ([240, 300, 330], (), ["1,218.36", "7.05"]),
        ([240, 300, 330], ("£", "p"), ["£ p", "1,218.36", "7.05"]),
        ([300], (), ["1,218.36", "7.05"]),
        ([240, 300, 330], ("Qty", "VAT"), ["Qty VAT", "1,218 36", "7 05"]),
        ([240, 300, 360], (), ["1,218 36", "7 05"]),
        ([240, 330], (), ["1,218 36", "7 05"]),
    ],
)
def test_cents_in_a_ruled_column(read, walls, heading, expected):
    content = ruled_rows([("1,218", "36"), ("7", "05")], walls, heading)
    assert lines_of(read, Pdf().page(content)) == expected


@pytest.mark.parametrize("gap, rule", [(1, "118.5 490 m 118.5 512 l S "), (5, "")])
def test_figures_in_close_cells_stay_apart(read, gap, rule):
    content = rule + text(100, 500, "100") + text(118 + gap, 500, "250.00") + text(9, 9, "1 200")
    assert read.text(Pdf().page(content).bytes()).splitlines()[::2] == ["100  250.00", "1 200"]


def test_a_check_box_stays_with_its_label(read):
    content = "100 499 9 9 re S 200 499 9 9 re S " + text(118, 500, "No") + text(218, 500, "Yes")
    content += text(201.5, 500, "X")
    assert read.text(Pdf().page(content).bytes()) == "[ ] No  [x] Yes\n"


def test_a_rule_through_a_space_parts_no_cells(read):
    content = "115 490 m 115 512 l S " + text(100, 500, "12 York")
    assert read.text(Pdf().page(content).bytes()) == "12 York\n"


def test_cells_of_a_spreadsheet_stay_apart(read):
    content = text(100, 500, "12", state="0 g") + text(113.8, 500, "100 pack", state="0.1 g")
    assert read.text(Pdf().page(content).bytes()) == "12  100 pack\n"


def test_widely_spaced_rows_keep_their_columns(read):
    content = text(100, 500, "Date   Details    Out       In        Balance")
    content += text(142, 478, "Water") + text(142, 458, "rates")
    content += text(100, 468, "01/03                10.00               90.00")
    content += text(100, 436, "02/03  Pay                     20.00    110.00")
    header, _, paid_out, _, paid_in = filter(
        None, read.text(Pdf().page(content).bytes()).split("\n")
    )
    assert (paid_out.index("10.00"), paid_in.index("20.00")) == (
        header.index("Out"),
        header.index("In"),
    )


def test_a_space_that_is_skipped_in_a_fixed_pitch_parts_no_cells(read):
    content = text(100, 500, "Sum in all 1") + text(178, 500, "200.00")
    assert read.text(Pdf().page(content).bytes()) == "Sum in all 1 200.00\n"


def test_a_figure_in_the_accounting_format_stays_below_its_heading(read):
    content = text(100, 500, "Debit          Credit         Balance")
    content += text(100, 488, "$        12.50                $        87.50")
    content += text(100, 476, "               $         5.00 $        92.50")
    assert read.text(Pdf().page(content).bytes()).splitlines() == [
        "Debit    Credit  Balance",
        "$ 12.50          $ 87.50",
        "         $ 5.00  $ 92.50",
    ]


def test_a_date_in_boxes_has_no_cents(read):
    content = ruled_rows([("24", "08")], [282, 300, 318, 336]) + text(321, 500, "25")
    assert lines_of(read, Pdf().page(content)) == ["24 08 25"]


@pytest.mark.parametrize(
    "glyphs, line",
    [
        (["o", "ﬃ", "c", "e"], "office"),
        (["o", "ffi", "c", "e"], "office"),
        (list("םולש"), "שלום"),
        (list("12.50 םוכס"), "סכום 12.50"),
        (list("120-ב"), "ב-120"),
        (list("(םוכס)"), "(סכום)"),
        (list(")םוכס("), "(סכום)"),
        (["ﻡ", "ﻼ", "ﺳ"], "سلام"),
    ],
)
def test_ligatures_and_right_to_left_scripts(read, glyphs, line):
    pdf = Pdf()
    codes = "abcdefghijklmnop"[: len(glyphs)]
    assert lines_of(read, pdf.page(text(100, 500, codes, font=pdf.block_font(glyphs)))) == [line]


ROWS = text(60, 300, "Net") + text(200, 300, "10.00") + text(60, 285, "Total")
ROWS += text(200, 285, "12.00")


@pytest.mark.parametrize(
    "matrix, entries, rotation",
    [
        ("1 0 0 1 0 0", "/CropBox[40 200 400 500]", 0),
        ("0 1 -1 0 595 0", "/Rotate 90", 0),
        ("0 1 -1 0 595 0", "", 90),
        ("1 0 0 1 0 0", "/Rotate 90", 270),
        ("-1 0 0 -1 595 842", "", 180),
        ("0.9986 0.0523 -0.0523 0.9986 0 0", "", 3),
    ],
)
def test_pages_are_turned_upright_with_their_boxes_and_image(read, matrix, entries, rotation):
    file = Pdf().page(f"{matrix} cm {ROWS}", entries).bytes()
    document = read.one(file)
    assert document["text"].split() == ["Net", "10.00", "Total", "12.00"]
    assert document["text"].count("\n") == 2
    (page,) = document["pages"]
    assert page["rotation"] == pytest.approx(rotation, abs=0.1)
    image = Image.open(io.BytesIO(read.render(file, 1))).convert("L")
    ink = ImageOps.invert(image).point(lambda level: level > 100).getbbox()
    corners = page["words"][0]["box"][:2] + page["words"][-1]["box"][2:]
    assert [at / side for at, side in zip(ink, image.size * 2, strict=True)] == pytest.approx(
        corners, abs=0.012
    )


@pytest.mark.parametrize(
    "other",
    [
        text(0, 0, "COPY 2", 40, state="0.8 g 0.8 0.6 -0.6 0.8 90 250 cm"),
        text(0, 0, "COPY 2", state="0 1 -1 0 150 270 cm"),
        text(50, 283, "COPY 2", 48, state="0.8 g"),
    ],
    ids=["slanted", "sideways", "level"],
)
def test_text_across_the_lines_follows_them(read, other):
    assert lines_of(read, Pdf().page(other + ROWS)) == ["Net 10.00", "Total 12.00", "COPY 2"]


def test_sideways_text_has_its_true_box(read):
    file = Pdf().page(ROWS + text(0, 0, "MARGIN", state="0 1 -1 0 30 400 cm")).bytes()
    box = read.one(file)["pages"][0]["words"][-1]["box"]
    assert box == pytest.approx([22 / 595, 406 / 842, 32 / 595, 442 / 842], abs=0.002)


FIELD = "/Subtype/Widget/T(f)/DA(/Helv 10 Tf 0 g)/Rect[150 496 300 510]"
BUTTON = "/Subtype/Widget/FT/Btn/T(b)/Rect[150 498 160 508]"
STATES = "/AP<</N<</Yes SHOWN/Off SHOWN>>>>"
OPTIONS = "/Opt[[(a)(Air)][(r)(Rail)][(s)(Sea)]]"


@pytest.mark.parametrize(
    "annotation, value",
    [
        (f"{FIELD}/FT/Tx/V(1234.5)/AP<</N SHOWN>>", "1,234.50"),
        (f"{FIELD}/FT/Tx/V(A-17)", "A-17"),
        (f"{FIELD}/FT/Tx/V(A-17)/AP<</N EMPTY>>", "A-17"),
        (f"{FIELD}/Parent<</FT/Tx/V(A-17)>>", "A-17"),
        (f"{FIELD}/FT/Tx/V<feff{'Łódź שלום'.encode('utf-16-be').hex()}>", "Łódź שלום"),
        (f"{FIELD}/FT/Tx/V(40917)/Ff 16777216/MaxLen 5", "40917"),
        (f"{FIELD}/FT/Tx/V(secret)/Ff 8192", ""),
        (f"{FIELD}/FT/Tx/V(A-17)/F 2", ""),
        (f"{FIELD}/FT/Tx", ""),
        (f"{FIELD}/FT/Sig", ""),
        (f"{FIELD}/FT/Ch/Ff 131072{OPTIONS}/V(r)", "Rail"),
        (f"{FIELD}/FT/Ch{OPTIONS}/V[(a)(s)]", "Air, Sea"),
        (f"{BUTTON}/V/Yes", "[x]"),
        (f"{BUTTON}/V/Off", "[ ]"),
        (BUTTON, "[ ]"),
        (f"{BUTTON}/V/Yes/AS/Off{STATES}", "[ ]"),
        (f"{BUTTON}/Parent<</Ff 32768/V/Yes>>{STATES}", "[x]"),
        (f"{BUTTON}/Parent<</Ff 32768/V/Other>>{STATES}", "[ ]"),
        ("/Subtype/FreeText/Rect[150 494 300 510]/DA(/Helv 10 Tf)/Contents(Paid)", "Paid"),
        ("/Subtype/Stamp/Rect[150 496 300 510]/AP<</N SHOWN>>", "1,234.50"),
        ("/Subtype/Stamp/F 32/Rect[150 496 300 510]/AP<</N SHOWN>>", ""),
    ],
)
def test_fields_and_annotations_stand_beside_their_labels(read, annotation, value):
    pdf = Pdf()
    annotation = annotation.replace("SHOWN", pdf.form(text(2, 4, "1,234.50"), "0 0 150 14"))
    annotation = annotation.replace("EMPTY", pdf.form("", "0 0 150 14"))
    pdf.page(text(100, 500, "Value:"), annotations=[annotation])
    assert lines_of(read, pdf) == [f"Value: {value}".strip()]


def test_an_appearance_that_is_declared_stale_gives_way_to_the_value(read):
    pdf = Pdf()
    pdf.catalog = "/AcroForm<</NeedAppearances true/Fields[]>>"
    old = pdf.form(text(2, 4, "old"), "0 0 150 14")
    pdf.page(text(100, 500, "Value:"), annotations=[f"{FIELD}/FT/Tx/V(new)/AP<</N {old}>>"])
    assert lines_of(read, pdf) == ["Value: new"]


SQUARE = "84 498 10 10 re S "
CIRCLE = "94 503 m 94 505.8 91.8 508 89 508 c 86.2 508 84 505.8 84 503 c "
CIRCLE += "84 500.2 86.2 498 89 498 c 91.8 498 94 500.2 94 503 c S "


@pytest.mark.parametrize(
    "drawing, line",
    [
        (SQUARE, "[ ] Express"),
        (SQUARE + "84 498 m 94 508 l 84 508 m 94 498 l S", "[x] Express"),
        (SQUARE + "86 503 m 88 500 l 93 507 l S", "[x] Express"),
        (SQUARE + text(86, 500, "X"), "[x] Express"),
        (SQUARE + text(85, 500, "4", 9, "Dingbats"), "[x] Express"),
        (CIRCLE, "[ ] Express"),
        (CIRCLE + "87 501 4 4 re f", "[x] Express"),
        (text(85, 500, "o", 10, "Dingbats"), "[ ] Express"),
        (SQUARE + text(86, 500, "7"), "7 Express"),
        (SQUARE + "74 498 10 10 re S", "Express"),
        ("q 1 0 0 rg 84 498 10 10 re B Q", "Express"),
    ],
)
def test_check_boxes_that_are_only_drawn(read, drawing, line):
    assert lines_of(read, Pdf().page(f"{drawing} {text(100, 500, 'Express')}")) == [line]
