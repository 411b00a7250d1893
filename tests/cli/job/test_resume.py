"""--resume: what is kept, what is done again, and what is refused."""

import fcntl
import json
import os
import re
import resource
import shutil
import signal
import subprocess

import kill_and_resume
import pytest

ROWS = ["--input", "jsonl", "rows", "--output", "out"]
OLD = '{"id":0,"data":{"text":"old"}}\n'


def rows(*texts):
    return [{"id": number, "text": text} for number, text in enumerate(texts)]


def resume(shell, *words, **options):
    """Gives the status, and how many documents were done and how many came from the journal."""
    result = shell.extract(*ROWS, "--resume", "--stats", *words, **options)
    counts = re.search(r"(\d+) documents, .* (\d+) more resumed", result.err)
    assert counts, result.err
    return result.status, int(counts[1]), int(counts[2])


def clean_run(shell, *words):
    return shell.extract("--input", "jsonl", "rows", *words).out.encode()


def hidden(shell):
    return sorted(path.name for path in shell.folder.glob(".*"))


@pytest.mark.unsanitized
def test_killed_at_random(program, tmp_path):
    kill_and_resume.compare(program, tmp_path, count=600, kills=4, seed=1)


@pytest.mark.parametrize("form", ["jsonl", "json", "csv", "html"])
def test_a_broken_run_leaves_the_old_file_and_is_continued(shell, form):
    shell.write("rows", rows(*"abcdefgh", "crash: now"))
    out = shell.folder / shell.write("out", OLD)
    out.chmod(0o600)
    assert shell.extract(*ROWS, "--resume", "--format", form).status == 3
    assert (out.read_text(), hidden(shell)) == (OLD, [".out.journal"])

    shell.write("rows", rows(*"abcdefghi"))
    assert resume(shell, "--format", form) == (0, 1, 8)
    assert out.read_bytes() == clean_run(shell, "--format", form)
    assert {path.stat().st_mode & 0o777 for path in [out, out.parent / ".out.journal"]} == {0o600}


def test_failures_are_retried_and_changes_done_again(shell):
    shell.write("rows", rows("a", "error: incomplete", "c", "d"))
    assert resume(shell) == (1, 4, 0)
    assert resume(shell, "--max-tokens", "9000", "--batch", "2") == (1, 1, 3)
    shell.write("rows", [{"id": "new", "text": "a"}, *reversed(rows("a", "b", "C", "d"))])
    assert resume(shell) == (0, 3, 2)
    assert (shell.folder / "out").read_bytes() == clean_run(shell)


def test_the_first_run_needs_no_flag(shell):
    shell.write("rows", rows("a", "b", ""))
    assert shell.extract(*ROWS).status == 1
    assert resume(shell) == (1, 1, 2)
    shell.write("rows", rows("a", "b"))
    assert shell.extract(*ROWS).status == 0
    assert hidden(shell) == [".out.checksums"]
    assert "out has no journal" in shell.extract(*ROWS, "--resume").err


def test_a_finished_file_is_not_read_again(shell, reader_starts):
    for content, starts in [("<html>1", 1), ("<html>1", 1), ("<html>2", 2)]:
        shell.write("in/a.html", content)
        assert shell.extract("in", "--output", "in/out", "--resume").status == 0
        assert reader_starts() == starts
    assert (shell.folder / "in/out").read_text().count("\n") == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--schema", "other.json"], "another schema"),
        (["--model", "other.gguf"], "another model"),
        (["--instructions", "be brief"], "other instructions"),
        (["--evidence"], "options"),
        (["--locale", "de"], "options"),
        (["--kv-cache", "q8"], "options"),
        (["--check", "1 = 1"], "checks"),
    ],
)
def test_another_job_is_refused(shell, words, message):
    shell.write("other.json", {"type": "object"})
    shell.write("other.gguf", "Scripted")
    shell.write("rows", rows("a"))
    resume(shell)
    result = shell.extract(*ROWS, "--resume", *words)
    assert (result.status, result.loaded_model) == (2, False)
    assert message in result.err
    assert resume(shell) == (0, 0, 1)


def test_a_copied_model_and_a_reformatted_schema_are_the_same(shell):
    shell.write("rows", rows("a"))
    resume(shell)
    shutil.copyfile("model.gguf", "copy.gguf")
    shell.write("schema.json", (shell.folder / "schema.json").read_text().replace(" ", "\n  "))
    assert resume(shell, "--model", "copy.gguf") == (0, 0, 1)


def test_a_damaged_journal_costs_only_its_damaged_lines(shell):
    shell.write("rows", rows("a", "b", "c", "d"))
    resume(shell)
    journal = shell.folder / ".out.journal"
    journal.write_bytes(journal.read_bytes().replace(b'"b"', b'"x"')[:-3])
    assert resume(shell) == (0, 2, 2)
    assert resume(shell) == (0, 0, 4)
    assert (shell.folder / "out").read_bytes() == clean_run(shell)

    for header, message in [('{"extract_journal":2}\n', "version 2"), ("notes\n", "no journal")]:
        journal.write_text(header)
        result = shell.extract(*ROWS, "--resume")
        assert (result.status, journal.read_text()) == (2, header)
        assert message in result.err


@pytest.mark.parametrize("words", [[], ["--resume"]])
def test_after_a_full_disk(shell, words):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    shell.write("rows", rows(*["text"] * 100))
    result = shell.extract(*ROWS, *words, preexec_fn=fill_disk)
    assert result.status == 3 and "--resume" in result.err
    status, done, resumed = resume(shell)
    assert (status, done + resumed) == (0, 100) and resumed > 20
    assert (shell.folder / "out").read_bytes() == clean_run(shell)


@pytest.mark.parametrize("words", [[], ["--output", "-"], ["--output", "/dev/null"]])
def test_resume_needs_a_file(shell, words):
    result = shell.extract("--resume", *words, stdin="text")
    assert (result.status, result.loaded_model) == (2, False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_tidily(shell, number):
    command = [shell.program, "--schema", "schema.json", "--input", "jsonl", "--output", "out"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(["env", "--default-signal", *command, "--resume"], **pipes) as process:
        process.stdin.write('{"id":0,"text":"a"}\n{"id":1,"text":""}\n')
        while "empty" not in process.stderr.readline():
            assert process.poll() is None
        if number == signal.SIGINT:
            assert "another run is writing" in shell.extract("--output", "out", "--resume").err
        process.send_signal(number)
        assert process.wait(30) == -number
        assert "--resume" in process.stderr.read()
    assert hidden(shell) == [".out.journal"] and not (shell.folder / "out").exists()
    shell.write("rows", rows("a", "b"))
    assert resume(shell) == (0, 1, 1)


def test_a_closed_pipe_ends_it_quietly(shell):
    reader, writer = os.pipe()
    os.close(reader)
    result = shell.extract(stdin="text", stdout=writer)
    os.close(writer)
    assert result.status == -signal.SIGPIPE
    assert "extract:" not in result.err


def test_a_run_that_waited_for_another_writes_to_the_file_that_is_there(shell):
    shell.write("rows", rows("a", ""))
    out, journal = shell.folder / shell.write("out", ""), shell.folder / ".out.journal"
    command = [shell.program, "--schema", "schema.json", *ROWS]
    with open(journal, "w") as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        process = subprocess.Popen(command, env=os.environ | {"STOP_AT_HELD_LOCK": "1"})
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), "it did not meet the lock"
        os.rename(shell.write("partial", OLD), out)
        journal.unlink()
    process.send_signal(signal.SIGCONT)
    assert process.wait(60) == 1
    assert out.read_bytes() == clean_run(shell)
    assert resume(shell) == (1, 1, 1)


def test_a_link_to_an_output_that_is_yet_to_be_made(shell):
    shell.write("rows", rows("a"))
    os.mkdir("results")
    os.symlink("results/today", "out")
    assert [resume(shell), resume(shell)] == [(0, 1, 0), (0, 0, 1)]


def written(shell):
    """The id of each record in `out`, with its text or its error code."""
    records = map(json.loads, (shell.folder / "out").read_text().splitlines())
    return [(r["id"], r["data"]["text"] if "data" in r else r["error"]["code"]) for r in records]


@pytest.mark.parametrize("failure", ["error: timeout", ""])
def test_without_a_journal_a_failure_keeps_the_earlier_record(shell, failure):
    shell.write("out", OLD)
    shell.write("rows", rows(failure, "b"))
    for _ in range(2):
        result = shell.extract(*ROWS, "--resume")
        assert (result.status, written(shell)) == (1, [(0, "old"), (1, "b")])
        assert "its earlier record is kept" in result.err
    shell.write("rows", rows("a", "b"))
    assert (resume(shell), written(shell)) == ((0, 1, 1), [(0, "a"), (1, "b")])


def test_the_journal_tells_a_changed_document_from_an_unreadable_one(shell):
    shell.write("rows", rows("a", "b", "c"))
    resume(shell)
    shell.write("rows", rows("error: timeout", 5, "c"))
    assert (resume(shell)[0], written(shell)) == (1, [(0, "timeout"), (1, "b"), (2, "c")])


@pytest.mark.parametrize("first", [[], ["--resume"]], ids=["no journal", "journal"])
@pytest.mark.parametrize("kind", ["text", "jsonl"])
def test_any_spelling_of_a_path_is_the_same_document(shell, first, kind):
    row = '{"text":"a"}'
    shell.write("in/a", row)
    shell.write("in/sub/gone", row)
    os.symlink("in", "link")
    line, text = (":1", "a") if kind == "jsonl" else ("", row)
    words = ["--input", kind, "--output", "out"]
    shell.extract("./in", *words, *first)
    shutil.rmtree("in/sub")
    for number, folder in enumerate(["in", f"{shell.folder}/in", "in/../in/.", "link", "./in"]):
        result = shell.extract(folder, *words, "--resume", "--stats")
        assert written(shell) == [(f"{folder}/a{line}", text), (f"./in/sub/gone{line}", text)]
        assert ("1 more resumed" in result.err) == bool(first or number)
    shell.extract("in/sub//gone", *words, "--resume")
    assert sum(value == text for _, value in written(shell)) == 2


def test_a_run_from_another_folder(shell):
    shell.write("in/a", "a")
    shell.extract("in", "--output", "out")
    shell.run("--schema", "../schema.json", "a", "--output", "../out", "--resume", cwd="in")
    assert written(shell) == [("a", "a")]


def test_rows_own_ids_are_no_paths(shell):
    for name in ["a", "./a", 7, "7"]:
        shell.write("rows", [{"id": name, "text": "x"}])
        resume(shell)
    assert [name for name, _ in written(shell)] == ["7", "a", "./a"]


@pytest.mark.parametrize("first", [[], ["--resume"]], ids=["no journal", "journal"])
def test_a_row_that_moved_to_another_line_is_not_doubled(shell, first):
    shell.write("rows", [{"text": text} for text in "abcd"])
    shell.extract(*ROWS, *first)
    shell.write("rows", [{"text": text} for text in "bc"])
    for _ in range(2):
        assert resume(shell)[0] == 0
        assert written(shell) == [("rows:1", "b"), ("rows:2", "c"), ("rows:4", "d")]
