"""Writes small PDFs, operator by operator. Places are in points from the bottom left of A4."""

import hashlib
import io
import struct
import zlib
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

DEJAVU = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
PASSWORD_PADDING = bytes.fromhex("28BF4E5E4E758A4164004E56FFFA01082E2E00B6D0683E802F0CA9FE6453697A")


def text(x, y, string, size=10, font="Mono", state=""):
    """Each character of the default font is 0.6 of its size wide."""
    return f"q {state} BT /{font} {size} Tf {x} {y} Td ({string}) Tj ET Q\n"


def rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    out, j = bytearray(), 0
    for n, byte in enumerate(data, 1):
        i = n % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        out.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(out)


def picture_of(lines, size=(900, 300), turn=0):
    picture = Image.new("L", size, 255)
    font = ImageFont.truetype(DEJAVU, 32)
    ImageDraw.Draw(picture).multiline_text((20, 10), "\n".join(lines), 0, font, spacing=16)
    return picture.rotate(turn, expand=True)


class Pdf:
    def __init__(self):
        self.objects = [None, None]  # the catalog and the page tree
        self.pages = []
        self.catalog = ""
        self.resources = {
            "Font": {
                name: self.add(f"<</Type/Font/Subtype/Type1/BaseFont/{face}{encoding}>>")
                for name, face, encoding in [
                    ("Mono", "Courier", "/Encoding/WinAnsiEncoding"),
                    ("Sans", "Helvetica", "/Encoding/WinAnsiEncoding"),
                    ("Dingbats", "ZapfDingbats", ""),
                ]
            },
            "ExtGState": {
                "Clear": "<</ca 0/CA 0>>",
                "Half": "<</ca 0.4/CA 0.4>>",
                "Multiply": "<</BM/Multiply>>",
            },
            "XObject": {},
            "Properties": {},
            "Shading": {},
        }

    def add(self, entries, stream=None):
        """Returns a reference. With a stream, `entries` lacks the brackets of its dictionary."""
        if isinstance(stream, str):
            stream = stream.encode("cp1252")
        self.objects.append((entries, stream))
        return f"{len(self.objects)} 0 R"

    def resource(self, kind, value):
        name = f"R{len(self.resources[kind])}"
        self.resources[kind][name] = value
        return name

    def page(self, content, entries="", annotations=(), stream_entries=""):
        references = " ".join(self.add(f"<<{each}>>") for each in annotations)
        contents = self.add(stream_entries, content)
        self.pages.append(
            self.add(
                f"<</Type/Page/Parent 2 0 R/Contents {contents}/Annots[{references}]{entries}>>"
            )
        )
        return self

    def form(self, content, box="0 0 595 842", entries=""):
        font = self.resources["Font"]["Mono"]
        return self.add(
            f"/Subtype/Form/BBox[{box}]/Resources<</Font<</Mono {font}>>>>{entries}", content
        )

    def image(self, picture, entries=""):
        return self.add(
            f"/Subtype/Image/Width {picture.width}/Height {picture.height}/ColorSpace/DeviceGray"
            f"/BitsPerComponent 8/Filter/FlateDecode{entries}",
            zlib.compress(picture.tobytes(), 1),
        )

    def draw(self, picture, x, y, width, height, entries=""):
        name = self.resource("XObject", self.image(picture, entries))
        return f"q {width} 0 0 {height} {x} {y} cm /{name} Do Q\n"

    def unicode_map(self, characters, digits=2):
        pairs = "".join(
            f"1 beginbfchar <{code:0{digits}x}> <{to.encode('utf-16-be').hex()}> endbfchar\n"
            for code, to in characters.items()
        )
        space = f"1 begincodespacerange <{'0' * digits}> <{'f' * digits}> endcodespacerange"
        return "/ToUnicode " + self.add("", f"begincmap {space}\n{pairs}endcmap")

    def block_font(self, characters):
        """A Type 3 font of solid blocks, in which codes from "a" on stand for the characters."""
        block = self.add("", "600 0 0 0 500 700 d1 0 0 500 700 re f")
        last = 96 + len(characters)
        return self.resource(
            "Font",
            self.add(
                "<</Type/Font/Subtype/Type3/FontBBox[0 0 500 700]/FontMatrix[.001 0 0 .001 0 0]"
                f"/CharProcs<</block {block}>>/FirstChar 97/LastChar {last}"
                f"/Encoding<</Differences[97{'/block' * len(characters)}]>>"
                f"/Widths[{'600 ' * len(characters)}]"
                f"{self.unicode_map(dict(enumerate(characters, 97)))}>>"
            ),
        )

    def nameless_text(self, x, y, lines, mapping, shrink=1):
        """ASCII lines in an embedded font whose glyphs have no names, as in most subsets.
        `mapping` gives what the font's map says of each character; None leaves the map out.
        The glyphs fill `shrink` times less of their em, and are set that much larger."""
        program = DEJAVU.read_bytes().replace(b"post", b"posu", 1)
        (head,) = struct.unpack_from(">I", program, program.index(b"head") + 8)
        program = program[: head + 18] + struct.pack(">H", 2048 * shrink) + program[head + 20 :]
        face = ImageFont.truetype(DEJAVU, 1000 / shrink)
        widths = " ".join(str(round(face.getlength(chr(code)))) for code in range(32, 127))
        claimed = mapping and {code - 29: mapping(chr(code)) for code in range(32, 127)}
        font = self.add(
            "<</Type/Font/Subtype/Type0/BaseFont/Subset/Encoding/Identity-H/DescendantFonts[<<"
            f"/Type/Font/Subtype/CIDFontType2/BaseFont/Subset/CIDToGIDMap/Identity/W[3[{widths}]]"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
            f"/FontDescriptor<</Flags 4/FontFile2 {self.add('', program)}>>>>]"
            f"{self.unicode_map(claimed, 4) if claimed else ''}>>"
        )
        shown = " T* ".join(f"<{''.join(f'{ord(c) - 29:04x}' for c in s)}> Tj" for s in lines)
        return f"BT /{self.resource('Font', font)} {12 * shrink} Tf 18 TL {x} {y} Td {shown} ET\n"

    def embed(self, name, data, entries=""):
        return self.add(f"<</Type/Filespec/F({name})/EF<</F {self.add(entries, data)}>>>>")

    def attach(self, *files):
        """Lists embedded files, each in a leaf of its own."""
        leaves = [self.add(f"<</Names[({i}) {file}]>>") for i, file in enumerate(files)]
        self.catalog += f"/Names<</EmbeddedFiles<</Kids[{' '.join(leaves)}]>>>>"
        return self

    def _encryption(self, password):
        """The key and the trailer's entries for 40-bit RC4."""
        owner, padded = bytes(32), (password + PASSWORD_PADDING)[:32]
        key = hashlib.md5(padded + owner + struct.pack("<i", -64) + b"id").digest()[:5]
        user = rc4(key, PASSWORD_PADDING)
        entries = f"/Filter/Standard/V 1/R 2/P -64/O<{owner.hex()}>/U<{user.hex()}>"
        return key, f"/ID[(id)(id)]/Encrypt<<{entries}>>"

    def bytes(self, password=None):
        resources = "".join(
            f"/{kind}<<{''.join(f'/{name} {value}' for name, value in named.items())}>>"
            for kind, named in self.resources.items()
        )
        self.objects[0] = (f"<</Type/Catalog/Pages 2 0 R{self.catalog}>>", None)
        self.objects[1] = (
            f"<</Type/Pages/Count {len(self.pages)}/Kids[{' '.join(self.pages)}]"
            f"/MediaBox[0 0 595 842]/Resources<<{resources}>>>>",
            None,
        )
        key, encryption = self._encryption(password) if password is not None else (None, "")
        out, offsets = io.BytesIO(), []
        out.write(b"%PDF-1.7\n")
        for number, (entries, stream) in enumerate(self.objects, 1):
            offsets.append(out.tell())
            body = entries.encode("cp1252")
            if stream is not None:
                own = key and hashlib.md5(key + struct.pack("<IB", number, 0)).digest()[:10]
                data = rc4(own, stream) if key else stream
                body = b"<<%b/Length %d>>\nstream\n%b\nendstream" % (body, len(data), data)
            out.write(b"%d 0 obj\n%b\nendobj\n" % (number, body))
        table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
        size = len(offsets) + 1
        out.write(
            f"xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n"
            f"<</Size {size}/Root 1 0 R{encryption}>>\nstartxref\n{out.tell()}\n%%EOF\n".encode()
        )
        return out.getvalue()
