"""A profile from `learn` with a tiny real model: here, on a server, and in a journal."""

import json
import subprocess
from pathlib import Path

import pytest
from served import FIXTURES, MODEL, SCHEMA, Server

ROWS = [{"id": n, "text": f"Note: n{n}\nan invoice of {n} parts"} for n in range(10)]
INPUT = ["--input", "jsonl", "rows", "--threads", "1"]


@pytest.fixture(scope="module")
def learned(program, tmp_path_factory):
    """The profile's text, and the report."""
    folder = tmp_path_factory.mktemp("learned")
    golden = [{"id": n, "data": {"kind": "invoice", "note": f"n{n}"}} for n in range(10)]
    for name, lines in ("rows", ROWS), ("golden", golden), ("schema", [SCHEMA]):
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    words = ["--schema", "schema", "--golden", "golden", "--model", MODEL, "--json", *INPUT]
    reports = [
        subprocess.run([program, *command, *words], cwd=folder, capture_output=True, check=True)
        for command in (["learn", "--output", "profile"], ["eval"])
    ]
    return (folder / "profile").read_text(), *(json.loads(run.stdout) for run in reports)


@pytest.fixture
def real(shell, program, learned, monkeypatch):
    shell.program = program
    shell.write("schema.json", SCHEMA)
    shell.write("rows", ROWS[:2])
    profile = json.loads(learned[0])
    profile["calibration"] |= {"bias": -50}
    shell.write("profile", profile)
    monkeypatch.setenv("EXTRACT_MODEL", str(MODEL))
    return shell


def test_the_mistakes_without_a_profile_are_those_of_eval(learned):
    _, report, evaluation = learned
    assert report["mistakes"]["none"] == len(evaluation["mistakes"]) > 0


def test_low_confidence_follows_the_calibration(real):
    words = [*INPUT, "--min-confidence", "1e-12"]
    assert "low_confidence" not in real.extract(*words).out
    result = real.extract(*words, "--profile", "profile")
    assert (result.out.count("low_confidence"), result.err) == (4, "")
    other = real.extract(*words, "--profile", "profile", "--model", FIXTURES / "llama/model.gguf")
    assert "calibrated with another model, model.gguf" in other.err


def test_a_profile_that_cannot_be_used_is_refused(real):
    for words, message in [
        (["--schema", "schema.json", "--profile", "rows"], "profile rows: "),
        (["--schema", "schema.json", "--profile", "profile", "--plain"], "not both"),
        (["check", "--fields", "total", "--profile", "profile"], "this schema has none"),
        (["serve", "--profile", "absent"], "profile absent: "),
        (["--fields", "kind", "--profile", "profile", "--output", "profile"], "would overwrite"),
    ]:
        result = real.run(*words)
        assert result.status == 2 and message in result.err


def test_a_server_takes_a_profile_from_its_caller_or_its_own(real, program, server):
    words = [*INPUT, "--evidence"]
    here = real.extract(*words, "--profile", "profile")
    assert real.extract(*words, "--server", server.url).out != here.out
    assert vars(real.extract(*words, "--profile", "profile", "--server", server.url)) == vars(here)
    request = {"schema": SCHEMA, "text": "x"}
    for wrong in {"profile": "profile"}, {"profile": {}}, {"profile": {}, "plain": True}:
        assert server.ask("/v1/extract", request | wrong).status == 400

    resume = [*words, "--output", "out", "--resume"]
    with Server(program, "--threads", "1", "--profile", "profile") as own:
        assert real.extract(*resume, "--server", own.url).status == 0
        other = {"schema": {"properties": {"a": {"type": "boolean"}}, "required": ["a"]}}
        other = request | other | {"evidence": True, "max_tokens": 30}
        assert own.ask("/v1/extract", other).text == server.ask("/v1/extract", other).text
    assert Path("out").read_text() == here.out
    assert "profile" in real.extract(*resume).err
    assert "2 more resumed" in real.extract(*resume, "--profile", "profile", "--stats").err
