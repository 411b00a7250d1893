"""Runs programs through the real Level Zero loader, its validation layer and the test driver."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from gpu_machine import NO_TOOLS, Machine

WRAPPER = Path(__file__).parent / "on-test-driver"
SCHEMA = {"enum": ["an invoice", "an order", "receipt"]}


@pytest.fixture(scope="session")
def driver_variables():
    """What the wrapper adds to the environment."""
    run = subprocess.run([WRAPPER, "env", "-0"], capture_output=True, text=True)
    if run.returncode == NO_TOOLS:
        pytest.skip(run.stderr.strip())
    assert run.returncode == 0, run.stderr
    found = dict(entry.split("=", 1) for entry in run.stdout.split("\0")[:-1])
    return {name: value for name, value in found.items() if os.environ.get(name) != value}


@pytest.fixture
def bare_machine(program, tmp_path, monkeypatch):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EXTRACT_DEVICE")
    for name in [name for name in os.environ if name.startswith("ZE_TEST_")]:
        monkeypatch.delenv(name)
    own = {"EXTRACT_CACHE": tmp_path / "cache", "EXTRACT_SYSTEM_ROOT": tmp_path}
    for name, value in (own | {"CUDA_VISIBLE_DEVICES": ""}).items():
        monkeypatch.setenv(name, str(value))
    return Machine(program, tmp_path, monkeypatch)


@pytest.fixture
def machine(driver_variables, bare_machine):
    """With the test driver."""
    for name, value in driver_variables.items():
        bare_machine.patch.setenv(name, value)
    return bare_machine
