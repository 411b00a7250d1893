"""Our host code on the real loader and Intel's real driver, above a stand-in for the card.

No kernel runs there, so every result is wrong. These tests show that the driver takes every call.
"""

import fcntl
import shutil
import subprocess
from pathlib import Path

import pytest
from check_isa import ALLOWED_SPILLS
from gpu_machine import NO_TOOLS, TOOLS, Machine

WRAPPER = Path(__file__).parent / "on-real-driver"
GIB = 1 << 30
TOKENS = 8
A770, B580 = ("bookworm", "a770"), ("forky", "b580")
COMPILING = pytest.mark.parametrize(
    "machine",
    [pytest.param(A770, marks=pytest.mark.unsanitized), B580],
    ids="-".join,
    indirect=True,
)


@pytest.fixture
def machine(request, bare_machine):
    machine = bare_machine
    machine.wrapper = [WRAPPER, *request.param]
    run = subprocess.run([*machine.wrapper, shutil.which("true")], capture_output=True, text=True)
    if run.returncode == NO_TOOLS:
        pytest.skip(run.stderr.strip())
    assert run.returncode == 0, run.stderr
    machine.add_render_node()
    return machine


def load_kernels(machine: Machine) -> dict[str, list[int]]:
    """Compiles them once for all tests and builds. Returns what spills.c prints of each."""
    kept = TOOLS / machine.wrapper[1] / "kernels"
    kept.mkdir(exist_ok=True)
    with kept.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run = machine.run(kept, program=machine.program.parent / "tests/gpu/spills")
        shutil.copytree(kept, machine.kernels)
    return {name: [*map(int, rest)] for name, *rest in map(str.split, run.stdout.splitlines())}


def launches(run):
    return [int(event.split()[1]) for event in run.events]


@pytest.mark.parametrize(
    ("machine", "chip", "width", "cores", "free"),
    [
        (A770, "56a0", 8, 32, 14),  # i915 hides what is in use
        (("forky", "a770"), "56a0", 8, 32, 14),
        (B580, "e20b", 16, 20, 8),  # 3 GiB of 12 are in use
    ],
    indirect=["machine"],
)
def test_the_card_is_described(machine, chip, width, cores, free):
    found = machine.devices()
    assert [name for name in found if name.startswith("ze")] == ["ze:0"]
    gpu = found["ze:0"]
    assert gpu["description"].endswith(f"[{chip}]")
    assert (gpu["problem"], gpu["matrix_units"], gpu["integrated"]) == (None, True, False)
    assert (gpu["sub_group_width"], gpu["cores"], gpu["free_bytes"] // GIB) == (width, cores, free)


@pytest.mark.parametrize("machine", [("bookworm", "b580")], indirect=True)
def test_a_card_that_is_newer_than_the_driver(machine):
    message = machine.extract().stderr
    assert "running on the CPU: there is an Intel GPU, but no Level Zero driver" in message
    assert "on Debian 12, intel-opencl-icd" in message


@COMPILING
@pytest.mark.unsanitized
def test_every_kernel_keeps_its_values_in_registers(machine):
    kernels = load_kernels(machine)
    width = machine.devices()["ze:0"]["sub_group_width"]
    assert "several_dot" in kernels
    for name, allowed in ALLOWED_SPILLS.items():
        kernels[name][1] = max(kernels[name][1] - allowed, 0)
    assert kernels == {name: [width, 0, 0] for name in kernels}


@COMPILING
@pytest.mark.unsanitized
def test_the_self_test_then_a_models_steps_then_a_reset(machine):
    """One test, since the steps need the self-test's status and that takes seconds."""
    load_kernels(machine)
    run = machine.extract()
    assert "running on the CPU: ze:0 failed its self-test at 'product" in run.stderr
    assert "data" in run.records[0]
    assert sum(launches(run)) > 500

    machine.pass_self_tests()
    bench = "bench", "--model", machine.model, "--device", "ze", "--prompt", 40, "--gen", TOKENS
    batches = launches(machine.run(*bench))
    steps = [count for count in batches if count > 10]
    assert max(map(steps.count, steps)) >= TOKENS  # from the third on, they are replayed

    machine.patch.setenv("DRM_TEST_RESET", str(len(batches) // 2))
    machine.skip_sleep()
    assert "the GPU was lost" in machine.run(*bench, status=3).stderr
