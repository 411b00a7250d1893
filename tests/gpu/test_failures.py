"""A GPU that is too small, runs out of memory, is lost or hangs."""

import re

import numpy as np
import pytest
from fixture_models import Gguf

DOCUMENTS = 6
MIB = 1 << 20


@pytest.fixture(autouse=True)
def trusted(machine):
    machine.trust()


def job(machine, *words, **options):
    return machine.extract(
        "--device", "ze", "--batch", 1, *words, documents=DOCUMENTS, fresh=True, **options
    )


@pytest.mark.parametrize(
    ("fault", "cause", "remedy"),
    [
        ("lose", "ze:0: the GPU was lost", "dmesg"),
        ("hang", "ze:0: the GPU hung", "dmesg"),
        ("submit", "ze:0: the GPU ran out of memory", "--batch"),
    ],
)
def test_a_failure_ends_the_job_and_keeps_finished_records(machine, fault, cause, remedy):
    whole = job(machine)
    late = whole.events.count("0 submit") - 8
    machine.set(fault=f"{fault}:{late}")
    run = job(machine, status=3)
    assert cause in run.stderr
    assert remedy in run.stderr
    finished = [record for record in run.records if "data" in record]
    assert 0 < len(finished) < DOCUMENTS
    assert finished == whole.records[: len(finished)]
    assert {record["error"]["code"] for record in run.records[len(finished) :]} == {"device"}


@pytest.mark.unsanitized
def test_a_job_resumes_after_a_loss(machine):
    whole = job(machine, "--output", "whole.jsonl")
    machine.set(fault=f"lose:{whole.events.count('0 submit') - 8}")
    job(machine, "--output", "out.jsonl", "--resume", status=3)
    machine.set(fault=None)
    assert re.search(
        r"[1-9] more resumed", job(machine, "--output", "out.jsonl", "--resume").stderr
    )
    assert (machine.folder / "out.jsonl").read_text() == (
        machine.folder / "whole.jsonl"
    ).read_text()


@pytest.mark.parametrize("fault", ["memory", "resident"])
def test_memory_may_run_out_anywhere(machine, fault):
    allocations = machine.extract("--device", "ze", fresh=True).events.count("0 allocate")
    for allowed in [0, allocations // 3, 2 * allocations // 3, allocations - 1]:
        machine.set(fault=f"{fault}:{allowed}")
        run = machine.extract("--device", "ze", fresh=True, status=3)
        assert re.search(r"ze:0.* out of memory.*close", run.stderr)
        assert not any("data" in record for record in run.records)


def test_a_loss_while_the_model_loads(machine):
    machine.set(fault="lose")
    assert "ze:0: the GPU was lost" in job(machine, status=3).stderr


def test_logits_that_are_not_numbers_blame_the_gpu(machine):
    machine.set(fault="nan")
    message = job(machine, status=3).stderr
    assert re.search(r"ze:0 .* not a number; run 'extract devices --test'", message)
    assert "fetch it again" not in message


def test_a_model_that_does_not_fit_says_what_would(machine):
    machine.set(memory=100 * MIB)
    run = job(machine, status=3)
    needed = re.search(r"needs (\d+) MiB.* 100 MiB are free; use a smaller model", run.stderr)
    assert not run.events
    machine.set(memory=None)
    assert "raise --memory" in job(machine, "--memory", "100M", status=3).stderr
    machine.set(memory=int(needed[1]) * MIB)
    assert "data" in machine.extract("--device", "ze").records[0]


def use_many_experts(machine, model=None):
    model = model or Gguf("qwen3moe")
    copies = 256 // model.keys["qwen3moe.expert_count"]
    model.keys["qwen3moe.expert_count"] *= copies
    model.keys["qwen3moe.expert_feed_forward_length"] *= 4
    for name, values in model.tensors.items():
        if "_exps" in name:
            wider = (1, 4) if "down" in name else (4, 1)
            model.tensors[name] = np.tile(values, (copies, *wider))
        elif "ffn_gate_inp" in name:
            model.tensors[name] = np.tile(values, (copies, 1))
    machine.model = model.save(machine.folder / "large.gguf")


def test_weights_are_split_at_the_cap_on_one_allocation(machine):
    use_many_experts(machine)
    whole = machine.extract("--device", "ze", "--evidence")

    machine.set(largest=MIB)
    needed = re.search(r"needs (\d+) MiB in one piece", job(machine, status=3).stderr)
    cap = int(needed[1]) * MIB
    packed = max(file.stat().st_size for file in (machine.folder / "cache/packed").iterdir())
    assert packed > cap + MIB
    machine.set(largest=cap)
    assert machine.extract("--device", "ze", "--evidence").records == whole.records


def test_experts_that_do_not_fit_a_card_stay_in_host_memory(machine):
    use_many_experts(machine)
    whole = machine.extract("--device", "ze", "--evidence")
    assert "host memory" not in whole.stderr

    def needed(chip):
        machine.set(devices=chip, memory=100 * MIB)
        return int(re.search(r"needs (\d+) MiB", job(machine, status=3).stderr)[1])

    on_card = needed("bmg")
    assert on_card < needed("lnl")  # an integrated GPU has no other memory to turn to
    machine.set(devices="bmg", memory=on_card * MIB)
    streamed = machine.extract("--device", "ze", "--evidence")
    assert "MiB of experts stay in host memory" in streamed.stderr
    assert streamed.records == whole.records


def test_a_driver_that_cannot_compile_the_kernels(machine):
    machine.set(fault="compile")
    machine.patch.delenv("ZE_ENABLE_HANDLE_LIFETIME")  # that check hides a failed module's log
    message = job(machine, status=3).stderr
    assert "cannot compile the kernels" in message
    assert "error: the test driver refuses); update" in message
