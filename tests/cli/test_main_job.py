"""Values, records, order, streaming, exit statuses and the output file."""

import json
import os
import pty
import select
import subprocess

import pytest


def test_stdin_gives_the_bare_value_with_its_digits(shell):
    answer = '{"total":-1250.50,"big":123456789012345678901234567890}'
    result = shell.extract(stdin=f"answer: {answer}")
    assert (result.status, result.out) == (0, answer + "\n")


@pytest.mark.parametrize(("text", "code"), [("error: incomplete", "incomplete"), (" \n", "empty")])
def test_failed_stdin_leaves_stdout_empty(shell, text, code):
    result = shell.extract(stdin=text)
    assert (result.status, result.out) == (1, "")
    assert code in result.err


def test_records_on_request_and_for_one_file(shell):
    assert shell.extract("--records", stdin="a").records == [{"id": "-", "data": {"text": "a"}}]
    assert shell.extract(shell.write("a.txt", "a")).out == '{"id":"a.txt","data":{"text":"a"}}\n'


def test_bad_documents_keep_their_place_and_stop_nothing(shell):
    shell.write("slow", "steps: 9")
    shell.write("cut", "error: too_long")
    names = ["slow", "absent", "cut", *(shell.write(str(n), "text") for n in range(9))]
    result = shell.extract(*names)
    assert result.status == 1
    assert list(result.texts) == names
    assert list(result.texts.values()) == ["steps: 9", "unreadable", "too_long"] + ["text"] * 9


def test_folders_are_sorted_recursive_and_without_hidden_files(shell):
    for name in ["b", "a/z", "a/y", "C", ".hidden", ".git/config"]:
        shell.write(f"in/{name}", "text")
    os.symlink("..", "in/a/loop")
    expected = ["in/C", "in/a/y", "in/a/z", "in/b"]
    assert list(shell.extract("in").texts) == list(shell.extract("in/").texts) == expected


def test_broken_link_and_pipe_in_a_folder_are_reported(shell):
    shell.write("in/c", "text")
    os.symlink("gone", "in/a")
    os.mkfifo("in/b")
    assert list(shell.extract("in").texts.values()) == ["unreadable", "unreadable", "text"]


def test_empty_folder(shell):
    os.mkdir("in")
    result = shell.extract("in")
    assert (result.status, result.out) == (0, "")
    assert shell.extract("--format", "json", "in").json == []


def test_json_format_is_one_array(shell):
    names = [shell.write("a", "1"), shell.write("b", "2")]
    assert shell.extract("--format", "json", *names).json == shell.extract(*names).records


def test_names_that_are_not_utf8_give_valid_and_distinct_ids(shell):
    for name in [b"in/\xe8", b"in/\xe9", b'in/q"\n']:
        shell.write(os.fsdecode(name), "text")
    assert list(shell.extract("in").texts) == ['in/q"\n', "in/\\xE8", "in/\\xE9"]


def test_lost_device_keeps_the_finished_records(shell):
    texts = {"a": "text", "b": "steps: 3\ncrash: now", "c": "behind it"}
    result = shell.extract(*(shell.write(name, text) for name, text in texts.items()))
    assert (result.status, result.texts) == (3, texts | {"b": "device"})


def test_each_answer_comes_before_the_next_row_is_sent(shell):
    command = [shell.program, "--schema", "schema.json", "--input", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number in range(3):
            process.stdin.write(b'{"id":%d,"text":"steps: 3"}\n' % number)
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["id"] == number
    assert process.returncode == 0


def test_memory_does_not_grow_with_the_number_of_documents(shell):
    def peak_kib(count):
        rows = shell.write("rows", (json.dumps({"text": "x" * 2000}) + "\n") * count)
        command = [shell.program, "--schema", "schema.json", "--input", "jsonl", rows, "-"]
        sanitizer = {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | sanitizer
        ) as process:
            for _ in range(count):
                assert process.stdout.readline()
            with open(f"/proc/{process.pid}/status") as status:
                return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))

    assert peak_kib(8000) - peak_kib(500) < 4000


def test_full_disk(shell):
    assert shell.extract("--output", "/dev/full", stdin="text").status == 3
    with open("/dev/full", "w") as full:
        result = shell.extract(stdin="text", stdout=full)
        assert shell.run("--help", stdout=full).status == 3
    assert result.status == 3
    assert "No space left" in result.err


def test_output_file_replaces_the_old_one(shell):
    result = shell.extract("--output", shell.write("out", '{"text":"longer"}\n'), stdin="a")
    assert (result.status, result.out) == (0, "")
    assert (shell.folder / "out").read_text() == '{"text":"a"}\n'


def test_output_is_checked_first_and_survives_a_failed_start(shell):
    result = shell.extract("--output", "absent/out", stdin="a")
    assert (result.status, result.loaded_model) == (3, False)
    for name in [shell.write("out", '{"text":"old"}\n'), "new"]:
        assert shell.extract("--output", name, "--model", "absent.gguf", stdin="a").status == 3
    assert (shell.folder / "out").read_text() == '{"text":"old"}\n'
    assert not (shell.folder / "new").exists()


def test_output_never_overwrites_an_input_or_becomes_one(shell):
    for name in [shell.write("in/a", "text"), "schema.json"]:
        assert shell.extract("--output", name, "in/a").status == 2
    assert shell.extract("--output", "in/z", "in").status == 0
    assert (shell.folder / "in/z").read_text() == '{"id":"in/a","data":{"text":"text"}}\n'


def test_stats_go_to_stderr(shell):
    result = shell.extract("--stats", stdin="a")
    assert result.json == {"text": "a"}
    assert all(f"\n{phase} " in result.err for phase in ["load", "prefill", "decode"])


def test_progress_shows_on_a_terminal_only(shell):
    names = [shell.write("a", "text"), shell.write("b", "text")]
    assert "\r" not in shell.extract(*names).err
    screen, terminal = pty.openpty()
    command = [shell.program, "--schema", "schema.json", *names]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    while b"documents done" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)


def test_output_never_overwrites_an_input_that_is_reached_indirectly(shell):
    shell.write("list", shell.write("in/a", "text"))
    shell.write("examples", [{"file": shell.write("sample", "text"), "data": {}}])
    shell.write("in/rows", '{"id":1,"text":"a"}')
    os.symlink("../" + shell.write("linked", "text"), "in/link")
    for name, words in [
        ("in/a", ["in"]),
        ("in/rows", ["in", "--input", "jsonl", "--resume"]),
        ("linked", ["in"]),
        ("in/a", ["--files-from", "list"]),
        ("in/a", ["--files-from", "-"]),
        ("model.gguf", ["in"]),
        (shell.write("checkpoint/config.json", "{}"), ["in", "--model", "checkpoint"]),
        ("sample", ["in", "--examples", "examples"]),
    ]:
        before = (shell.folder / name).read_text()
        result = shell.extract("--output", name, *words, stdin="in/a")
        assert (result.status, (shell.folder / name).read_text()) == (2, before), words
        assert "would overwrite" in result.err


@pytest.mark.parametrize("form", ["jsonl", "json", "csv", "html"])
def test_earlier_results_in_the_input_folder_are_replaced(shell, form):
    for text in ["error: invalid", "one", "two"]:
        shell.write("in/a", text)
        shell.extract("in", "--format", form, "--output", "in/out")
        assert (shell.folder / "in/out").read_bytes().decode() == shell.extract(
            "in/a", "--format", form
        ).out
