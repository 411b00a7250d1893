"""--resume on a folder that keeps filling, and the manual's recipes for it."""

import configparser
import ctypes
import io
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

MANUAL = (Path(__file__).resolve().parents[3] / "docs/long-jobs.md").read_text()
UNITS = dict(re.findall(r"```ini\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL))
INBOX = ["--output", "results.jsonl", "--resume", "inbox"]
IN_OPEN = 0x20

# As the first release wrote it.
FIRST_JOURNAL = """\
{"extract_journal":1,"schema":"94e71540a93f078a","model":"7fc83958e8c30723",\
"options":"ef4a128880f83e79"}
3c8b1863e4092762 aecc4cecef2309a1d1f141f138b86104 {"id":"inbox/a","data":{"text":"one"}}
86b4cac064d09461 1dff2f55f3174e5937d7605180df31b8 {"id":"inbox/b","data":{"text":"two"}}
"""


def resume(shell, *words):
    """Gives the names of the inbox's files that were opened, and how many documents were done."""
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), b"inbox", IN_OPEN) >= 0
        result = shell.extract("--stats", *(words or INBOX))
        data, opened = events.read(1 << 16), set()
    while data:
        end = 16 + int.from_bytes(data[12:16], "little")
        opened.add(data[16:end].rstrip(b"\0").decode())
        data = data[end:]
    return "".join(sorted(opened)), int(re.search(r"(\d+) documents, ", result.err)[1])


def is_as_a_clean_run(shell):
    return Path("results.jsonl").read_text() == shell.extract("inbox").out


@pytest.mark.unsanitized
def test_only_new_and_changed_files_are_opened(shell):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("1.txt", "first")
        members.writestr("2.txt", "second")
    for name, content in zip("abcz", ["one", "two", "<html>3", archive.getvalue()], strict=True):
        shell.write(f"inbox/{name}", content)
    shell.write("other/a", "ONE")
    times = os.stat("inbox/a")
    os.utime("other/a", ns=(times.st_atime_ns, times.st_mtime_ns))
    journal = Path(shell.write(".results.jsonl.journal", FIRST_JOURNAL))
    time.sleep(3)

    assert resume(shell) == ("abcz", 3)
    size = journal.stat().st_size
    assert resume(shell) == ("", 0)
    assert journal.stat().st_size == size and is_as_a_clean_run(shell)

    respelled = [*INBOX[:-1], "./inbox"]
    assert resume(shell, *respelled) == ("abcz", 0)
    assert resume(shell, *respelled) == ("", 0)

    # Other bytes of the same size and time of modification: in another file, and in the same.
    os.rename("inbox", "kept")
    os.rename("other", "inbox")
    assert resume(shell) == ("a", 1)
    shutil.rmtree("inbox")
    os.rename("kept", "inbox")
    shell.write("inbox/a", "1ne")
    os.utime("inbox/a", ns=(times.st_atime_ns, times.st_mtime_ns))
    shell.write("inbox/d", "new")
    os.utime("inbox/b")
    assert resume(shell) == ("abd", 2)
    assert is_as_a_clean_run(shell)

    # A stamp is of no use without the records that it stands for.
    journal.write_text(journal.read_text().replace("second", "damage"))
    opened, done = resume(shell)
    assert ("z" in opened, "c" in opened, done) == (True, False, 1)
    assert is_as_a_clean_run(shell)


def test_a_file_that_changes_within_one_tick_is_done_again(shell):
    for text in ["one", "two", "six"]:
        os.utime(shell.write("inbox/a", text), (1e9, 1e9))
        assert resume(shell) == ("a", 1)


def test_the_first_releases_journal_is_continued(shell):
    shell.write(".results.jsonl.journal", FIRST_JOURNAL)
    shell.write("inbox/a", "one")
    shell.write("inbox/b", "changed")
    assert resume(shell) == ("ab", 1)
    assert is_as_a_clean_run(shell)


def test_the_manuals_service_and_database(shell):
    units = configparser.ConfigParser(interpolation=None)
    units.read_string(UNITS["extract-inbox.service"])
    service = units["Service"]
    load = re.search(r"```sh\n(sqlite3 .*?)```", MANUAL, re.DOTALL)[1]

    def tick():
        status = shell.run(*shlex.split(service["ExecStart"])[1:]).status
        assert status in [0, int(service["SuccessExitStatus"])]
        done = subprocess.run(["sh", "-ec", load], capture_output=True, text=True, check=True)
        assert done.stderr == ""
        rows = sqlite3.connect("invoices.db").execute("SELECT id, data, error FROM records")
        return done.stdout, {name: error or json.loads(data) for name, data, error in rows}

    os.mkdir("inbox")
    assert tick() == ("", {})
    awkward = "\"a\", 'b' | \\ \n\t é"
    shell.write("inbox/a", 'answer: {"total":7.5}')
    shell.write("inbox/b", awkward)
    shell.write("inbox/c", "error: incomplete")
    shell.write("inbox/.d", "half of it")
    wanted = {"inbox/a": {"total": 7.5}, "inbox/b": {"text": awkward}, "inbox/c": "incomplete"}
    assert tick() == ("inbox/a|7.5\ninbox/b|\n", wanted)
    os.remove("inbox/a")
    os.rename("inbox/.d", "inbox/d")
    shell.write("inbox/c", "mended")
    assert tick()[1] == wanted | {"inbox/c": {"text": "mended"}, "inbox/d": {"text": "half of it"}}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_manuals_units(shell):
    assert len(UNITS) == 2
    for name, text in UNITS.items():
        shell.write(name, text.replace("/usr/local/bin/extract", str(shell.program)))
    done = subprocess.run(["systemd-analyze", "verify", *UNITS], capture_output=True, text=True)
    assert done.returncode == 0 and "extract-inbox" not in done.stderr, done.stderr
