"""The forward pass on the test driver gives the CPU's results, and its commands are in order."""

import math
import os
import re

import numpy as np
import pytest
from fixture_models import FIXTURES, NAMES, mean_kl, reference

# As for the CPU against transformers: both sides round weights and activations to 8 bits.
KL_TOLERANCE = 0.005
SEQUENCES = 3  # of steps.c
# These launch nothing that others do not, so they run only with ALL_FAMILIES=1.
ALIKE = {"llama3", "smollm3", "granite", "granite4", "phi3", "qwen2vl", "gemma3", "nemotron"}
RUN = [name for name in NAMES if name not in ALIKE or os.environ.get("ALL_FAMILIES")]
# Between them these have every kind of layer.
SANITIZED = {("bmg", "qwen35moe"), ("bmg", "gemma4"), ("bmg", "gemma4moe"), ("mtl", "qwen35moe")}


def step_logits(machine, name, device, *options):
    """[sequence][position][vocabulary], for the tokens after the prefix."""
    tokens, expected = reference(name)
    tokens.astype(np.int32).tofile("tokens.i32")
    machine.patch.setenv("EXTRACT_DEVICE", device)
    words = FIXTURES / name / "model.gguf", "tokens.i32", "logits.f32", "cache", *options
    steps = machine.program.parent / "tests/gpu/steps"
    if device == "ze":
        machine.trust(*words, program=steps)
    run = machine.run(*words, program=steps)
    assert ("0 replay" in run.events) == (device == "ze")
    return np.fromfile("logits.f32", np.float32).reshape(SEQUENCES, -1, expected.shape[-1])


@pytest.mark.parametrize(
    ("chip", "name"),
    [
        pytest.param(chip, name, marks=() if (chip, name) in SANITIZED else pytest.mark.unsanitized)
        for chip, name in [
            *(("bmg", name) for name in RUN),
            ("dg2", "qwen35moe"),
            ("mtl", "qwen35moe"),
        ]
    ],
)
def test_batches_snapshots_and_drafts_give_the_logits_of_the_cpu(machine, chip, name):
    machine.set(devices=chip)
    on_cpu = step_logits(machine, name, "cpu")
    on_gpu = step_logits(machine, name, "ze")
    of_transformers = reference(name)[1][-on_gpu.shape[1] :]
    for expected, found in zip(on_cpu, on_gpu, strict=True):
        assert mean_kl(expected, found) < KL_TOLERANCE
        assert mean_kl(of_transformers, found) < KL_TOLERANCE


@pytest.mark.unsanitized
@pytest.mark.parametrize("chip", ["bmg", "mtl"])
def test_batch_invariant_logits_have_the_same_bytes_at_any_pace(machine, chip):
    machine.set(devices=chip)
    first, *others = step_logits(machine, "qwen35moe", "ze", "invariant")
    assert all(other.tobytes() == first.tobytes() for other in others)
    assert mean_kl(reference("qwen35moe")[1][-len(first) :], first) < KL_TOLERANCE


@pytest.mark.unsanitized
def test_eval_is_batch_invariant(machine, tmp_path):
    machine.trust()
    (tmp_path / "a.txt").write_text("invoice")
    (tmp_path / "golden.jsonl").write_text('{"id": "a.txt", "data": {"paid": true}}\n')
    files = "--schema", "schema.json", "--golden", "golden.jsonl", "a.txt"
    run = machine.run("eval", "--model", machine.model, "--device", "ze", "--stats", *files)
    assert "(matrix, batch-invariant)" in run.stderr


def assert_alike(records, others):
    assert [record["data"] for record in records] == [record["data"] for record in others]
    for record, other in zip(records, others, strict=True):
        ratio = record["evidence"][""]["confidence"] / other["evidence"][""]["confidence"]
        assert abs(math.log(ratio)) < 0.5


def count(run, words):
    return int(re.search(rf"(\d+) {words}", run.stderr)[1])


def test_a_job_gives_the_records_of_the_cpu(machine):
    def job(*words):
        return machine.extract("--evidence", *words, documents=4)

    machine.trust()
    on_cpu = job("--device", "cpu")
    first = job("--device", "ze")
    assert "on ze:0 (matrix)" in first.stderr
    assert count(first, "of them forced") > 0
    assert_alike(first.records, on_cpu.records)

    from_snapshot = job("--device", "ze")
    assert count(from_snapshot, "more reused") > count(first, "more reused")
    assert from_snapshot.records == first.records

    one_by_one = job("--device", "ze", "--batch", 1, "--no-draft")
    assert count(one_by_one, "steps") > count(first, "steps")
    assert_alike(one_by_one.records, on_cpu.records)


def test_an_answer_may_be_whole_while_the_gpu_reads_its_prompt(machine):
    (machine.folder / "schema.json").write_text('{"const": [7]}')
    machine.trust()
    run = machine.extract("--device", "ze", documents=3)
    assert [record["data"] for record in run.records] == [[7]] * 3


@pytest.mark.unsanitized
def test_the_self_test_passes_without_matrix_units(machine):
    """It takes seconds, so each chip has it once: bmg below, and dg2 in test_devices.py."""
    machine.set(devices="mtl")
    gpu = machine.devices("--test")["ze:0"]
    assert gpu["self_test"] == "passed"
    assert all(check["passed"] and check["used"] for check in gpu["checks"])
    assert not any("matrix" in check["name"] for check in gpu["checks"])
    assert machine.devices()["ze:0"]["self_test"] == "passed"


@pytest.mark.unsanitized
def test_the_self_test_runs_every_kernel_of_a_model(machine):
    run = machine.run(program=machine.program.parent / "tests/gpu/self_test")
    assert "FAILED" not in run.stdout
    unused = re.findall(r"^unused (\w+)", run.stdout, re.MULTILINE)
    assert set(unused) <= {"read_memory", "spin_dot", "spin_matrix"}  # these only measure


def test_matrix_units_that_disagree_are_left_alone(machine):
    on_cpu = machine.extract("--evidence", "--device", "cpu")
    machine.trust()
    machine.set(fault="xmx")
    run = machine.extract("--evidence", "--device", "ze")
    assert "dot (matrix units disagree)" in run.stderr
    assert_alike(run.records, on_cpu.records)


def test_copies_are_in_order_only_by_their_barriers(machine):
    commands = machine.program.parent / "tests/gpu/commands"
    machine.run(program=commands)
    machine.set(fault="barriers")
    assert machine.run(program=commands, status=1).stdout == "wrong bytes\n"


def test_a_wait_leaves_the_core_alone(machine):
    machine.set(delay=100)
    events = machine.run(program=machine.program.parent / "tests/gpu/commands").events
    assert "0 sleep" in events
    assert "0 spin" not in events
