"""`extract check --model` tells a model that reads from one that does not."""

import re
import subprocess

import pytest
from fixture_models import FIXTURES


def check(program, model, *options):
    command = [program, "check", "--model", model, "--no-cache", "--device", "cpu"]
    return subprocess.run([*command, *options], capture_output=True, text=True, errors="replace")


def test_random_weights_are_not_sane(program):
    run = check(program, FIXTURES / "qwen3/model.gguf")
    assert run.returncode == 1 and "send this report" in run.stderr
    assert re.search(r"fingerprint \w{16}\nfamily   qwen3, .*\ndevice   cpu, kernels", run.stdout)
    assert run.stdout.endswith("NOT SANE: 0 of 16 values are right\n")
    assert re.search("image    left out: .* no mmproj file", run.stdout)


def test_a_tower_is_shown_a_page(program):
    run = check(program, FIXTURES / "vision/smolvlm/model.gguf", "--ctx-size", "1024")
    assert re.search(r"\nimage    0 of 4 right, [1-9]", run.stdout), run.stdout
    assert run.returncode == 1 and run.stdout.endswith("0 of 16 values are right\n")


def test_a_refusal_comes_with_the_heading(program, tmp_path):
    (tmp_path / "m.gguf").write_bytes(b"GGUF")
    run = check(program, tmp_path / "m.gguf")
    assert run.returncode == 3 and "model    m.gguf" in run.stdout and "m.gguf" in run.stderr


@pytest.mark.unsanitized
def test_a_real_model_is_sane(program, smollm):
    run = check(program, smollm, "--ctx-size", "512")
    assert run.returncode == 0 and "left out" in run.stdout, run.stdout
