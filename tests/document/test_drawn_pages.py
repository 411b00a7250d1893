"""The images that a model is given: which pages get one, and that it is the upright page."""

import email.message
import io
import json
import subprocess

import pytest
from containers import zipped
from pdf_writer import Pdf, picture_of, text
from PIL import Image, ImageChops, ImageOps, ImageStat

SCANS, BOTH = 1, 3
LINES = ["Brake pads and fitting 196.83", "Total amount due 578.40"]


@pytest.fixture
def draw(program, tmp_path):
    """Gives a file's documents. Each image has its `pixels`, which its PNG file has too."""

    def run(file, pages=SCANS, ocr=True):
        (tmp_path / "file").write_bytes(file)
        command = [program.parent / "tests/document/draw_pages", "file", str(pages), str(int(ocr))]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, b"")
        documents = [json.loads(line) for line in done.stdout.splitlines()]
        for image in (image for document in documents for image in document["images"]):
            pixels = (tmp_path / f"{image['number']}.rgb").read_bytes()
            with Image.open(tmp_path / f"{image['number']}.png") as png:
                assert png.convert("RGB").tobytes() == pixels
            image["pixels"] = Image.frombytes("RGB", image["size"], pixels)
        return documents

    return run


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photo():
    """Nothing in it looks like writing, and each turn or mirroring changes it."""
    ramp = Image.linear_gradient("L").resize((240, 200))
    return Image.merge("RGB", (ramp, ramp.rotate(90), ImageOps.invert(ramp)))


def only_image(documents):
    (document,) = documents
    (image,) = document["images"]
    assert document["error"] == ""
    return image


def test_a_photo_without_text_has_its_pixels_as_a_viewer_shows_them(draw):
    exif = Image.Exif()
    exif[0x0112] = 7
    file = saved(photo(), "JPEG", exif=exif)
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    image = only_image(draw(file))
    assert image["size"] == [200, 240] and image["span"] == [0, 0] and image["scan"]
    assert max(ImageStat.Stat(ImageChops.difference(image["pixels"], shown)).mean) < 1
    assert draw(file, pages=0)[0]["error"] == "no_text"


def test_a_scan_is_turned_as_ocr_found_it(draw):
    upright = picture_of(LINES, (600, 120)).convert("RGB")
    image = only_image(draw(saved(upright.rotate(90, expand=True))))
    assert image["pixels"].tobytes() == upright.tobytes()
    assert image["span"] == [0, len("\n".join(LINES)) + 1]


def test_large_pages_are_scaled_down_and_drawn_later(draw):
    pages = [Image.new("1", size, 1) for size in [(300, 200), (2400, 1600), (20000, 10)]]
    file = saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], compression="group4")
    (document,) = draw(file, ocr=False)
    assert [(image["size"], image["ahead"]) for image in document["images"]] == [
        ([300, 200], True),
        ([2172, 1448], False),
        ([8192, 4], False),
    ]


def mixed_pdf():
    pdf, small = Pdf(), "/MediaBox [0 0 300 60]"
    scan = pdf.draw(picture_of(LINES, (600, 120)), 0, 0, 300, 60)
    layer = text(10, 30, LINES[0], state="3 Tr") + text(10, 10, LINES[1], state="3 Tr")
    pdf.page(text(10, 30, LINES[0]), small).page(scan, small).page("", small)
    return pdf.page(scan + layer, small).bytes()


@pytest.mark.parametrize("ocr", [True, False])
def test_only_the_scanned_pages_of_a_pdf_get_images(draw, ocr):
    (document,) = draw(mixed_pdf(), ocr=ocr)
    assert [(image["page"], image["scan"]) for image in document["images"]] == [(2, 1), (4, 1)]
    assert document["warnings"] == 0
    pixels = document["images"][0]["pixels"].convert("L").resize((150, 30))
    original = picture_of(LINES, (600, 120)).convert("L").resize((150, 30))
    assert ImageStat.Stat(ImageChops.difference(pixels, original)).mean[0] < 4


def test_all_pages_get_images_on_request(draw):
    (document,) = draw(mixed_pdf(), pages=BOTH, ocr=False)
    assert [image["scan"] for image in document["images"]] == [0, 1, 0, 1]
    assert document["images"][0]["span"] == [0, len(LINES[0]) + 1]


def test_an_attachment_is_drawn_from_within_its_containers(draw):
    mail = email.message.EmailMessage()
    mail["From"], mail["Subject"] = "a@example.com", "Photos"
    mail.set_content("See the photos.")
    members = zipped({"a.png": saved(photo()), "b.png": saved(ImageOps.flip(photo()))})
    mail.add_attachment(members, "application", "zip", filename="photos.zip")
    letter, first, second = draw(mail.as_bytes())
    assert letter["images"] == [] and second["name"] == "photos.zip/b.png"
    assert only_image([first])["pixels"].tobytes() == photo().tobytes()
    assert only_image([second])["pixels"].tobytes() == ImageOps.flip(photo()).tobytes()
