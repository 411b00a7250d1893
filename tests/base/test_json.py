"""The JSON reader and writer, against Python's."""

import json
import os
import random
import re
import subprocess

import json_texts
import pytest

MAX_DEPTH = 256


@pytest.fixture
def echo(program):
    def run(texts, max_values=1 << 40, **options):
        stream = b"".join(b"%d %d\n%s" % (len(text), max_values, text) for text in texts)
        helper = program.parent / "tests/base/json_echo"
        done = subprocess.run([helper], input=stream, stdout=subprocess.PIPE, check=True, **options)
        return done.stdout.decode().split("\n")[:-1]

    return run


class Number(str):
    def __init__(self, text):
        if re.search(r"[eE][-+]?\d{10}", text):
            raise ValueError("a long exponent")


def members(pairs):
    if len(dict(pairs)) < len(pairs):
        raise ValueError("equal keys")
    return dict(pairs)


def refuse(word):
    raise ValueError(word)


def compact(value, depth=0):
    if isinstance(value, Number):
        return value
    if not isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False).encode().decode()  # refuses lone surrogates
    if depth == MAX_DEPTH:
        raise ValueError("too deep")
    if isinstance(value, list):
        return "[" + ",".join([compact(item, depth + 1) for item in value]) + "]"
    return "{" + ",".join(f"{compact(k)}:{compact(v, depth + 1)}" for k, v in value.items()) + "}"


def as_python_reads(text):
    hooks = {"parse_int": Number, "parse_float": Number, "parse_constant": refuse}
    try:
        return compact(json.loads(text.decode("utf-8-sig"), object_pairs_hook=members, **hooks))
    except ValueError:
        return None


def test_random_texts_agree_with_python(echo):
    rng = random.Random(13)
    texts = [json_texts.text(rng) for _ in range(1500)]
    found = [None if line[0] == "!" else line for line in echo(texts)]
    assert 500 < found.count(None) < 1000
    for text, line in zip(texts, found, strict=True):
        assert line == as_python_reads(text), text


REFUSALS = [
    (b"", "line 1, column 1: expected a JSON value, but the text ends"),
    (b'[{"a":1,\n "\\u0061":2}]', 'line 2, column 12: the object that ends here has the key "a"'),
    (b'[{"a":1,"a":2},]', "line 1, column 14: the object that ends here"),
    ('["é" 2]'.encode(), "line 1, column 6: expected ',' or ']'"),
    (b'{"a":[1}', "line 1, column 8: expected ',' or ']'"),
    (b'{"a" 1}', "line 1, column 6: expected ':'"),
    (b"{1:2}", "line 1, column 2: expected a key in double quotes"),
    (b"[[1,]]", "line 1, column 5: JSON allows no comma after the last item"),
    (b"{'a':1}", "line 1, column 2: JSON takes only straight double quotes"),
    (b"[1] // one", "line 1, column 5: JSON allows no comments"),
    (b"[1]\0", "line 1, column 4: more text follows the JSON value"),
    (b"[NaN]", "line 1, column 2: JSON has no NaN or Infinity"),
    (b"[-01]", "line 1, column 4: a number has a leading zero"),
    (b"[1.]", "line 1, column 4: expected a digit after the decimal point"),
    (b"[1e1234567890]", "line 1, column 14: an exponent has more than 9 digits"),
    (b'["\\ud800"]', "line 1, column 9: half of a surrogate pair is missing"),
    (b'["\t"]', "line 1, column 3: a string holds a control character"),
    (b'["\xc0\x80"]', "line 1, column 3: this is not UTF-8"),
    ("[]".encode("utf-16"), "line 1, column 1: this is UTF-16"),
    (b"[" * 257 + b"]" * 257, "line 1, column 258: values are nested more than 256 deep"),
]


def test_a_refusal_names_the_place_and_the_cause(echo):
    for (text, message), line in zip(REFUSALS, echo(text for text, _ in REFUSALS), strict=True):
        assert line[0] == "!" and json.loads(line[1:]).startswith(message), text


def test_the_limit_on_values_is_exact(echo):
    text = '{"a":[1,{}],"b":null}'
    assert echo([text.encode()], 5) == [text]
    assert echo([text.encode()], 4) == ['!"line 1, column 17: there are more than 4 values"']


def test_a_long_string_keeps_every_character(echo):
    long = "".join(map(chr, range(0x900))) * 9
    assert echo([json.dumps(long).encode()]) == [json.dumps(long, ensure_ascii=False)]


def test_a_locale_with_a_decimal_comma_changes_nothing(echo, tmp_path):
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    (tmp_path / "charmap").write_text(
        "<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n"
    )
    localedef = ["localedef", "--quiet", "-c", "-f", tmp_path / "charmap", tmp_path / "comma"]
    subprocess.run(localedef, input=source.encode())
    # glibc's newlocale leaks its copy of LOCPATH.
    env = {"LOCPATH": tmp_path, "LC_NUMERIC": "comma", "ASAN_OPTIONS": "detect_leaks=0"}
    shown = subprocess.run(
        ["locale", "decimal_point"], env=env | {"PATH": os.defpath}, capture_output=True
    )
    assert shown.stdout == b",\n"
    assert echo([b"[1.50,1234567,2.5e3]"], env=env) == ["[1.50,1234567,2.5e3]"]
