"""Runs the C and Python tests against a build folder, and ends with their total."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
SUITE_SECONDS = 300
PYTEST_SECONDS = 1800
WORKERS = min(len(os.sched_getaffinity(0)), 8)

# A sanitiser's report must not pass for one of the program's own exit statuses. In the x86
# kernels, UBSan reports by SIGILL. A smaller quarantine saves page faults.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "exitcode=99:handle_sigill=1:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
}


def describe(tally: Counter[str]) -> str:
    skipped = f", {tally['skipped']} skipped" if tally["skipped"] else ""
    return f"{tally['passed']} passed, {tally['failed']} failed{skipped}"


def with_ending(tally: Counter[str], status: int) -> Counter[str]:
    """A crash, a leak, or a run without any test is a failure too."""
    if not tally["failed"] and (status != 0 or not tally.total()):
        tally["failed"] = 1
    return tally


def run_suite(program: Path) -> Counter[str]:
    run = subprocess.run(
        ["timeout", "--verbose", str(SUITE_SECONDS), program],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    # cmocka names failures and skips again in its summary, so only the first verdict counts.
    verdicts = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}
    tally: Counter[str] = Counter()
    for case in run.stdout.split("[ RUN      ]")[1:]:
        verdict = re.search(r"\[ +(OK|FAILED|SKIPPED) +\]", case)
        tally[verdicts[verdict[1]] if verdict else "failed"] += 1
    tally = with_ending(tally, run.returncode)
    is_clean = not tally["failed"] and not tally["skipped"]
    details = "" if is_clean else f"{run.stdout}exit status {run.returncode}\n"
    print(f"{details}{program}: {describe(tally)}\n", end="", flush=True)
    return tally


def run_pytest() -> Counter[str]:
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        pytest = [sys.executable, "-m", "pytest", "-q", "--durations=10", f"--junitxml={report}"]
        pytest += [f"--numprocesses={WORKERS}", "--dist=worksteal"]
        limit = ["timeout", "--verbose", "--foreground", str(PYTEST_SECONDS)]
        status = subprocess.run([*limit, *pytest, "tests"]).returncode
        for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
            tags = {child.tag for child in case}
            if tags & {"failure", "error"}:
                tally["failed"] += 1
            else:
                tally["skipped" if "skipped" in tags else "passed"] += 1
    return with_ending(tally, status)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that `make programs` filled")
    build = parser.parse_args().build.resolve()
    os.chdir(ROOT)
    os.environ.update(SANITIZER_OPTIONS, EXTRACT_BUILD=str(build), CMOCKA_MESSAGE_OUTPUT="stdout")
    os.environ.update(EXTRACT_DEVICE="cpu", OPENBLAS_NUM_THREADS="1")

    sources = sorted(Path("tests").rglob("test_*.c"))
    suites = [Path(os.path.relpath(build / source.with_suffix(""))) for source in sources]
    with ThreadPoolExecutor(WORKERS) as pool:
        tally = sum(pool.map(run_suite, suites), Counter[str]())
    tally += run_pytest()
    print(describe(tally))
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
