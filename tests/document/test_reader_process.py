"""The reader's process: when it starts and ends, and what its failures cost."""

import json
import os
import select
import shutil
import signal
import struct
import subprocess

import pytest
from containers import zipped
from pdf_writer import Pdf, text

PAGE = "<html>fine"


def reply(kind, content=b""):
    return struct.pack("=II", kind, len(content)) + content


@pytest.fixture
def run(program, tmp_path):
    """Reads two files. The first start of the reader runs the script, and later ones are real."""

    def run(script, replies=b"", *options):
        version = subprocess.check_output([program, "--version"]).split()[1]
        (tmp_path / "ready").write_bytes(reply(1, version + b"/2"))
        (tmp_path / "replies").write_bytes(replies)
        reader = tmp_path / "reader"
        reader.write_text(f"#!/bin/sh\n[ -e once ] && exec '{program}-reader'\n>once\n{script}")
        reader.chmod(0o755)
        for name in "ab":
            (tmp_path / name).write_text(PAGE)
        done = subprocess.run(
            [program, "read", "--format=json", "--threads=1", *options, "a", "b"],
            cwd=tmp_path,
            env=os.environ | {"EXTRACT_READER": str(reader)},
            capture_output=True,
        )
        first, second = map(json.loads, done.stdout.splitlines())
        assert (done.returncode, second["text"], first["text"]) == (1, "fine\n", "")
        return first["error"]

    return run


ANSWER = "cat ready >&0; head -c 1 >/dev/null; cat replies >&0; "


@pytest.mark.parametrize(
    ("script", "replies", "code", "message"),
    [
        ("exit 127", b"", "unreadable", "does not start"),
        ("cat replies >&0; exec cat", reply(1, b"0.0.0/0"), "unreadable", "another version"),
        (ANSWER + "kill -KILL $$", b"", "unreadable", "crashed"),
        (ANSWER + "exec cat", b"garbage!", "unreadable", "malformed"),
        (ANSWER + "exec cat", reply(4), "unreadable", "malformed"),
        (ANSWER + "exec cat", reply(3, b"\xff" * 40), "unreadable", "malformed"),
        (ANSWER + "exec cat", struct.pack("=II", 3, 2**32 - 1), "too_long", "MiB"),
        (ANSWER + "exec cat", reply(6, b"no\nroom\xff"), "unreadable", "no room"),
    ],
    ids=["start", "version", "crash", "kind", "none", "document", "length", "failure"],
)
def test_a_broken_reader_fails_one_file_and_is_replaced(run, script, replies, code, message):
    error = run(script, replies)
    assert error["code"] == code and message in error["message"]


def test_plain_text_needs_no_reader(program, tmp_path):
    env = os.environ | {"EXTRACT_READER": str(tmp_path / "none")}
    for file, status, output in [("plain\n", 0, "plain\n"), (PAGE, 1, "cannot start")]:
        done = subprocess.run(
            [program, "read"], input=file, env=env, capture_output=True, text=True
        )
        assert done.returncode == status and output in done.stdout + done.stderr


def test_the_reader_is_found_after_an_upgrade_has_replaced_the_program(program, tmp_path):
    copy = shutil.copy(program, tmp_path)
    (tmp_path / "extract-reader").symlink_to(program.with_name("extract-reader"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([copy, "read"], text=True, **pipes) as process:
        os.unlink(copy)
        text, _ = process.communicate(PAGE)
    assert process.returncode == 0 and text.strip() and "<" not in text


def children(process):
    tasks = f"/proc/{process.pid}/task"
    found = []
    for task in os.listdir(tasks):
        with open(f"{tasks}/{task}/children") as listing:
            found += map(int, listing.read().split())
    return found


@pytest.fixture
def idle(program, tmp_path):
    """A run that has read one file and waits for more, and a function that gives it another."""
    (tmp_path / "page").write_text(PAGE)
    command = [program, "read", "--format=json", "--files-from=-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def read_again():
            process.stdin.write(bytes(tmp_path / "page") + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["text"] == "fine\n"
            (child,) = children(process)
            return child

        yield process, read_again


def has_ended(handle):
    ended = select.select([handle], [], [], 30)[0]
    os.close(handle)
    return bool(ended)


def test_one_reader_serves_many_files_and_is_replaced_if_it_died_idle(idle):
    _, read_again = idle
    child = read_again()
    os.kill(child, signal.SIGINT)
    assert read_again() == child
    handle = os.pidfd_open(child)
    os.kill(child, signal.SIGKILL)
    assert has_ended(handle) and read_again() != child


def test_the_reader_dies_with_its_parent(idle):
    process, read_again = idle
    handle = os.pidfd_open(read_again())
    process.kill()
    assert has_ended(handle)


def test_the_reader_is_confined(idle, program):
    if b"__asan_init" in program.read_bytes():
        pytest.skip("AddressSanitizer has limits of its own")
    child = idle[1]()
    with open(f"/proc/{child}/limits") as limits, open(f"/proc/{child}/status") as status:
        assert f"Max address space {4 << 30} " in " ".join(limits.read().split())
        assert "Seccomp:\t2" in status.read()


def test_the_page_of_a_member_is_drawn(read):
    first, second = (Pdf().page(text(50, y, "Total", 40)).bytes() for y in (100, 700))
    file = zipped({"a.pdf": first, "b.zip": zipped({"a": first, "a.pdf": second})})
    assert read.render(file, 1, "b.zip/a.pdf") == read.render(second, 1) != read.render(first, 1)


def read_with_crashes(program, folder, file, places):
    """Each start of the reader names the next place, takes the file and dies. Then it is real."""
    version = subprocess.check_output([program, "--version"]).split()[1]
    for number, place in enumerate(places):
        (folder / f"crash{number}").write_bytes(reply(1, version + b"/2") + reply(2, place))
    reader = folder / "reader"
    reader.write_text(
        f"#!/bin/sh\nset crash*\n[ -e $1 ] || exec '{program}-reader'\n"
        "cat $1 >&0; rm $1; grep -qz END"
    )
    reader.chmod(0o755)
    (folder / "z").write_bytes(file + b"END")
    done = subprocess.run(
        [program, "read", "--format=json", "z"],
        cwd=folder,
        env=os.environ | {"EXTRACT_READER": str(reader)},
        capture_output=True,
    )
    assert done.returncode == 1
    documents = map(json.loads, done.stdout.splitlines())
    return {d["id"]: d["error"]["message"][:18] if d["error"] else d["text"] for d in documents}


CRASHED = "the reader crashed"


def test_a_crash_on_an_attachment_fails_only_its_record(program, tmp_path):
    file = zipped({"a": "1", "ab": "2", "in.zip": zipped({"a": "3", "b": "4"})})
    assert read_with_crashes(program, tmp_path, file, [b"a", b"in.zip/b"]) == {
        "z/a": CRASHED,
        "z/ab": "2",
        "z/in.zip/a": "3",
        "z/in.zip/b": CRASHED,
    }


def test_a_file_with_too_many_crashes_fails_as_a_whole(program, tmp_path):
    file = zipped(dict.fromkeys("abcdefghij", "1"))
    places = [name.encode() for name in "abcdefghi"]
    assert read_with_crashes(program, tmp_path, file, places) == {"z": CRASHED}
