"""--memory and --mlock change where the weights are, and no byte of an answer."""

import json
import os
import re
import subprocess

import pytest
from changed_models import LAYER_MIB, model_of_experts, nemotron_of_experts
from fixture_models import FIXTURES, Gguf

SCHEMA = {"type": "object", "properties": {"shop": {"type": "string", "maxLength": 6}}}
TEXTS = ["Harbour Lane Bakery", "Shop: Northern Tool Hire", "Kestrel Books, 221 High Street"]
ROWS = "".join(json.dumps({"id": text, "text": text}) + "\n" for text in TEXTS)


@pytest.fixture(scope="module")
def command(program, tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("experts"), model_of_experts()
    (folder / "schema.json").write_text(json.dumps(SCHEMA | {"required": ["shop"]}))
    words = ["--schema", folder / "schema.json", "--input", "jsonl", "--evidence", "--threads", "2"]
    return [program, "--model", model.save(folder / "model.gguf"), *words]


def run(command, *words, rows=ROWS):
    return subprocess.run([*command, *words], input=rows, capture_output=True, text=True)


def start(command, *words):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*command, *words], text=True, **pipes)


def watch(command, name, key, *words):
    """A number from the process's file in /proc, once a document is done."""
    with start(command, "--batch", "1", *words) as process:
        process.stdin.write(ROWS * 2)
        process.stdin.flush()
        assert "data" in json.loads(process.stdout.readline())
        with open(f"/proc/{process.pid}/{name}") as file:
            number = int(re.search(rf"{key}:\s*(\d+)", file.read())[1])
        process.communicate()
    return number


def least_memory(command):
    """The MiB that a refusal asks for."""
    refusal = run(command, "--memory", "1M")
    assert (refusal.returncode, refusal.stdout) == (3, "")
    return int(re.search(r"needs at least (\d+) MiB, and --memory allows 1;", refusal.stderr)[1])


@pytest.fixture(scope="module")
def least(command):
    return least_memory(command)


def test_experts_from_disk_change_no_answer(command, least):
    expected = run(command)
    assert (expected.returncode, expected.stderr) == (0, "")
    assert run(command, "--memory", f"{least - 1}M").returncode == 3
    for layers, batch in [(0, "3"), (0, "1"), (2, "3")]:
        found = run(command, "--memory", f"{least + layers * LAYER_MIB}MiB", "--batch", batch)
        assert (found.returncode, found.stdout) == (0, expected.stdout)
        assert layers > 0 or "experts are read from disk" in found.stderr


def test_nemotron_from_disk_alone_or_without_drafts_gives_the_same_answers(command, tmp_path):
    command = [*command, "--model", nemotron_of_experts().save(tmp_path / "model.gguf")]
    expected = run(command)
    assert (expected.returncode, expected.stderr) == (0, "")
    found = run(command, "--memory", f"{least_memory(command)}M", "--batch", "1", "--no-draft")
    assert (found.returncode, found.stdout) == (0, expected.stdout)
    assert "experts are read from disk" in found.stderr


def test_spare_memory_gives_experts_longer_steps(command, least):
    row = json.dumps({"id": "long", "text": "~^" * 300})
    run(command, rows=row)  # caches the prefix, which takes a step
    ample = run(command, "--stats", rows=row)
    tight = run(command, "--stats", "--memory", f"{least}M", rows=row)
    assert (ample.returncode, ample.stdout) == (0, tight.stdout)
    few, many = (int(re.search(r"(\d+) steps", result.stderr)[1]) for result in (ample, tight))
    assert few < many


def test_experts_are_read_only_where_they_do_not_fit(command, least):
    assert watch(command, "io", "rchar") / 2**20 < LAYER_MIB
    assert watch(command, "io", "rchar", "--memory", f"{least}M") / 2**20 > 4 * LAYER_MIB


def test_a_failed_read_fails_the_job(command, least, tmp_path, monkeypatch):
    monkeypatch.setenv("EXTRACT_CACHE", str(tmp_path))
    with start(command, "--memory", f"{least}M") as process:
        assert "from disk" in process.stderr.readline()
        (packed,) = tmp_path.glob("packed/*.tiles")
        os.truncate(packed, packed.stat().st_size - int(LAYER_MIB / 2 * 2**20))
        out, err = process.communicate(ROWS)
    assert process.returncode == 3
    assert "cannot read experts" in err
    assert '"data"' not in out


def test_the_context_follows_the_memory(command, least):
    refusal = run(command, "--memory", f"{least}M", "--ctx-size", "8192")
    assert refusal.returncode == 3
    assert "8192 tokens does not fit --memory" in refusal.stderr
    document = json.dumps({"id": "short", "text": "word"})
    refusal = run(command, "--memory", f"{least}M", "--instructions", "\1" * 4000, rows=document)
    context = re.search(r"context of (\d+); split it or raise --memory", refusal.stdout)[1]
    assert int(context) >= 2048


def test_a_dense_model_must_fit(command):
    refusal = run(command, "--model", FIXTURES / "llama/model.gguf", "--memory", "10M")
    assert refusal.returncode == 3
    assert "needs at least" in refusal.stderr


def test_mlock(command, program):
    if b"__asan_init" in program.read_bytes():
        pytest.skip("AddressSanitizer turns mlock into nothing")
    small = ["--model", FIXTURES / "llama/model.gguf"]
    assert watch(command, "status", "VmLck", *small) == 0
    assert watch(command, "status", "VmLck", *small, "--mlock") > 50

    # Root may lock whatever the limit is.
    unprivileged = ["setpriv", "--bounding-set", "-ipc_lock"] if os.geteuid() == 0 else []
    refusal = run([*unprivileged, "prlimit", "--memlock=4096", *command], "--mlock")
    assert refusal.returncode == 3
    assert "ulimit -l" in refusal.stderr


def test_a_document_of_128k_tokens(command, tmp_path):
    """Attention over all of them takes a minute, so the model keeps only its recurrent layer.
    test_logits.py checks attention at such positions."""
    model = Gguf("qwen35moe")
    model.keys |= {"qwen35moe.block_count": 1, "qwen35moe.context_length": 1 << 18}
    model.tensors = {name: v for name, v in model.tensors.items() if name[:6] != "blk.1."}
    document = json.dumps({"id": "long", "text": "Item 7, at 19.50 on 2024-03-01\n" * 4600})
    found = run(command, "--model", model.save(tmp_path / "model.gguf"), "--stats", rows=document)
    assert found.returncode == 0, found.stderr
    assert "shop" in json.loads(found.stdout)["data"]
    assert int(re.search(r"prefill .* (\d+) tokens", found.stderr)[1]) > 1 << 17
