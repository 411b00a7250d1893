"""A drafter on the test driver gives the CPU's logits, and its drafts are accepted."""

import json
import re

import pytest
from drafter_models import DRAFTER, block_logits, copying_drafter, cycling_target
from fixture_models import helper, mean_kl

pytestmark = pytest.mark.unsanitized


def test_blocks_give_the_logits_of_the_cpu(machine, tmp_path):
    def logits_on(device):
        machine.patch.setenv("EXTRACT_DEVICE", device)
        return block_logits(DRAFTER / "model.gguf", tmp_path, "--cache", "cache")

    on_cpu = logits_on("cpu")
    machine.patch.setenv("EXTRACT_DEVICE", "ze")
    machine.trust("target.gguf", "tokens.i32", "out", "--cache", "cache", program=helper("logits"))
    assert 0 < mean_kl(on_cpu, logits_on("ze")) < 0.01


def test_two_gpus_accept_drafts(machine, tmp_path):
    text = {"type": "string", "minLength": 24, "maxLength": 24}
    (tmp_path / "schema.json").write_text(json.dumps(text))
    machine.model = cycling_target("qwen35", 4).save(tmp_path / "model.gguf")
    words = "--draft", copying_drafter().save(tmp_path / "drafter.gguf")
    machine.set(devices="bmg,bmg")
    machine.trust()
    run = machine.extract("--device", "ze:0,ze:1", *words, documents=2)
    assert run.records == machine.extract("--device", "cpu", documents=2).records
    assert int(re.search(r"from the drafter, (\d+) right", run.stderr)[1]) > 20
