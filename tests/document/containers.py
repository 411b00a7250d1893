"""Writes zip files, compound files and blank pictures for the tests."""

import io
import struct
import zipfile
import zlib


def zipped(members):
    """`members` maps names to contents, or is a list of such pairs."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return file.getvalue()


def blank_png(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\xff" * width) * height)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def compound_file(root):
    """MS-CFB without a mini stream. A dict is a storage, and bytes are a stream."""
    free, end = -1, -2
    sectors, table, entries = [], [-3], []

    def store(data):
        first, count = len(table), -(-len(data) // 512)
        sectors.append(data.ljust(count * 512, b"\0"))
        table.extend([*range(first + 1, first + count), end][:count])
        return first if count else end

    def add(name, content, sibling, kind=1):
        index, child, start, size = len(entries), free, end, 0
        entries.append(b"")
        if isinstance(content, dict):
            for item in reversed(content.items()):
                child = add(*item, child)
        else:
            kind, start, size = 2, store(content), len(content)
        wide = (name + "\0").encode("utf-16le")
        fields = (wide, len(wide), kind, 1, free, sibling, child, start, size)
        entries[index] = struct.pack("<64sHBBiii36xiQ", *fields)
        return index

    add("Root Entry", root, free, kind=5)
    directory = store(b"".join(entries))
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10i", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, directory, 0, 0, end, 0, end, 0, 0
    )
    allocation = struct.pack(f"<{len(table)}i", *table)
    return header.ljust(512, b"\xff") + allocation.ljust(512, b"\xff") + b"".join(sectors)


def open_xml(path, main, related, files=None):
    """A package whose main part has the related parts. Each one's name is its id and its type."""
    folder, name = path.split("/")

    def relationships(targets):
        items = [f'<Relationship Id="{n}" Type="x/{n}" Target="{t}"/>' for n, t in targets.items()]
        return f"<Relationships>{''.join(items)}</Relationships>"

    return zipped(
        {
            "_rels/.rels": relationships({"officeDocument": "/" + path}),
            path: main,
            f"{folder}/_rels/{name}.rels": relationships({key: f"{key}.xml" for key in related}),
            **{f"{folder}/{key}.xml": content for key, content in related.items()},
            **(files or {}),
        }
    )
