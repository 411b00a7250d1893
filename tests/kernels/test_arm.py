"""The Arm kernels against plain C: test_kernels.c, cross-compiled and run under QEMU."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LIBC = Path("/usr/aarch64-linux-gnu")
SOURCES = [
    "tests/kernels/test_kernels.c",
    "kernels/arm/neon.c",
    "kernels/cpu/reference.c",
    "kernels/dispatch.c",
    "kernels/lattice.c",
    "kernels/tile.c",
    "base/os/linux/machine.c",
]
# Each CPU, and the kernels that it must be found to run.
CPUS = {"cortex-a53": set(), "cortex-a76": {"dotprod"}, "max": {"dotprod", "i8mm"}}


@pytest.mark.unsanitized
def test_arm_kernels_match_plain_c(tmp_path):
    if not (all(map(shutil.which, ["clang-15", "ld.lld-15", "qemu-aarch64"])) and LIBC.exists()):
        pytest.skip("Arm kernels not tested: needs clang-15, lld-15, qemu-user and Arm's libc")
    program = tmp_path / "test_kernels"
    flags = "--target=aarch64-linux-gnu -std=c11 -D_GNU_SOURCE -O1 -ffp-contract=off -Wall -Werror"
    includes = f"-I. -Itests/kernels/cross -isystem {LIBC}/include"
    libraries = f"-fuse-ld=lld-15 -nostdlib {LIBC}/lib/Scrt1.o -L{LIBC}/lib -lc -lm"
    command = ["clang-15", *f"{flags} {includes} {libraries}".split(), *SOURCES, "-o", program]
    subprocess.run(command, cwd=ROOT, check=True)
    for cpu, kernels in CPUS.items():
        run = subprocess.run(
            ["qemu-aarch64", "-L", LIBC, "-cpu", cpu, program], capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout + run.stderr
        passed = [line.split() for line in run.stdout.splitlines() if line.startswith("passed:")]
        assert {name for _, name, test in passed if test == "tile_products_match"} == kernels
