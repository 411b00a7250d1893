"""What `make install` leaves, used from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = '{"type":"object","properties":{"kind":{"enum":["bill","receipt"]}},"required":["kind"]}'


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(program, *words):
    run("make", "-C", ROOT, "--old-file=all", f"B={program.parent}", *words)


@pytest.fixture(scope="module")
def prefix(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make(program, "install", f"PREFIX={folder}")
    return folder


@pytest.mark.parametrize("static", [False, True])
def test_the_manuals_program_gives_the_commands_value(prefix, tmp_path, monkeypatch, static):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))
    shutil.copy(ROOT / "tests/fixtures/qwen35/model.gguf", ".")
    Path("schema.json").write_text(SCHEMA)
    words = ["--model", "model.gguf", "--schema", "schema.json"]
    value = run(prefix / "bin/extract", *words, input="a receipt")
    assert list(json.loads(value)) == ["kind"]

    manual = (prefix / "share/doc/extract/library.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "extract").split()
    flags = ["-l:libextract.a" if static and flag == "-lextract" else flag for flag in flags]
    if "__asan_init" in run("nm", "-D", prefix / "lib/libextract.so"):
        flags.append("-fsanitize=address,undefined")
    run("cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "example.c", *flags, "-o", "example")
    # The example leaves its memory to the system.
    env = {"ASAN_OPTIONS": "detect_leaks=0", "LD_LIBRARY_PATH": "" if static else prefix / "lib"}
    assert run("./example", "model.gguf", SCHEMA, "a receipt", env=os.environ | env) == value


READING = r"""
#include <extract.h>
#include <stdio.h>
int main(void) {
    ExtractError error;
    ExtractReader *reader = extract_reader_open(&error);
    ExtractFile *file = extract_reader_read(reader, "<html>a &amp; b", 15, NULL, &error);
    fputs(file->documents[0]->text, stdout);
    extract_file_free(file);
    extract_reader_close(reader);
}
"""


def test_program_and_library_find_the_installed_reader(prefix, tmp_path):
    assert run(prefix / "bin/extract", "read", input="<html>a &amp; b") == "a & b\n"
    library = prefix / "lib/libextract.so"
    flags = ["-fsanitize=address,undefined"] * ("__asan_init" in run("nm", "-D", library))
    flags += [f"-I{prefix}/include", "-xnone", library, f"-Wl,-rpath,{library.parent}"]
    run("cc", "-xc", "-", *flags, "-o", tmp_path / "example", input=READING)
    assert run(tmp_path / "example") == "a & b\n"
    for file in [library, prefix / "bin/extract"]:
        assert not re.search("tesseract|gmime", run("readelf", "-d", file))
        assert " fz_" not in run("nm", file)


def test_the_library_shows_just_what_its_header_declares(prefix):
    header = (prefix / "include/extract.h").read_text()
    names = run("nm", "-D", "--defined-only", "-j", prefix / "lib/libextract.so").split()
    assert set(names) == set(re.findall(r"\b(extract_\w+)\(", header))


def test_the_man_page_has_every_command(prefix):
    page = (prefix / "share/man/man1/extract.1").read_text()
    commands = re.findall(r"^  extract (\w+)", run(prefix / "bin/extract", "--help"), re.MULTILINE)
    assert "serve" in commands and r"\-\-port N" in page
    assert re.findall(r"^\.SH EXTRACT (\w+)", page, re.MULTILINE) == [c.upper() for c in commands]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ser", ["serve"]),
        ("serve --po", ["--port"]),
        ("--format js", ["json", "jsonl"]),
        ("--po", []),
        ("read --no", ["--no-ocr"]),
    ],
)
def test_completion(prefix, line, offered):
    script = """. "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _extract "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    file = prefix / "share/bash-completion/completions/extract"
    assert (
        run("bash", "-c", script, "-", file, prefix / "bin/extract", *line.split()).split()
        == offered
    )


def test_destdir_and_uninstall(program, tmp_path):
    words = [f"DESTDIR={tmp_path}/a stage", f"PREFIX={tmp_path}/usr"]
    make(program, "install", *words)
    [description] = tmp_path.rglob("extract.pc")
    assert f"prefix={tmp_path}/usr\n" in description.read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["a stage"]
    assert [path.parent.name for path in tmp_path.rglob("openapi.json")] == ["extract"]
    make(program, "uninstall", *words)
    assert all(path.is_dir() for path in tmp_path.rglob("*"))
