"""The wheel, installed outside the checkout, and the manual's Python lines."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def python(*words, **options):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def python_lines(page):
    return re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


@pytest.mark.unsanitized
def test_the_manuals_lines_run_from_the_wheel(program, smollm, tmp_path, monkeypatch):
    monkeypatch.setenv("B", os.path.relpath(program.parent, ROOT))
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    [wheel] = tmp_path.glob("extract_json-*-py3-none-linux_*.whl")
    monkeypatch.chdir(tmp_path)
    python("-m", "pip", "install", "--no-index", "--no-deps", "--target", "site", wheel)
    assert Path("site/extract/py.typed").exists()
    assert "AGPL" in next(Path("site").glob("*.dist-info/*/credits.md")).read_text()

    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("EXTRACT_MODEL", str(smollm))
    assert python("site/bin/extract", "read", input="<html>a &amp; b") == "a & b\n"
    Path("datasets").symlink_to(ROOT / "datasets")
    Path("inbox").mkdir()
    Path("inbox/acme.txt").write_text("Acme Ltd\nDate: 31 January 2025\nTotal 120.00\n")
    lines = python_lines("README.md") + python_lines("docs/python.md")
    printed = python("-c", lines + "print(table.to_csv(index=False), end='')").splitlines()
    assert re.fullmatch(r"vendor='.+' total=[\d.]+", printed[0])
    assert printed[1:] == [
        "120.0 3 []",
        "id,vendor,date,total,error,error_message,warnings",
        "inbox/acme.txt,Acme Ltd,2025-01-31,120.0,,,[]",
    ]
