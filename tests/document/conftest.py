"""The one way in which the tests of document/ read a file."""

import json
import subprocess
from pathlib import Path

import pytest


class Reader:
    """Each method takes a path or a file's bytes, then options such as "--no-ocr"."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder

    def _run(self, file, options):
        if isinstance(file, bytes):
            (self.folder / "file").write_bytes(file)
            file = self.folder / "file"
        run = subprocess.run(
            [self.program, *options, Path(file).name],
            cwd=Path(file).parent,
            capture_output=True,
            timeout=120,
        )
        assert (run.returncode, run.stderr.decode(errors="replace")) == (0, "")
        return run.stdout

    def __call__(self, file, *options):
        """The file's documents. Bytes are read under the name "file"."""
        return [json.loads(line) for line in self._run(file, options).splitlines()]

    def one(self, file, *options):
        (document,) = self(file, *options)
        return document

    def text(self, file, *options):
        """The text of the only document, which must have no error."""
        document = self.one(file, *options)
        assert document["error"] is None
        return document["text"]

    def render(self, file, page, *options):
        """The JPEG of a page, counted from 1."""
        return self._run(file, ["--render", str(page), *options])


@pytest.fixture
def read(program, tmp_path):
    return Reader(program.with_name("extract-reader"), tmp_path)
