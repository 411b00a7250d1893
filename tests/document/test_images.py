"""Image files are read by OCR, however they are stored, turned or lit."""

import io
import random
import struct
import zlib

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

LINES = ["Harbour Supplies Limited", "Invoice number 48213", "Total amount 764.20"]
TEXT = "\n".join(LINES) + "\n"


def write(image, place, text, size=30, fill=0):
    ImageDraw.Draw(image).text(place, text, fill=fill, font=ImageFont.load_default(size))


def page(lines=LINES, size=30):
    image = Image.new("L", (16 * size, (2 * len(lines) + 2) * size * 3 // 4), 255)
    for row, line in enumerate(lines):
        write(image, (size, size + row * size * 3 // 2), line, size)
    return image


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def tiff_of(*pages, **options):
    return saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], **options)


def word(document, text):
    (found,) = [word for word in document["pages"][0]["words"] if word["text"] == text]
    return found


def on_transparent(colour):
    image = Image.new("RGBA", page().size, colour)
    image.putalpha(ImageOps.invert(page()))
    return image


def with_orientation(tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    return exif


FILES = {
    "cmyk jpeg": lambda: saved(page().convert("CMYK"), "JPEG", quality=90),
    "gif": lambda: saved(page(), "GIF"),
    "bmp": lambda: saved(page().convert("RGB"), "BMP"),
    "webp": lambda: saved(page(), "WEBP"),
    "16-bit png": lambda: saved(page().convert("I").point(lambda v: v * 257).convert("I;16")),
    "black on transparent": lambda: saved(on_transparent("black")),
    "white on transparent": lambda: saved(on_transparent("white")),
    "transparent tiff": lambda: saved(on_transparent("black"), "TIFF"),
    "transparent palette": lambda: saved(on_transparent("black").quantize(16)),
    "light on dark": lambda: saved(ImageOps.colorize(page(), "white", "navy")),
    "dithered ground": lambda: saved(page().point(lambda v: v * 0.75).convert("1")),
    "faint": lambda: saved(page().point(lambda v: 190 + v // 5)),
    "small": lambda: saved(page().reduce(3)),
    "large": lambda: saved(page(size=150)),
}


@pytest.mark.parametrize("kind", FILES)
def test_kinds_of_file(read, kind):
    assert read.text(FILES[kind]()) == TEXT


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, 4, -12, 97])
@pytest.mark.unsanitized
def test_turned_page_is_read_and_rendered_upright(read, degrees):
    file = saved(page().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255))
    document = read.one(file)
    assert document["text"] == TEXT
    assert document["pages"][0]["rotation"] == pytest.approx(degrees, abs=0.7)
    if degrees in (97, 270):
        shown = Image.open(io.BytesIO(read.render(file, 1))).convert("L")
        assert shown.size == (document["pages"][0]["width"], document["pages"][0]["height"])
        ink = ImageOps.invert(shown).point(lambda v: 255 * (v > 128)).getbbox()
        boxes = [word["box"] for word in document["pages"][0]["words"]]
        sides = zip([min, min, max, max], zip(*boxes, strict=True), shown.size * 2, strict=True)
        assert [pick(side) * size for pick, side, size in sides] == pytest.approx(ink, abs=4)


@pytest.mark.parametrize(
    ("kind", "tag", "stored"),
    [
        ("JPEG", 5, Image.Transpose.TRANSPOSE),
        ("JPEG", 8, Image.Transpose.ROTATE_270),
        ("TIFF", 4, Image.Transpose.FLIP_TOP_BOTTOM),
        ("TIFF", 7, Image.Transpose.TRANSVERSE),
    ],
)
def test_orientation_tag(read, kind, tag, stored):
    document = read.one(saved(page().transpose(stored), kind, exif=with_orientation(tag)))
    assert (document["text"], round(document["pages"][0]["rotation"])) == (TEXT, 0)


def test_fax_has_square_pixels(read):
    full = page(size=40)
    fax = full.resize((full.width, full.height // 2)).point(lambda v: 255 * (v > 150), "1")
    document = read.one(saved(fax, "TIFF", compression="group4", dpi=(204, 102)))
    assert document["text"] == TEXT
    assert (document["pages"][0]["width"], document["pages"][0]["height"]) == full.size


def test_pages_of_a_tiff(read):
    file = tiff_of(page(), page([]), page(["Second sheet here"]))
    document = read.one(file)
    assert (document["text"], document["warnings"]) == (TEXT + "\f\fSecond sheet here\n", [])
    assert Image.open(io.BytesIO(read.render(file, 3))).size == page([""]).size


def test_tiff_that_is_cut_off_warns(read):
    file = tiff_of(page(), page(), compression="tiff_lzw")
    document = read.one(file[: len(file) * 3 // 4])
    assert document["text"] == TEXT + "\f"
    assert [(w["code"], w["page"]) for w in document["warnings"]] == [("page_not_read", 2)]


def test_jpeg_that_is_cut_off_warns(read):
    file = saved(page(), "JPEG", quality=90)
    document = read.one(file[: len(file) * 3 // 4])
    assert document["text"].startswith(LINES[0])
    assert "damaged" in document["warnings"][0]["message"]


def test_shadow(read):
    light = Image.linear_gradient("L").rotate(90).resize(page().size).point(lambda v: 60 + v * 0.7)
    assert read.text(saved(ImageChops.multiply(page(), light))) == TEXT


def test_sheet_on_a_dark_desk(read):
    photo = ImageOps.expand(page(), 120, 40).rotate(5, Image.Resampling.BICUBIC, fillcolor=40)
    assert read.text(saved(photo)) == TEXT


def test_ruled_table_with_a_dark_heading(read):
    rows = [["Item", "Count", "Price"], ["Bolts", "12", "4.80"], ["Washers", "250", "17.35"]]
    image = Image.new("L", (640, 190), 255)
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            left, top = 20 + 200 * x, 20 + 50 * y
            box = (left, top, left + 200, top + 50)
            ImageDraw.Draw(image).rectangle(box, 255 if y else 50, 0, 2)
            write(image, (left + 8, top + 8), text, fill=0 if y else 255)
    assert [line.split() for line in read.text(saved(image)).splitlines()] == rows


def test_blocks_with_lines_at_different_heights(read):
    image = Image.new("L", (700, 190), 255)
    left, right = ["Copper pipe, bent", "delivered by van", "in three parts"], ["5,00", "12,75"]
    for row, text in enumerate(left):
        write(image, (20, 30 + 36 * row), text)
    for row, text in enumerate(right):
        write(image, (500, 48 + 36 * row), text)
    lines = [" ".join(line.split()) for line in read.text(saved(image)).splitlines()]
    assert lines == ["Copper pipe, bent 5,00", "delivered by van 12,75", "in three parts"]


def test_line_in_much_larger_type_is_read(read):
    image = page([*LINES, *LINES, "", "", "", ""], size=24)
    write(image, (8, 240), "DUE 95", size=110)
    assert "DUE 95\n" in read.text(saved(image))


def test_amount_with_a_wide_decimal_mark_stays_one_word(read):
    image = page(["Total amount 764."])
    write(image, (30 + ImageFont.load_default(30).getlength("Total amount 764.") + 11, 30), "20")
    assert read.text(saved(image)) == "Total amount 764.20\n"


def test_smudged_word_has_less_confidence(read):
    image = page()
    box = (235, 70, 340, 115)
    image.paste(image.crop(box).filter(ImageFilter.GaussianBlur(3.2)), box)
    document = read.one(saved(image))
    smudged = document["pages"][0]["words"][5]
    assert smudged["confidence"] < 0.85 < word(document, "764.20")["confidence"]


def speckled(image):
    chance = random.Random(1)
    for _ in range(40):
        x, y = chance.randrange(image.width), chance.randrange(image.height - 70, image.height)
        ImageDraw.Draw(image).ellipse((x, y, x + chance.randrange(5), y + chance.randrange(5)), 0)
    return image


def test_specks_are_no_words(read):
    assert read.text(saved(speckled(page([*LINES, "", ""])))) == TEXT


def test_writing_that_cannot_be_read_is_flagged(read):
    image = page([*LINES, *LINES]).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    document = read.one(tiff_of(image, page()))
    assert "could not read most of page 1" in document["warnings"][0]["message"]


def png_claiming(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + saved(page())[24:29]
    return saved(page())[:12] + header + struct.pack(">I", zlib.crc32(header)) + saved(page())[33:]


def noise(side):
    return Image.frombytes("L", (side, side), random.Random(1).randbytes(side * side))


def patched(file, at, replacement):
    return file[:at] + replacement + file[at + len(replacement) :]


REFUSED = {
    "blank": (lambda: saved(page([])), [], "no_text", "found no text"),
    "one pixel": (lambda: saved(Image.new("L", (1, 1))), [], "no_text", "found no text"),
    "thin": (lambda: saved(speckled(Image.new("L", (9, 900), 255))), [], "no_text", "no text"),
    "noise": (lambda: saved(noise(1000)), [], "no_text", "could not read"),
    "ocr off": (lambda: saved(page()), ["--no-ocr"], "no_text", "turned off"),
    "cut gif": (lambda: saved(page(), "GIF")[:900], [], "unreadable", "damaged"),
    "huge png": (lambda: png_claiming(20000, 20000), [], "too_long", "20000 by 20000 pixels"),
    "huge gif": (lambda: patched(saved(page(), "GIF"), 6, b"\xff" * 4), [], "too_long", "65535"),
    "huge bmp": (
        lambda: patched(saved(page(), "BMP"), 18, struct.pack("<ii", 30000, -30000)),
        [],
        "too_long",
        "30000 by 30000",
    ),
    "language": (
        lambda: saved(page()),
        ["--ocr-language", "eng+zzz_old"],
        "unreadable",
        "package tesseract-ocr-zzz-old",
    ),
    "path as language": (
        lambda: saved(page()),
        ["--ocr-language", "../tessdata/eng"],
        "unreadable",
        "no list of OCR languages",
    ),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_refusals(read, kind):
    file, options, code, message = REFUSED[kind]
    error = read.one(file(), *options)["error"]
    assert error["code"] == code
    assert message in error["message"]


@pytest.mark.parametrize("start", ["BMW 320d", "GIF89a is a format"])
def test_text_that_starts_like_an_image_is_text(read, start):
    assert read.text(f"{start}, and the invoice for it\n".encode()).startswith(start)


def test_ocr_starts_no_threads(read, tmp_path, monkeypatch):
    """OpenMP reports each thread of a team that it starts."""
    monkeypatch.delenv("OMP_THREAD_LIMIT", raising=False)
    monkeypatch.setenv("OMP_DISPLAY_AFFINITY", "true")
    wrapper, log = tmp_path / "reader", tmp_path / "log"
    wrapper.write_text(f"#!/bin/sh\nexec '{read.program}-reader' 2>'{log}'")
    wrapper.chmod(0o755)
    monkeypatch.setenv("EXTRACT_READER", str(wrapper))
    assert (read.text(saved(page(), "PNG")), log.read_text()) == (TEXT, "")
