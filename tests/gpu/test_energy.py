"""Joules a document. The counters are files, which a test moves while `eval` awaits its input."""

import json
import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from gpu_machine import NO_TOOLS

JOULE = 10**6
RAPL_RANGE = 262143328850
BATTLEMAGE_RANGE = JOULE << 18
DOCUMENTS = 2
ZONES = {
    "intel-rapl:0": "package-0",
    "intel-rapl:0:0": "core",
    "intel-rapl:0:1": "uncore",
    "intel-rapl:0:2": "dram",
    "intel-rapl:1": "package-1",
    "intel-rapl:2": "psys",
    "intel-rapl-mmio:0": "package-0",
}


def set_counter(path, value):
    """In place and in one write, since the program may read it at any time."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    os.write(file, f"{value:<24}\n".encode())
    os.close(file)


def add_rapl(zones=ZONES):
    """Returns the counters' files."""
    for zone, name in zones.items():
        folder = Path("sys/class/powercap", zone)
        set_counter(folder / "max_energy_range_uj", RAPL_RANGE)
        set_counter(folder / "energy_uj", 0)
        (folder / "name").write_text(name + "\n")
    return [f"sys/class/powercap/{zone}/energy_uj" for zone in zones]


def evaluate(machine, device, counters, *words, seconds=0.25):
    """`counters` has each file's value before and after the work."""
    for path, (before, _) in counters.items():
        set_counter(path, before)
    Path("model.gguf").write_text("scripted")
    Path("golden").write_text('{"id":"a","data":"receipt"}\n')
    Path("rows").unlink(missing_ok=True)
    os.mkfifo("rows")

    def work():
        with open("rows", "w") as rows:
            for path, (_, after) in counters.items():
                set_counter(path, after)
            time.sleep(seconds)
            for name in "ab":
                print(json.dumps({"id": name, "text": 'answer: "receipt"'}), file=rows)

    job = "--model", "model.gguf", "--schema", "schema.json", "--golden", "golden"
    words = "--device", device, "--input", "jsonl", "--min-accuracy", 1, *words, "rows"
    program = machine.program.parent / "tests/cli/scripted_extract"
    with ThreadPoolExecutor() as pool:
        pool.submit(work)
        try:
            return machine.run("eval", *job, *words, program=program)
        finally:
            os.close(os.open("rows", os.O_RDONLY | os.O_NONBLOCK))  # or `work` might wait forever


def measure(machine, device, counters, **options):
    """The parts' joules over all documents, and the problem."""
    [report] = evaluate(machine, device, counters, "--json", **options).records
    parts = report["energy_parts"]
    assert report["joules_doc"] == (pytest.approx(sum(parts.values())) if parts else None)
    return {name: joules * DOCUMENTS for name, joules in parts.items()}, report["energy_problem"]


def using(*joules, start=5 * JOULE):
    return [(start, start + each * JOULE) for each in joules]


@pytest.fixture
def sysman(machine):
    if not machine.has_recent_loader:
        pytest.skip("only a loader from conda-forge is sure to have zesInit; install micromamba")
    machine.patch.delenv("ZE_ENABLE_HANDLE_LIFETIME")  # it does not know sysman's handles
    return machine


def test_rapl_counts_nothing_twice_and_survives_a_wrap(bare_machine):
    moves = using(40, 30, 5, 8, 0, 100, 40)
    moves[4] = (RAPL_RANGE - 15 * JOULE, 5 * JOULE)
    counters = dict(zip(add_rapl(), moves, strict=True))
    parts = {"cpu package": 60, "cpu dram": 8}
    assert measure(bare_machine, "cpu", counters, seconds=0.01) == (parts, None)

    stored = "--results", "records", "--junit", "junit"
    text = evaluate(bare_machine, "cpu", counters, *stored, seconds=0.01).stdout
    assert "34.00 J a document, with idle power and other programs: cpu package 30.00, " in text
    assert Path("records").read_text().splitlines()[0] == '{"id":"a","data":"receipt"}'
    assert "joule" not in Path("junit").read_text().lower()


@pytest.mark.parametrize(
    ("move", "words"),
    [
        ((JOULE, JOULE), "stands still"),
        ((9000 * JOULE, JOULE), "was reset"),
        ((JOULE, "lost"), "could no longer be read"),
        (("denied", JOULE), "cannot read /sys/class/powercap/intel-rapl:0/energy_uj"),
    ],
)
def test_a_package_without_a_sound_counter_leaves_no_figure(bare_machine, move, words):
    first, second = add_rapl({"intel-rapl:0": "package-0", "intel-rapl:1": "package-1"})
    parts, problem = measure(bare_machine, "cpu", {first: move, second: (0, JOULE)}, seconds=0.01)
    assert (parts, words in problem) == ({}, True), problem


def test_without_any_counter(bare_machine):
    text = evaluate(bare_machine, "cpu", {}, seconds=0).stdout
    assert "Energy: not measured: cpu: /sys/class/powercap has no RAPL package" in text


@pytest.mark.unsanitized
def test_bench_divides_by_the_documents_of_its_timed_runs(bare_machine):
    """The counter goes up in steps of 7 J, of which the timed runs took some whole number."""
    [counter] = add_rapl({"intel-rapl:0": "package-0"})
    work = "--prompt", 150, "--gen", 20, "--batch", 3, "--repeat", 11, "--threads", 1
    words = "bench", "--model", bare_machine.model, "--device", "cpu", "--json", *work
    with ThreadPoolExecutor() as pool:
        running = pool.submit(bare_machine.run, *words)
        steps = 0
        while not running.done():
            set_counter(counter, (steps := steps + 1) * 7 * JOULE)
            time.sleep(0.003)
    [report] = running.result().records
    if re.search("of work|stands still", report["energy_problem"] or ""):
        pytest.skip("the runs ended before the counter had moved")
    taken = report["joules_doc"] * 3 * 11 / 7
    assert taken == pytest.approx(round(taken), rel=1e-5)
    assert 0 < round(taken) <= steps


def test_each_card_of_a_split_model_adds_its_widest_domain(sysman):
    sysman.set(devices="bmg,bmg,dg2,bmg")
    files = ["ze0-tile", "ze0-cores", "ze0-package", "ze0-card", "ze1-card", "ze2-unnamed"]
    counters = dict(zip(files, using(1, 2, 30, 50, 900, 20), strict=True))
    counters["ze3-card"] = ("denied", "denied")
    counters["ze3-package"] = (BATTLEMAGE_RANGE - 3 * JOULE, 4 * JOULE)
    parts, problem = measure(sysman, "ze:0+ze:2+ze:3", counters)
    assert parts == {"ze:0 card": 50, "ze:2 package": 20, "ze:3 package": 7}
    assert problem.startswith("cpu: ")


def test_an_integrated_gpu_is_part_of_the_package(sysman):
    sysman.set(devices="lnl,bmg")
    [package, dram] = add_rapl({"intel-rapl:0": "package-0", "intel-rapl:0:0": "dram"})
    files = [package, dram, "ze0-package", "ze1-card"]
    counters = dict(zip(files, using(20, 0, 10, 50), strict=True))
    assert measure(sysman, "ze:0,ze:1", counters) == ({"cpu package": 20, "ze:1 card": 50}, None)


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"ze1-tile": (0, JOULE)}, "ze:1: its driver has no energy counter"),
        ({"ze1-card": ("denied", "denied")}, "ze:1: its driver refuses"),
    ],
)
def test_a_card_without_a_counter_leaves_no_figure(sysman, second, words):
    sysman.set(devices="bmg,bmg")
    counters = dict.fromkeys([*add_rapl(), "ze0-card"], (0, JOULE)) | second
    parts, problem = measure(sysman, "ze:0,ze:1", counters, seconds=0)
    assert (parts, words in problem) == ({}, True), problem


def test_nvml_is_asked_for_the_card_that_cuda_means(bare_machine):
    for name in "libcuda.so.1", "libnvidia-ml.so.1":
        Path(name).symlink_to(bare_machine.program.parent / "tests/gpu/libnvidia_test.so")
    bare_machine.patch.setenv("LD_LIBRARY_PATH", str(bare_machine.folder))
    assert "has no energy counter" in measure(bare_machine, "cuda:0", {}, seconds=0)[1]
    counters = {"nvml-C1": (1000, 9000), "nvml-41": (2**40, 2**40 + 300_000)}
    assert measure(bare_machine, "cuda:1", counters, seconds=1)[0] == {"cuda:1 card": 300}


@pytest.mark.parametrize(
    ("suite", "card", "kernel_driver", "expected"),
    [
        ("forky", "b580", "xe", {"ze:0 card": 60}),
        ("forky", "a770", "i915", {"ze:0 package": 60}),
        ("bookworm", "a770", "i915", {}),  # it is older than zesInit
    ],
)
def test_intels_real_driver(bare_machine, suite, card, kernel_driver, expected):
    """The stand-in has no folder in /sys, so the driver takes the working folder for the card's."""
    bare_machine.wrapper = [Path(__file__).parent / "on-real-driver", suite, card]
    run = subprocess.run([*bare_machine.wrapper, shutil.which("true")], capture_output=True)
    if run.returncode == NO_TOOLS:
        pytest.skip(run.stderr.decode().strip())
    hwmon = Path("device/hwmon/hwmon3")
    hwmon.mkdir(parents=True)
    (hwmon / "name").write_text(kernel_driver + "\n")
    files = [hwmon / "energy1_input", hwmon / "energy2_input"]
    counters = dict(zip(files, using(60, 45, start=1 << 40), strict=True))
    parts, problem = measure(bare_machine, "ze:0", counters)
    assert parts == expected
    assert ("update libze1" in problem) == (not expected)
