"""No command destroys a file that it did not write, or good results with a failed run."""

import fcntl
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

GOLDEN = '{"id":"a","data":{"text":"one"}}\n{"id":"b","data":{"text":"two"}}\n'
MAIN = ["--schema", "schema.json"]
SCORE = ["score", "--golden", "golden", "records"]
EVAL = ["eval", *MAIN, "--golden", "golden", "in"]
WRITERS = [
    [*MAIN, "--output"],
    [*MAIN, "in", "--output"],
    [*MAIN, "in", "--resume", "--output"],
    [*SCORE, "--output"],
    [*SCORE, "--junit"],
    [*EVAL, "--output"],
    [*EVAL, "--junit"],
    [*EVAL, "--results"],
]
FORMATS = ["jsonl", "json", "csv", "html"]


@pytest.fixture(autouse=True)
def files(shell):
    shell.write("in/a.txt", "one")
    shell.write("in/b.txt", "two")
    shell.write("golden", GOLDEN)
    shell.write("records", shell.extract("in").out)


def read(name):
    return Path(name).read_bytes().decode()


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("words", WRITERS, ids=" ".join)
def test_a_foreign_file_is_refused(shell, words):
    shell.write("letter", "Dear Sir\n")
    os.symlink("letter", "link")
    for name in [
        "letter",
        "link",
        shell.write("m-00002-of-00002.gguf", b"GGUF\3\0\0\0"),
        shell.write("other-golden", GOLDEN),
        shell.write("spaced", [{"id": "in/a.txt", "data": 1}]),
        shell.write("annotated", read("records") + '{"id":"in/c","data":1,"note":"checked"}\n'),
        shell.write("rows", '{"id":1,"text":"a"}\n{"id":2,"text":"b"}\n'),
        shell.write("golden.csv", "id,text\r\na,one\r\n"),
        shell.write("page.html", "<!doctype html>\n<title>Extracted values</title>"),
        shell.write("pytest.xml", '<?xml version="1.0"?>\n<testsuites></testsuites>\n'),
    ]:
        before = snapshot()
        result = shell.run(*words, name, stdin="text")
        assert (result.status, result.loaded_model, snapshot()) == (2, False, before), name


def test_a_glob_after_output(shell):
    assert shell.extract("--output", "in/a.txt", "in/b.txt").status == 2
    assert read("in/a.txt") == "one"


def test_records_and_reports_do_not_replace_each_other(shell):
    for form in FORMATS:
        shell.extract("in", "--format", form, "--output", form)
        assert shell.run(*SCORE, "--format", "html", "--output", form).status == 2
        assert shell.extract("--output", form, stdin="text").status == 2
    shell.run(*SCORE, "--format", "html", "--output", "report")
    assert shell.extract("in", "--format", "html", "--output", "report").status == 2


@pytest.mark.parametrize(
    "words",
    WRITERS
    + [[*MAIN, "in", "--evidence", "--format", form, "--output"] for form in FORMATS]
    + [[*EVAL, "--format", form, "--output"] for form in ["json", "html"]],
    ids=" ".join,
)
@pytest.mark.unsanitized
def test_an_empty_file_and_our_own_output_are_replaced(shell, words):
    """The output lies among the documents."""
    shell.write("in/out", "")
    for text in ["one", "uno", "eins"]:
        before = read("in/out")
        shell.write("in/a.txt", text)
        shell.write("records", shell.extract("in/a.txt", "in/b.txt").out)
        result = shell.run(*words, "in/out", stdin=text)
        assert (result.status, "no golden id" in result.err) == (0, False), result.err
        assert read("in/out") != before
        Path("in/.out.journal").unlink(missing_ok=True)
    assert set(os.listdir("in")) - {".out.checksums"} == {"a.txt", "b.txt", "out"}


def test_results_that_a_kill_tore_are_replaced(shell):
    for form in ["jsonl", "json"]:
        whole = shell.extract("in", "--format", form).out
        for _ in ["without checksums", "with them"]:
            shell.write(form, whole[:-9])
            assert shell.extract("in", "--format", form, "--output", form).status == 0
            assert read(form) == whole


@pytest.mark.parametrize("form", FORMATS)
def test_a_failed_run_keeps_the_earlier_results(shell, form):
    os.mkdir("empty")
    shell.write("bad/a", "error: invalid")
    shell.write("crash/a", "text")
    shell.write("crash/b", "steps: 3\ncrash: now")
    words = ["--format", form, "--output", "out"]
    shell.extract("in", *words)
    before = read("out")
    for inputs, status in [("inn", 2), ("in typo", 2), ("empty", 2), ("bad", 1), ("crash", 3)]:
        result = shell.extract(*inputs.split(), *words)
        assert (result.status, read("out")) == (status, before), inputs
        assert "out is left as it was" in result.err
    assert not os.path.exists(".out.partial")


def test_a_failed_value_or_eval_keeps_the_earlier_results(shell):
    shell.extract("--output", "value", stdin="one")
    assert shell.extract("--output", "value", stdin="").status == 1
    assert read("value") == '{"text":"one"}\n'
    before = read("records")
    for a, b, status in [("", "", 1), ("uno", "steps: 3\ncrash: now", 3)]:
        shell.write("in/a.txt", a)
        shell.write("in/b.txt", b)
        assert (shell.run(*EVAL, "--results", "records").status, read("records")) == (
            status,
            before,
        )


def test_a_signal_keeps_the_earlier_results(shell):
    before = snapshot()
    command = [shell.program, *MAIN, "--input", "jsonl", "--output", "records"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write('{"id":0,"text":""}\n{"id":1,"text":""}\n')
        while "1: empty" not in process.stderr.readline():
            assert process.poll() is None
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert snapshot() == before


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("first", [[], ["--resume"]])
def test_resume_keeps_the_records_of_documents_that_are_gone(shell, form, first):
    words = ["--format", form, "--output", "out"]
    shell.write("in/a.txt", "outdated")
    shell.extract("in", *words, *first)
    shell.write("in/a.txt", "first")
    shell.extract("in", *words, *first)
    os.remove("in/a.txt")
    shell.write("in/c.txt", "three")
    for _ in range(2):
        assert shell.extract("in", *words, "--resume").status == 0
        shutil.rmtree("in")
        os.mkdir("in")
        if form == "html":
            assert "Documents: 3. Failed: 0" in read("out")
        else:
            assert [read("out").count(text) for text in ["first", "two", "three"]] == [1, 1, 1]
        assert "outdated" not in read("out")


@pytest.mark.parametrize("form", FORMATS)
def test_only_a_finished_run_without_resume_drops_earlier_records(shell, form):
    words = ["in", "--format", form, "--output", "out"]
    shell.extract(*words, "--resume")
    os.remove("in/a.txt")
    shell.write("in/c.txt", "steps: 3\ncrash: now")
    assert shell.extract(*words).status == 3
    shell.write("in/c.txt", "three")
    assert shell.extract(*words, "--resume").status == 0
    assert "in/a.txt" in read("out")
    shell.extract(*words)
    os.remove("in/b.txt")
    assert shell.extract(*words, "--resume").status == 0
    assert ("in/a.txt" in read("out"), "in/b.txt" in read("out")) == (False, True)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("words", [["--resume"], ["--evidence"]])
def test_failures_alone_are_no_results_to_keep(shell, form, words):
    for code in ["invalid", "incomplete"]:
        name = shell.write("in/a,,,\n.txt", f"error: {code}")
        assert shell.extract(name, "--format", form, "--output", "out", *words).status == 1
        assert code in read("out")


def test_resume_keeps_the_record_of_a_named_file_in_its_place(shell):
    os.remove("in/a.txt")
    before = read("records")
    result = shell.extract("in/a.txt", "in/b.txt", "--output", "records", "--resume")
    assert (result.status, read("records")) == (0, before)


def test_resume_refuses_results_that_it_cannot_read_back(shell):
    before = read(shell.write("out", shell.extract("in", "--format", "csv").out))
    result = shell.extract("in/b.txt", "--format", "csv", "--output", "out", "--resume")
    assert (result.status, read("out")) == (2, before)


def test_a_report_minds_the_lock_of_a_running_job(shell):
    with open(".out.journal", "w") as job:
        fcntl.flock(job, fcntl.LOCK_EX)
        result = shell.run(*SCORE, "--output", shell.write("out", ""))
    assert (result.status, read("out")) == (3, "")
    assert "another run is writing" in result.err


def test_foreign_files_with_the_names_of_side_files_stay(shell):
    names = [shell.write(f".records.{ending}", "notes\n") for ending in ["partial", "checksums"]]
    shell.write("in/a.txt", "uno")
    for _ in range(2):
        assert shell.extract("in", "--output", "records", "--resume").status == 0
    assert read("records") == shell.extract("in").out
    names.append(shell.write(".records.journal", "notes\n"))
    assert shell.extract("in", "--output", "records").status == 2
    assert [read(name) for name in names] == ["notes\n"] * 3


def test_links_and_long_names(shell):
    os.symlink("records", "link")
    os.symlink("new", "dangling")
    long = shell.write("x" * 255, read("records") * 2)
    shell.write("in/a.txt", "uno")
    assert shell.extract("in", "--output", "dangling", "--model", "absent.gguf").status == 3
    assert not os.path.exists("new")
    for name, target in [("link", "records"), ("dangling", "new"), (long, long)]:
        assert shell.extract("in", "--output", name).status == 0
        assert read(target) == shell.extract("in").out
    assert os.path.islink("link")


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_descriptor_is_written_as_the_shell_opened_it(shell, name):
    assert shell.extract("in", "--output", name).out == read("records")
    with open(shell.write("log", "earlier\n"), "a") as log:
        assert shell.extract("in", "--output", name, stdout=log).status == 0
    assert read("log") == "earlier\n" + read("records")


def edit(shell, name):
    """Corrects a value as most editors do: in a new file that takes the old one's name."""
    os.rename(shell.write("draft", read(name).replace("one", "ONE")), name)


def backups(name):
    return [read(path) for path in Path().glob(f".{name}.*.backup")]


@pytest.mark.parametrize(
    "words",
    [*WRITERS[:3], WRITERS[-1]]
    + [[*MAIN, "in", "--format", form, "--output"] for form in ["json", "csv"]],
    ids=" ".join,
)
def test_results_corrected_by_hand_are_refused(shell, words):
    for name, runs in [("written once", 1), ("replaced", 2)]:
        for _ in range(runs):
            assert shell.run(*words, name, stdin="one").status == 0
        edit(shell, name)
        before = snapshot()
        result = shell.run(*words, name, stdin="one")
        assert (result.status, result.loaded_model, snapshot()) == (2, False, before)
        assert "was edited" in result.err
        os.remove(name)
        assert shell.run(*words, name, stdin="one").status == 0


@pytest.mark.parametrize("name", ["golden.jsonl", "set/golden/rows.jsonl"])
def test_a_golden_file_copied_from_results_is_refused(shell, name):
    words = ["--input", "csv", shell.write("rows.csv", "id,text\na,one\n"), "--output"]
    shell.extract(*words, "out")
    shell.write(name, read("out").replace("one", "ONE"))
    assert (shell.extract(*words, name).status, "ONE" in read(name)) == (2, True)
    os.remove(name)
    assert [shell.extract(*words, name).status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("words", [[], ["--resume"]])
def test_results_without_checksums_are_replaced_and_backed_up(shell, words):
    """A file of an earlier version cannot be told from a corrected copy of one."""
    edit(shell, "records")
    edited = read("records")
    for _ in ["at first", "after a checkout"]:
        result = shell.extract("in", "--output", "records", *words)
        assert (result.status, read("records")) == (0, shell.extract("in").out)
        assert backups("records") == [edited] and ".backup" in result.err
        assert ".backup" not in shell.extract("in", "--output", "records", *words).err
        shell.write("records", edited)


def test_an_edit_during_the_run_is_backed_up(shell):
    words = ["--input", "jsonl", "--output", "out"]
    shell.extract(*words, stdin='{"id":0,"text":"one"}')
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([shell.program, *MAIN, *words], **pipes) as process:
        assert "model: " in process.stderr.readline()
        edit(shell, "out")
        edited = read("out")
        process.communicate('{"id":0,"text":"one"}', timeout=30)
    assert (process.returncode, backups("out")) == (0, [edited])


@pytest.mark.parametrize("form", FORMATS)
def test_an_older_version_in_a_copied_folder_is_replaced(shell, form, monkeypatch):
    words = ["in", "--format", form, "--output", "out"]
    shell.extract(*words)
    older = read("out")
    shell.write("in/a.txt", "uno")
    shell.extract(*words)
    newer = read("out")
    for path, content in snapshot().items():
        shell.write(f"copy/{path}", older if path.name == "out" else content)
    monkeypatch.chdir("copy")
    assert (shell.extract(*words).status, read("out"), backups("out")) == (0, newer, [])


def test_lines_may_be_deleted_from_results(shell):
    shell.extract("in", "--output", "out")
    shell.write("out", read("out").split("\n", 1)[1])
    assert shell.extract("in", "--output", "out", "--resume").status == 0
    assert (read("out"), backups("out")) == (read("records"), [])


def test_checksums_that_a_power_cut_shortened_refuse_nothing(shell):
    shell.extract("in", "--output", "out")
    shell.write(".out.checksums", read(".out.checksums")[:-12])
    assert shell.extract("in", "--output", "out", "--resume").status == 0
    edit(shell, "out")
    assert shell.extract("in", "--output", "out").status == 2


def test_checksums_do_not_grow_without_end(shell):
    hashes = "".join(f"{number:016x}\n" for number in range(1, 66_000))
    shell.write(".out.checksums", f"extract checksums 1\n{hashes}end\n")
    shell.extract("in", "--output", "out")
    assert read(".out.checksums").count("\n") == 4


def test_a_value_replaces_only_a_value_of_the_schema_or_one_of_ours(shell):
    for text in ['{"text":5}', "[1]", '{"name":"package"}', '{"id":"a","data":{"text":"one"}}']:
        shell.write("other", text + "\n")
        assert shell.extract("--output", "other", stdin="one").status == 2, text
    shell.extract("in/a.txt", "--output", "one record")
    assert shell.extract("--output", "one record", stdin="one").status == 2
    shell.write("value", '{"text":"old"}\n')
    assert shell.extract("--output", "value", stdin="one").status == 0
    assert shell.run("--fields", "other", "--output", "value", stdin="two").status == 0
