"""Zip files: members, their names, and the limits."""

import struct

import pytest
from containers import zipped


def outcomes(documents):
    return [(d["id"], d["error"]["code"] if d["error"] else d["text"]) for d in documents]


def patch_first_member(archive, offset, value):
    """Overwrites a field, given by its offset in the local header, there and in the directory."""
    patched = bytearray(archive)
    for at in offset, archive.index(b"PK\1\2") + offset + 2:
        patched[at : at + len(value)] = value
    return bytes(patched)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_come_in_order_without_clutter(read):
    clutter = ["__MACOSX/._b.txt", "in/.DS_Store", "Thumbs.db", "~$a.docx", "folder/"]
    archive = zipped(
        [("b.txt", "1"), *[(name, "x") for name in clutter], ("in/März.txt", "2"), ("b.txt", "3")]
        + [("a.zip", zipped({"c.html": "<p>4"})), ("b (2).txt", "5")]
    )
    assert outcomes(read(archive)) == [
        ("file/b.txt", "1"),
        ("file/in/März.txt", "2"),
        ("file/b (2).txt", "3"),
        ("file/a.zip/c.html", "4\n"),
        ("file/b (2) (2).txt", "5"),
    ]


def test_a_name_from_dos(read):
    assert read.one(zipped({"M_rz": "1"}).replace(b"M_rz", b"M\x84rz"))["id"] == "file/März"


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [(6, b"\1", "encrypted"), (14, b"bad!", "damaged"), (22, struct.pack("<I", 1 << 30), "512")],
)
def test_a_member_fails_alone(read, offset, value, cause):
    first, second = read(patch_first_member(zipped({"a": "1" * 99, "b": "2"}), offset, value))
    assert cause in first["error"]["message"]
    assert second["text"] == "2"


def test_a_zip_that_is_cut_short_says_so(read):
    archive = zipped({"a": "1", "b": "2"})
    documents = read(archive[: archive.index(b"PK\3\4", 4) + 10])
    assert outcomes(documents) == [("file", "unreadable"), ("file/a", "1")]


def test_an_empty_zip(read):
    assert outcomes(read(zipped({".hidden": "1"}))) == [("file", "empty")]


def test_nesting_is_limited(read):
    archive = b"1"
    for _ in range(8):
        archive = zipped({"z": archive})
    assert read.text(archive) == "1"
    assert read.one(zipped({"z": archive}))["error"]["code"] == "too_long"


def test_the_number_of_documents_is_limited(read):
    inner = zipped({str(number): "1" for number in range(200)})
    documents = read(zipped({str(number): inner for number in range(200)}))
    assert 9900 < len(documents) <= 10001
    assert [d["error"]["code"] for d in documents if d["error"]] == ["too_long"]


@pytest.mark.parametrize("first", ["docProps/app.xml", "mimetype"])
def test_an_office_file_that_is_cut_short_is_no_zip_of_documents(read, first):
    archive = zipped({first: "<a>1</a>", "content.xml": "<a/>", "[Content_Types].xml": "<a/>"})
    assert outcomes(read(archive[: archive.index(b"PK\3\4", 4) + 10])) == [("file", "unreadable")]
