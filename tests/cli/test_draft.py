"""--draft changes no byte of an answer, and is used only while it is right."""

import json
import re
import subprocess

import numpy as np
import pytest
from drafter_models import DRAFTER, copying_drafter, cycling_target
from fixture_models import FIXTURES

TEXT = {"type": "string", "minLength": 60, "maxLength": 60}
SCHEMA = {"type": "object", "properties": {"a": TEXT, "b": TEXT}, "required": ["a", "b"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drafters")
    (folder / "schema.json").write_text(json.dumps(SCHEMA))
    for name in ["qwen3", "qwen35moe"]:
        cycling_target(name, 4).save(folder / f"{name}.gguf")
    copying_drafter().save(folder / "good.gguf")
    copying_drafter(distance=14).save(folder / "bad.gguf")
    return folder


@pytest.fixture
def run(program, folder):
    def records_and_counts(model, *words, documents=2, status=0):
        rows = "".join(json.dumps({"text": f"{n}" * (n % 7 + 1)}) + "\n" for n in range(documents))
        command = [program, "--model", model, "--schema", "schema.json", "--stats"]
        command += ["--input", "jsonl", "--evidence", "--threads", "1", *words]
        result = subprocess.run(command, input=rows, capture_output=True, text=True, cwd=folder)
        assert result.returncode == status, result.stderr
        if status:
            return result.stderr
        line = re.search(r"(\d+) from the drafter, (\d+) right", result.stderr)
        drafted, right = map(int, line.groups()) if line else (0, 0)
        steps = int(re.search(r"(\d+) steps", result.stderr)[1])
        return result.stdout, {"drafted": drafted, "right": right, "steps": steps}

    return records_and_counts


@pytest.mark.parametrize("model", ["qwen3.gguf", "qwen35moe.gguf"])
@pytest.mark.unsanitized
@pytest.mark.usefixtures("usual_drafts")
def test_a_good_drafter_saves_steps_and_changes_nothing(model, run):
    expected, plain = run(model, "--batch", "1")
    records, counts = run(model, "--draft", "good.gguf", "--batch", "1")
    assert records == expected
    assert 150 < counts["right"] < counts["drafted"]
    assert counts["steps"] < 0.5 * plain["steps"]
    records, counts = run(model, "--draft", "good.gguf")
    assert records == expected
    assert counts["right"] > 100


def test_a_bad_drafter_is_switched_off(run):
    records, counts = run("qwen3.gguf", "--draft", "bad.gguf", "--batch", "1", documents=8)
    assert records == run("qwen3.gguf", documents=8)[0]
    assert 0 < counts["drafted"] < counts["steps"] / 5


def test_a_drafter_that_overflows_changes_nothing(run, tmp_path):
    drafter = copying_drafter()
    drafter.tensors["enc.output_norm.weight"] = np.full(64, 3e38, np.float32)
    records, counts = run("qwen35moe.gguf", "--draft", drafter.save(tmp_path / "d.gguf"))
    assert (records, counts["drafted"] > 0) == (run("qwen35moe.gguf")[0], True)


def test_a_drafter_takes_the_place_of_a_multi_token_head(run, tmp_path):
    drafter, model = copying_drafter(), FIXTURES / "qwen35/model.gguf"
    drafter.keys["dflash.target_layers"] = [0, 1]
    records, counts = run(model, "--draft", drafter.save(tmp_path / "d.gguf"), "--batch", "1")
    assert (records, counts["drafted"] > 0) == (run(model)[0], True)


def test_drafters_do_not_share_a_cached_prefix(run, tmp_path, monkeypatch):
    monkeypatch.setenv("EXTRACT_CACHE", str(tmp_path))
    for words in [[], ["--draft", "good.gguf"], ["--draft", "bad.gguf"], ["--draft", "good.gguf"]]:
        run("qwen3.gguf", *words, documents=1)
    assert len(list(tmp_path.glob("prefixes/*.state"))) == 3


def test_the_memory_limit_counts_the_drafter(run):
    def least(*words):
        said = run("qwen3.gguf", "--memory", "1M", *words, status=3)
        return int(re.search(r"needs at least (\d+) MiB", said)[1])

    assert least("--draft", DRAFTER / "checkpoint") > least()


def test_options_that_contradict_it(run):
    words = "qwen3.gguf", "--draft", "good.gguf"
    assert "give --draft or --no-draft, not both" in run(*words, "--no-draft", status=2)
    assert "give --draft to 'extract serve'" in run(*words, "--server", "unused", status=2)
    assert "cannot use the drafter: none" in run("qwen3.gguf", "--draft", "none", status=3)
