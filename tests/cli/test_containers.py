"""Mail and zip files in a job: a record for each document, and none of them lost."""

import io
import json
import re
import zipfile
from email.message import EmailMessage

import pytest


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name + ".txt", content)
    return file.getvalue()


def mail(*attachments):
    message = EmailMessage()
    message["Subject"] = "Bills"
    message.set_content("See the attachment.")
    for number, content in enumerate(attachments, 1):
        message.add_attachment(content, "application", "octet-stream", filename=f"{number}.txt")
    return message.as_bytes()


def test_records_keep_the_order_of_the_files(shell):
    wanted = {}
    for n in range(40):
        name = f"in/{n:02}"
        if n % 3:
            shell.write(name, zipped(a=f"a{n}" * (40 - n) * 500, b=f"b{n}"))
            wanted |= {f"{name}/a.txt": f"a{n}" * (40 - n) * 500, f"{name}/b.txt": f"b{n}"}
        else:
            wanted[shell.write(name, f"text {n}")] = f"text {n}"
    result = shell.extract("in", "--threads", "3")
    assert (result.status, list(result.texts.items())) == (0, list(wanted.items()))


def test_a_bad_member_fails_alone(shell):
    result = shell.extract(shell.write('a "b"', mail(b"%PDF-1.4\nrubbish", b"fine")))
    assert list(result.texts) == ['a "b"', 'a "b"/1.txt', 'a "b"/2.txt']
    assert (result.status, *list(result.texts.values())[1:]) == (1, "unreadable", "fine")


def test_a_letter_and_its_attachment_give_one_value(shell):
    result = shell.extract(stdin=mail(b"Total 7"))
    letter, attachment = result.json["text"].split("\f")
    assert (result.status, attachment) == (0, "Total 7") and "See the attachment." in letter
    assert "attachment_joined" in result.err and "1.txt" in result.err
    assert shell.extract("--fail-on-warning", stdin=mail(b"Total 7")).status == 4
    assert shell.extract("--fail-on-warning", stdin=zipped(a="one")).json == {"text": "one"}


@pytest.mark.parametrize(
    ("file", "code"),
    [
        (mail(b"Total 7", b"Total 8"), "several_documents"),
        (zipped(a="Total 7", b="Total 8"), "several_documents"),
        (mail(b"%PDF-1.4\nrubbish"), "unreadable: 1.txt"),
    ],
    ids=["mail", "zip", "damaged"],
)
def test_one_value_never_stands_for_several_documents(shell, file, code):
    result = shell.extract(stdin=file)
    assert (result.status, result.out) == (1, "")
    assert code in result.err and "--records" in result.err
    assert len(shell.extract("--records", stdin=file).records) > 1


def test_a_container_goes_whole_to_one_shard(shell):
    names = [shell.write(name, zipped(a="1", b="2")) for name in "xyz"]
    assert list(shell.extract("--shard", "2/2", *names).texts) == ["y/a.txt", "y/b.txt"]
    assert len(shell.extract("--shard", "1/2", *names).texts) == 4


def resume(shell, *words):
    """Gives how many documents were done and how many came from the journal."""
    result = shell.extract("in", "--output", "out", "--resume", "--stats", *words)
    return tuple(
        map(int, re.search(r"(\d+) documents, .* (\d+) more resumed", result.err).groups())
    )


def test_resume_after_a_kill_at_any_point(shell, reader_starts):
    shell.write("in/mail", mail(b"one", b"two"))
    clean = shell.extract("in").out
    assert resume(shell) == (3, 0)
    journal = shell.folder / ".out.journal"
    lines = journal.read_bytes().splitlines(keepends=True)
    for kept in range(4):
        journal.write_bytes(b"".join(lines[: 1 + kept]))
        (shell.folder / "out").unlink()
        assert resume(shell) == (3 - kept, kept)
        starts = reader_starts()
        assert (resume(shell), reader_starts()) == ((0, 3), starts)
        assert (shell.folder / "out").read_text() == clean
        assert journal.read_bytes().splitlines(keepends=True) == lines


def test_resume_does_only_new_changed_and_failed_members(shell):
    shell.write("in/z", zipped(a="one", b="error: invalid", c="three"))
    assert [resume(shell), resume(shell)] == [(3, 0), (1, 2)]
    shell.write("in/z", zipped(a="one", b="two", c="changed", d="new"))
    assert resume(shell) == (3, 1)
    lines = (shell.folder / "out").read_text().splitlines()
    assert [json.loads(line)["data"]["text"] for line in lines] == ["one", "two", "changed", "new"]


def test_a_resumed_review_page_has_the_members_text(shell):
    shell.write("in/z", zipped(a='first words\nanswer: {"text":"x"}', b="two"))
    assert [resume(shell, "--format", "html") for _ in range(2)] == [(2, 0), (0, 2)]
    assert "first words" in (shell.folder / "out").read_text()


@pytest.mark.parametrize("name", ["in/z.zip/b.txt", "z.zip/b.txt", "b"])
def test_golden_ids_name_members(shell, name):
    shell.write("in/z.zip", zipped(a="other", b='its own words\nanswer: {"text":"x"}'))
    shell.write("golden", [{"id": name, "data": {"text": "x"}}])
    words = ["--golden", "golden", "--schema", "schema.json", "--results", "results", "in"]
    assert shell.run("eval", "--json", *words).json["field_accuracy"] == 1
    assert "its own words" in shell.run("score", *words[:2], "--format=html", "results").out


def test_an_example_names_a_member(shell):
    shell.write("z", zipped(a="one", b="two"))
    shell.write("examples", [{"file": "z/b.txt", "data": {}}])
    assert "example: two -> {}" in shell.extract("--examples", "examples", stdin="x").err
    shell.write("examples", [{"file": "z", "data": {}}])
    result = shell.extract("--examples", "examples", stdin="x")
    assert result.status == 2 and "z/a.txt" in result.err


def test_read_prints_text_with_headings_where_there_are_several(shell):
    names = [shell.write("a", "alone"), shell.write("z", zipped(a="one\n", b="two")), "gone"]
    assert shell.run("read", "a").out == shell.run("read", stdin="alone").out == "alone\n"
    result = shell.run("read", *names)
    assert result.out == (
        "==> a <==\nalone\n\n==> z/a.txt <==\none\n\n==> z/b.txt <==\ntwo\n\n==> gone <==\n"
    )
    assert (result.status, result.loaded_model) == (1, False) and "gone: unreadable" in result.err
