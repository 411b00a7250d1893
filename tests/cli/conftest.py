"""Runs the program with the scripted engine of scripted_extract.c, in a folder of its own."""

import json
import subprocess

import pytest


class Result:
    def __init__(self, process):
        self.status = process.returncode
        self.out = process.stdout.decode() if process.stdout else ""
        self.err = process.stderr.decode(errors="replace")
        self.loaded_model = "model: " in self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def records(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def texts(self):
        """By id, what the engine was given or else the error code."""
        return {
            record["id"]: record["data"]["text"] if "data" in record else record["error"]["code"]
            for record in self.records
        }


class Shell:
    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def write(self, name, content):
        """Bytes and text are written as they are, a list as JSONL, and a dict as JSON."""
        if isinstance(content, list):
            content = "".join(json.dumps(item) + "\n" for item in content)
        if isinstance(content, dict):
            content = json.dumps(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *words, stdin=b"", stdout=subprocess.PIPE, **options):
        process = subprocess.run(
            [self.program, *words],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            timeout=120,
            **options,
        )
        result = Result(process)
        assert "Sanitizer" not in result.err and "runtime error" not in result.err, result.err
        return result

    def extract(self, *words, **options):
        return self.run("--schema", "schema.json", *words, **options)


@pytest.fixture
def shell(program, tmp_path, monkeypatch):
    shell = Shell(program.parent / "tests/cli/scripted_extract", tmp_path)
    shell.write("schema.json", {"type": "object", "properties": {"text": {"type": "string"}}})
    monkeypatch.setenv("EXTRACT_MODEL", str(tmp_path / shell.write("model.gguf", "scripted")))
    monkeypatch.chdir(tmp_path)
    return shell


@pytest.fixture
def reader_starts(shell, program, monkeypatch):
    """Gives how often the reader program has been started."""
    log = shell.folder / shell.write("starts", "")
    script = f"#!/bin/sh\necho >>'{log}'\nexec '{program}-reader'"
    wrapper = shell.folder / shell.write("reader", script)
    wrapper.chmod(0o755)
    monkeypatch.setenv("EXTRACT_READER", str(wrapper))
    return lambda: len(log.read_text())
