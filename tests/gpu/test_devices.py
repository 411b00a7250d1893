"""`extract devices`, `--device`, and what is remembered of a GPU."""

import os
import re
import shutil

import pytest

GIB = 1 << 30


def device_of(run):
    return re.search(r" on (\S+) \(.*threads", run.stderr)[1]


def test_the_list_describes_each_chip(machine):
    machine.set(devices="bmg,dg2,lnl,mtl,uhd")
    found = machine.devices()
    keys = "sub_group_width", "matrix_units", "integrated", "too_small"
    assert {name: [found[name][key] for key in keys] for name in found if ":" in name} == {
        "ze:0": [16, True, False, False],
        "ze:1": [8, True, False, False],
        "ze:2": [16, True, True, False],
        "ze:3": [8, False, True, False],
        "ze:4": [8, False, True, True],
    }
    text = machine.run("devices").stdout
    assert "ze:1    test driver as dg2 [56a0], driver 1.3.1\n" in text
    assert "12.0 GiB free, 4.0 GiB in one piece\n        self-test: untested" in text


@pytest.mark.parametrize(("devices", "gpus"), [("bmg,npu", ["ze:0"]), ("npu", [])])
def test_an_npu_that_level_zero_lists_is_named(machine, devices, gpus):
    if not machine.has_recent_loader:
        pytest.skip("only a loader from conda-forge is sure to have zeInitDrivers")
    driver = os.environ["ZE_ENABLE_ALT_DRIVERS"]
    copy = shutil.copy(driver, machine.folder / "libze_intel_npu.so")
    machine.patch.setenv("ZE_ENABLE_ALT_DRIVERS", f"{copy},{driver}")
    machine.set(devices=devices)
    assert [name for name in machine.devices() if ":" in name] == gpus
    assert "npu     test driver as npu [643e], not used: " in machine.run("devices").stdout
    machine.set(devices="bmg")
    assert "npu" not in machine.devices()


def test_an_npu_that_only_linux_shows_is_named(bare_machine):
    def add_pci_device(address, vendor, device):
        folder = bare_machine.folder / "sys/bus/pci/devices" / address
        folder.mkdir(parents=True)
        (folder / "vendor").write_text(f"{vendor:#06x}\n")
        (folder / "device").write_text(f"{device:#06x}\n")

    bare_machine.patch.setenv("ZE_ENABLE_ALT_DRIVERS", "none")
    add_pci_device("0000:00:02.0", 0x8086, 0x7D55)
    add_pci_device("0000:00:03.0", 0x1AF4, 0x7D1D)
    assert "npu" not in bare_machine.devices()
    (bare_machine.folder / "dev/accel").mkdir(parents=True)
    (bare_machine.folder / "dev/accel/accel0").touch()
    assert bare_machine.devices()["npu"]["description"] == "the accelerator at /dev/accel/accel0"
    add_pci_device("0000:00:0b.0", 0x8086, 0x7D1D)
    npu = bare_machine.devices()["npu"]
    assert npu["description"] == "Intel Meteor Lake NPU [7d1d]"
    assert "only on the CPU and on GPUs" in npu["problem"]


def test_an_old_driver_still_gets_the_matrix_units_of_alchemist(machine):
    machine.set(devices="dg2,mtl", old=1)
    found = machine.devices()
    assert found["ze:0"]["matrix_units"]
    assert not found["ze:1"]["matrix_units"]


@pytest.mark.parametrize(
    ("old", "reported", "expected"),
    [(None, 5, 5), (None, 16, 15), (1, 5, 5), (1, 16, 15), ("no-sysman", 5, 15)],
)
def test_free_memory_of_a_card_of_16_gib(machine, old, reported, expected):
    if old == 1 and not machine.has_recent_loader:
        pytest.skip("only a loader from conda-forge is sure to have zesInit; install micromamba")
    machine.patch.delenv("ZE_ENABLE_HANDLE_LIFETIME")  # it does not know sysman's memory handles
    machine.set(old=old, reported=reported * GIB)
    assert machine.devices()["ze:0"]["free_bytes"] == expected * GIB


def test_an_integrated_gpu_has_no_more_memory_than_the_system(machine):
    (machine.folder / "proc").mkdir()
    (machine.folder / "proc/meminfo").write_text(
        "MemTotal: 33554432 kB\nMemAvailable: 2097152 kB\n"
    )
    machine.set(devices="lnl,bmg")
    found = machine.devices()
    assert GIB < found["ze:0"]["free_bytes"] < 2 * GIB
    assert found["ze:1"]["free_bytes"] == 12 * GIB


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ({}, "there is an Intel GPU, but no Level Zero driver"),
        ({"may_open": False}, "no permission to open /dev/dri/renderD128; join its group"),
        ({"vendor": "0x1002"}, "no Intel GPU was found"),
    ],
)
def test_without_a_driver(machine, node, words):
    machine.set(devices="none")
    machine.add_render_node(**node)
    assert words in machine.devices()["ze"]["problem"]
    assert words in machine.extract("--device", "ze", status=3).stderr
    automatic = machine.extract()
    assert device_of(automatic) == "cpu"
    assert (f"running on the CPU: {words}" in automatic.stderr) == ("vendor" not in node)


def test_a_card_that_the_driver_does_not_know_beside_one_that_it_does(machine):
    words = "an Intel GPU that Level Zero does not list"
    machine.set(devices="uhd")
    machine.add_render_node()
    assert "ze" not in machine.devices()
    machine.add_render_node(number=129)
    assert words in machine.devices()["ze"]["problem"]
    assert f"running on the CPU: there is {words}" in machine.extract().stderr


def test_without_a_loader(machine):
    (machine.folder / "libze_loader.so.1").write_text("no library")
    machine.patch.setenv("LD_LIBRARY_PATH", str(machine.folder))
    assert re.search("no Level Zero loader.*install libze1", machine.devices()["ze"]["problem"])
    assert "there is no GPU to test" in machine.run("devices", "--test").stderr
    assert "Level Zero" not in machine.extract().stderr
    machine.add_render_node()
    assert "running on the CPU: there is no Level Zero loader" in machine.extract().stderr


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ze:2", "there is no ze:2: the last is ze:1"),
        ("ze:0,ze:0", "ze:0 is named twice"),
        ("ze:0+ze:0", "ze:0 is named twice"),
        ("ze:0+ze:1,ze:2", "has both ',' and '+'"),
        ("ze:0,cpu", "'cpu' is no GPU's name"),
        ("ze:", "'ze:' is no GPU's name"),
    ],
)
def test_wrong_names(machine, name, words):
    machine.set(devices="bmg,bmg")
    assert words in machine.extract("--device", name, status=3).stderr


def was_tested(run):
    """The test loads the kernels, and the job loads them again."""
    return sum(event.endswith(("compile", "load")) for event in run.events) == 2


@pytest.mark.unsanitized
def test_auto_takes_the_best_gpu_once_it_has_passed_on_this_driver(machine):
    machine.set(devices="lnl,dg2")
    runs = [machine.extract(), machine.extract()]
    machine.set(version=2)
    assert machine.devices()["ze:1"]["self_test"] == "untested"
    assert all(" on ze:1 (matrix)" in run.stderr for run in runs)
    assert [was_tested(run) for run in runs] == [True, False]


@pytest.mark.unsanitized
def test_a_named_gpu_takes_the_self_test_and_one_that_failed_is_left_alone(machine):
    """The fault also shows that other tests would notice a barrier that the host left out."""
    machine.set(fault="launch-barriers")
    run = machine.extract("--device", "ze:0", status=3)
    assert "ze:0 failed its self-test at" in run.stderr
    assert not run.records
    machine.set(fault=None)
    assert machine.devices()["ze:0"]["self_test"] == "failed"
    automatic, named = machine.extract(), machine.extract("--device", "ze", status=3)
    assert "running on the CPU: ze:0 failed its self-test earlier" in automatic.stderr
    assert "ze:0 failed its self-test earlier" in named.stderr
    assert automatic.events == named.events == []


def test_auto_gives_up_on_a_test_that_twice_did_not_finish(machine):
    machine.set(fault="lose")
    for words in ["the GPU was lost", "the GPU was lost", "did not finish its self-test earlier"]:
        assert re.search(f"running on the CPU: ze:0.*{words}", machine.extract().stderr)


def test_auto_ends_although_the_gpu_hung_in_its_test(machine):
    machine.set(fault="hang")
    run = machine.extract()
    assert "running on the CPU: ze:0: the GPU hung" in run.stderr
    assert "data" in run.records[0]


def test_auto_leaves_gpus_that_are_too_small(machine):
    machine.set(devices="uhd")
    run = machine.extract()
    assert (device_of(run), run.events) == ("cpu", [])
    machine.set(devices="bmg", memory=GIB // 10)
    assert "running on the CPU: the model does not fit ze:0" in machine.extract().stderr


def test_compiled_kernels_survive_damage_and_a_new_driver(machine):
    def start():
        """The run ends soon after the kernels are there."""
        events = machine.extract("--device", "ze", status=3).events
        return [event.split()[1] for event in events]

    machine.set(version=2)
    machine.trust()
    machine.set(version=None, memory=1, reported=GIB)
    machine.trust()
    assert [start(), start()] == [["compile"], ["load"]]
    (kept,) = machine.kernels.glob("*.ze")
    good = kept.read_bytes()
    for bad in [b"", good[:-1], good[:4] + bytes([good[4] ^ 1]) + good[5:]]:
        kept.write_bytes(bad)
        assert start() == ["compile"]
        assert kept.read_bytes() == good
    machine.set(fault="load")
    assert start() == ["load", "compile"]
    machine.set(fault="spill", version=2)
    assert [start(), start()] == [["compile", "recompile"], ["load"]]


@pytest.mark.unsanitized
def test_two_gpus_share_the_documents(machine):
    def job(device, **options):
        return machine.extract("--device", device, "--batch", 1, fresh=True, **options)

    machine.patch.delenv("ZE_ENABLE_HANDLE_LIFETIME")  # its tables have no lock for two threads
    machine.set(devices="bmg,bmg")
    machine.trust()
    alone = job("ze:1", documents=8)
    both = job("ze:0,ze:1", documents=8)
    assert device_of(both) == "ze:0,ze:1"
    assert both.records == alone.records
    least = job("ze:1").events.count("1 submit")
    for device in "01":
        assert least <= both.events.count(f"{device} submit") < alone.events.count("1 submit")

    machine.set(fault=f"lose:{least - 1}", faulty_device=1)
    lost = job("ze:0,ze:1", documents=8, status=3)
    assert "ze:1: the GPU was lost" in lost.stderr
    ids = [r["id"] for r in lost.records]  # of the documents that were read until then
    assert len(ids) >= 2 and ids == list(range(len(ids)))
    assert {r["error"]["code"] for r in lost.records if r not in alone.records} == {"device"}
