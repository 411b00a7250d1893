"""Builds the kernels with Intel's offline compiler, and checks the machine code of each.

A build that succeeds proves little: at the wrong sub-group width it silently loses its `dpas`.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The sub-group width of each chip, and whether it has XMX. The others never run *_matrix kernels.
CHIPS = {"dg2": (8, True), "mtl": (8, False), "lnl": (16, True), "bmg": (16, True)}
MOST_LOCAL_BYTES = 64 << 10
# The bytes that a kernel may spill. This one's state alone takes half of its 256 registers.
ALLOWED_SPILLS = {"scan_chunks_matrix": 2048}


@dataclass
class Kernel:
    name: str
    facts: dict[str, int]
    code: str

    def count(self, instruction: str) -> int:
        return len(re.findall(rf"\b{instruction}\b", self.code))

    def fact(self, name: str) -> int:
        return self.facts.get(name, 0)


def build_flags(width: int) -> str:
    """Those that the program gives to the driver."""
    source = (ROOT / "kernels/gpu/ze/module.c").read_text()
    listed = re.findall(rf"FLAGS_{width}\[\] =([^;]*);", source)[0]
    names = re.findall(r"LARGE\((\w+)\)", listed)
    return "".join(f" -ze-opt-large-grf-kernel {name}" for name in names)


def build(ocloc: str, module: Path, chip: str) -> list[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        compiling = ["compile", "-spirv_input", "-file", str(module), "-output_no_suffix"]
        compiling += ["-options", build_flags(CHIPS[chip][0])]
        dumping = ["disasm", "-file", "built.bin", "-dump", "."]
        for words in ([*compiling, "-output", "built"], dumping):
            run = subprocess.run(
                [ocloc, *words, "-device", chip], cwd=folder, capture_output=True, text=True
            )
            if run.returncode != 0:
                sys.exit(f"{chip}: ocloc {words[0]} failed\n{run.stdout}{run.stderr}")
        described = Path(folder, ".ze_info").read_text().split("\nkernels_misc_info")[0]
        kernels = []
        for entry in described.split("\n  - name:")[1:]:
            name = entry.split()[0]
            facts = {key: int(value) for key, value in re.findall(r"(\w+): +(\d+)\n", entry)}
            code = Path(folder, f".text.{name}.asm")
            kernels.append(Kernel(name, facts, code.read_text() if code.exists() else ""))
        return kernels


def faults(kernel: Kernel, width: int) -> list[str]:
    rules = {
        "no machine code": not kernel.code,
        "no dpas": kernel.name.endswith("_matrix") and not kernel.count("dpas"),
        "dpas outside a matrix kernel": not kernel.name.endswith("_matrix")
        and kernel.count("dpas"),
        "no dp4a": kernel.name.endswith("_dot") and not kernel.count("dp4a"),
        f"spills {kernel.fact('spill_size')} bytes": kernel.fact("spill_size")
        > ALLOWED_SPILLS.get(kernel.name, 0),
        f"keeps {kernel.fact('private_size')} bytes in memory": kernel.fact("private_size"),
        "too much local memory": kernel.fact("slm_size") > MOST_LOCAL_BYTES,
        "wrong sub-group width": kernel.fact("simd_size") != width,
    }
    return [fault for fault, is_found in rules.items() if is_found]


def check(ocloc: str, code: Path, chip: str) -> int:
    """Prints a line for each kernel, and returns how many have a fault."""
    width, has_xmx = CHIPS[chip]
    built = {kernel.name: kernel for kernel in build(ocloc, code / f"kernels-{width}.spv", chip)}
    names = re.findall(r"\bX\((\w+)\)", (ROOT / "kernels/gpu/source/list.h").read_text())
    failed = 0
    for name in names:
        kernel = built.get(name, Kernel(name, {}, ""))
        is_used = has_xmx or not name.endswith("_matrix")
        found = faults(kernel, width) if is_used else []
        failed += bool(found)
        verdict = ", ".join(found) or ("ok" if is_used else "not used")
        print(
            f"{chip:5}{name:20}{kernel.count('dpas'):5}{kernel.count('dp4a'):6}"
            f"{kernel.fact('grf_count'):11}{kernel.fact('slm_size'):8}  {verdict}",
            flush=True,
        )
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ocloc")
    parser.add_argument("code", type=Path, help="the folder with kernels-8.spv and kernels-16.spv")
    parser.add_argument("chips", nargs="*", default=list(CHIPS), help=", ".join(CHIPS))
    options = parser.parse_args()
    ocloc = str(Path(options.ocloc).resolve()) if "/" in options.ocloc else options.ocloc
    print("chip kernel               dpas  dp4a  registers   local")
    failed = sum(check(ocloc, options.code.resolve(), chip) for chip in options.chips)
    print(f"{failed} kernels have faults")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
