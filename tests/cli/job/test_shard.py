"""--shard, --timeout and the progress line."""

import os
import pty
import re
import subprocess

import pytest


@pytest.mark.parametrize("source", ["in", "--input csv rows rows"])
def test_the_shards_of_gnu_parallel_equal_one_run(shell, source):
    for number in range(11):
        shell.write(f"in/{number}", "" if number == 4 else f"text {number}")
    shell.write("rows", "text\n" + "".join(f"row {number}\n" for number in range(7)))
    script = f"""
        seq -w 3 | parallel --will-cite {shell.program} --schema schema.json {source} \
            --shard {{}}/3 --output part-{{}} --resume
        paste -d '\\n' part-* | grep ."""
    env = os.environ | {"HOME": str(shell.folder)}
    merged = subprocess.run(["sh", "-c", script], capture_output=True, text=True, env=env)
    assert merged.stdout == shell.extract(*source.split()).out != "", merged.stderr


def test_a_shard_may_be_empty(shell):
    assert shell.extract("--shard", "1/2", stdin="a").texts == {"-": "a"}
    result = shell.extract("--shard", "2/2", stdin="a")
    assert (result.status, result.out) == (0, "")


def test_timeout_stops_a_converter(shell):
    tool = shell.folder / shell.write("reader", "#!/bin/sh\nexec sleep 100")
    tool.chmod(0o755)
    env = os.environ | {"EXTRACT_READER": str(tool)}
    names = [shell.write("a.pdf", "%PDF-1"), shell.write("b", "text")]
    result = shell.extract("--timeout", "0.5", *names, env=env)
    assert (result.status, result.texts) == (1, {"a.pdf": "timeout", "b": "text"})


def test_progress_has_total_rate_and_time_left(shell):
    names = [shell.write(str(number), f"steps: {number + 1}") for number in range(4)]
    screen, terminal = pty.openpty()
    command = [shell.program, "--schema", "schema.json", "--shard", "1/2", *names]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    while b"left" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    assert re.search(rb"1 of 2 documents done, 0 failed, [\d.]+/(s|min), \d+ s left", shown)


def test_progress_does_not_read_a_pipe_in_the_list(shell):
    shell.write("rows", [{"text": "steps: 3"}] * 8)
    command = [shell.program, "--schema", "schema.json", "--input", "jsonl", "--files-from"]
    screen, terminal = pty.openpty()
    process = subprocess.run(
        [*command, shell.write("list", "rows\n-\n")],
        input=b'{"id":"piped","text":"a"}',
        stdout=subprocess.PIPE,
        stderr=terminal,
    )
    os.close(terminal)
    os.close(screen)
    assert process.stdout.count(b"\n") == 9 and b'"piped"' in process.stdout


def test_a_shards_output_cannot_lie_among_the_inputs(shell):
    shell.write("in/a", "text")
    for words in [[], ["--resume"]]:
        result = shell.extract("in", "--shard", "1/2", "--output", "in/part", *words)
        assert (result.status, os.listdir("in")) == (2, ["a"])
    with open("in/part", "w") as part:
        result = shell.extract("in", "--shard", "1/2", stdout=part)
    assert result.status == 2 and "another folder" in result.err
