"""Generates JSON texts, and damages them, with a bias to what JSON libraries get wrong."""

import random

NUMBERS = (
    "0 -0 7 -12 1.50 -0.0 1e5 1E+05 2e-400 1e999999999 999999999999999999 9223372036854775807"
    " 9223372036854775808 -9223372036854775809 18446744073709551616 99999999999999999999"
    " 0.1000000000000000055511151231257827"
)
CHARACTERS = (
    r"a b é 語 😀 / \/ \" \\ \n \t \b \u0000 \u001f \u0061 \u00E9 \uffff \ud83d\ude00 ' : ] ~"
)
DAMAGE = [
    *rb", : [ ] { } \" \\ ' - + . e 0 00 1 // /**/ # ``` NaN Infinity True nul null".split(),
    *rb"\u \u12 \ud800 \udc00 \x e1234567890".split(),
    *[b'"', b"\\", b" ", b"\n", b"\0", b"\x0c", b"\x7f", b"\x80", b"\xc0\x80", b"\xed\xa0\x80"],
    *[b"\xf4\x90\x80\x80", b"\xe8\xaa", b"\xef\xbb\xbf", b"\xff\xfe"],
]


def string(rng: random.Random) -> str:
    return '"' + "".join(rng.choices(CHARACTERS.split(), k=rng.choice([0, 1, 2, 3, 5, 30]))) + '"'


def value(rng: random.Random, depth: int) -> str:
    kind = rng.choice("nnssw" + "aaoo" * depth)
    if kind in "ao":
        items = [value(rng, depth - 1) for _ in range(rng.randrange(5))]
        if kind == "a":
            return "[" + ",".join(items) + "]"
        return "{" + ", ".join(f"{string(rng)}:{item}" for item in items) + "}"
    words = NUMBERS.split()[: rng.choice([11, 11, 11, None])] if kind == "n" else None
    scalar = string(rng) if kind == "s" else rng.choice(words or ["true", "false", "null"])
    return rng.choice(["", "", " ", "\r\n\t"]) + scalar + rng.choice(["", "", " "])


def text(rng: random.Random) -> bytes:
    """About half are valid."""
    made = value(rng, rng.randrange(4))
    shape = rng.random()
    if shape < 0.05:
        depth = rng.choice([28, 30, 31, 32, 222, 224, 253, 255, 256])
        made = "[" * depth + made + "]" * depth
    elif shape < 0.06:
        made = "[" + ",".join([made] * (rng.randrange(15000, 40000) // (len(made) + 1))) + "]"
    data = bytearray(made.encode())
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 1, 3, len(data)])] = rng.choice([b"", *DAMAGE])
    return bytes(data)
