"""The multi-token head changes no byte of an answer, and is used only while it is right."""

import json
import re
import subprocess

import numpy as np
import pytest
from changed_models import model_with_head

TEXT = {"type": "string", "minLength": 60, "maxLength": 60}
SCHEMA = {"type": "object", "properties": {"a": TEXT, "b": TEXT}, "required": ["a", "b"]}


@pytest.fixture
def run(program, tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))

    def records_and_counts(model, *words, documents=3):
        rows = "".join(json.dumps({"text": f"{n}" * (n % 7 + 1)}) + "\n" for n in range(documents))
        command = [program, "--model", model, "--schema", tmp_path / "schema.json", "--stats"]
        command += ["--input", "jsonl", "--evidence", "--threads", "1", *words]
        result = subprocess.run(command, input=rows, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        head = re.search(r"(\d+) from the multi-token head, (\d+) right", result.stderr)
        drafted, right = map(int, head.groups()) if head else (0, 0)
        steps = int(re.search(r"(\d+) steps", result.stderr)[1])
        return result.stdout, {"drafted": drafted, "right": right, "steps": steps}

    return records_and_counts


@pytest.mark.parametrize("family", ["qwen35", "qwen35moe"])
@pytest.mark.unsanitized
@pytest.mark.usefixtures("usual_drafts")
def test_a_good_head_saves_steps_and_changes_nothing(family, run, tmp_path):
    model = model_with_head(family, 1).save(tmp_path / "model.gguf")
    expected, plain = run(model, "--no-draft", "--batch", "1")
    assert plain["drafted"] == 0
    records, counts = run(model, "--batch", "1")
    assert records == expected
    assert 0 < counts["right"] < counts["drafted"]
    assert counts["steps"] < 0.8 * plain["steps"]
    for words in [["--batch", "2"], ["--no-cache"]]:
        records, counts = run(model, *words)
        assert records == expected
        assert counts["right"] > 0


def test_a_bad_head_is_switched_off(run, tmp_path):
    model = model_with_head("qwen35", -1).save(tmp_path / "model.gguf")
    records, counts = run(model, "--batch", "1", documents=20)
    assert records == run(model, "--no-draft", documents=20)[0]
    assert 0 < counts["drafted"] < counts["steps"] / 20


def test_a_head_that_lacks_a_tensor_is_left_out(run, tmp_path):
    model = model_with_head("qwen35", 1)
    expected, _ = run(model.save(tmp_path / "whole.gguf"))
    del model.tensors["blk.2.nextn.hnorm.weight"]
    records, counts = run(model.save(tmp_path / "partial.gguf"))
    assert (records, counts["drafted"]) == (expected, 0)


DAMAGE = {
    "zeros": np.zeros_like,
    "no number": lambda values: np.full_like(values, np.nan),
    "another shape": lambda values: values[..., : values.shape[-1] // 2].copy(),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("tensor", ["nextn.hnorm", "nextn.eh_proj", "ffn_up_exps"])
def test_a_damaged_head_is_left_out(tensor, damage, run, tmp_path):
    model, name = model_with_head("qwen35moe", 1), f"blk.2.{tensor}.weight"
    expected, _ = run(model.save(tmp_path / "whole.gguf"), documents=1)
    model.tensors[name] = DAMAGE[damage](model.tensors[name])
    for words in [[], ["--no-cache"]]:
        records, counts = run(model.save(tmp_path / "damaged.gguf"), *words, documents=1)
        assert (records, counts["drafted"]) == (expected, 0)


def test_a_head_that_overflows_changes_nothing(run, tmp_path):
    model = model_with_head("qwen35", 1)
    expected, _ = run(model.save(tmp_path / "whole.gguf"))
    model.tensors["blk.2.nextn.hnorm.weight"] = np.full(64, 3e38, np.float32)
    assert run(model.save(tmp_path / "damaged.gguf"))[0] == expected
