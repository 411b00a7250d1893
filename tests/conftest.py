"""Fixtures for every Python test: the built program, a real model, and a private environment."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def pytest_collection_modifyitems(items):
    program = ROOT / os.environ.get("EXTRACT_BUILD", "build") / "extract"
    if not program.exists() or b"__asan_init" not in program.read_bytes():
        return
    skip = pytest.mark.skip(reason="slow under the sanitizers, where other tests run the same code")
    for item in items:
        if item.get_closest_marker("unsanitized"):
            item.add_marker(skip)


@pytest.fixture(scope="session", autouse=True)
def private_settings(tmp_path_factory):
    """No test sees or changes the user's default model or packed weights.

    The workers of a parallel run share one cache, so that the real model is packed once.
    """
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    cache.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("EXTRACT_CACHE", str(cache))
        patch.setenv("EXTRACT_DEVICE", "cpu")
        for name in ["EXTRACT_MODEL", "EXTRACT_SERVER", "EXTRACT_API_KEY"]:
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def usual_drafts(monkeypatch):
    """With any but the plain kernels, how much is drafted depends on the CPU."""
    monkeypatch.setenv("EXTRACT_KERNELS", "reference")


@pytest.fixture(scope="session")
def shared_cache():
    """For tests of the real model that otherwise use a cache of their own."""
    return os.environ["EXTRACT_CACHE"]


@pytest.fixture(scope="session")
def program():
    return ROOT / os.environ.get("EXTRACT_BUILD", "build") / "extract"


@pytest.fixture(scope="session")
def smollm(program, tmp_path_factory):
    """The folder of SmolLM2-135M-Instruct (270 MB), kept in the Hugging Face cache."""
    pull = subprocess.run(
        [program, "pull", "HuggingFaceTB/SmolLM2-135M-Instruct"],
        env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path_factory.mktemp("config"))},
        capture_output=True,
        text=True,
    )
    # Any other answer of the hub could be to a wrong request of ours.
    out_of_reach = r"cannot reach the hub|the hub answered HTTP (429|5\d\d)|HF_HUB_OFFLINE"
    if pull.returncode == 3 and re.search(out_of_reach, pull.stderr):
        pytest.skip(pull.stderr.strip())
    assert pull.returncode == 0, pull.stderr
    return Path(pull.stdout.strip())
