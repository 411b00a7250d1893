"""The one way in which the tests of document/ read a file."""

import json
import subprocess
from pathlib import Path

import pytest


class Reader:
    """Each method takes a path or a file's bytes, then options such as "--no-ocr"."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def _run(self, file, command):
        if isinstance(file, bytes):
            (self.folder / "file").write_bytes(file)
            file = self.folder / "file"
        return subprocess.run(
            command(Path(file).name),
            cwd=Path(file).parent,
            capture_output=True,
            timeout=120,
        )

    def __call__(self, file, *options):
        """The file's documents. Bytes are read under the name "file"."""
        run = self._run(file, lambda name: [self.program, "read", "--format=json", *options, name])
        documents = [json.loads(line) for line in run.stdout.splitlines()]
        errors = [document["error"] for document in documents if document["error"]]
        messages = run.stderr.decode(errors="replace")
        # A sanitised reader keeps its stderr, on which libjpeg has its own say.
        own = [line for line in messages.splitlines() if line != "Premature end of JPEG file"]
        assert (run.returncode, len(own)) == (bool(errors), len(errors)), messages
        assert not any("reader crashed" in error["message"] for error in errors), messages
        assert not any("answer is malformed" in error["message"] for error in errors), messages
        return documents

    def one(self, file, *options):
        (document,) = self(file, *options)
        return document

    def text(self, file, *options):
        """The text of the only document, which must have no error."""
        document = self.one(file, *options)
        assert document["error"] is None
        return document["text"]

    def render(self, file, page, member=""):
        """The JPEG of a page, counted from 1, through the library."""
        program = self.program.parent / "tests/document/render_page"
        run = self._run(file, lambda name: [program, name, member, str(page)])
        assert (run.returncode, run.stderr.decode(errors="replace")) == (0, "")
        return run.stdout


@pytest.fixture
def read(program, tmp_path):
    return Reader(program, tmp_path)
