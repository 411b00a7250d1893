"""A drafter on the test driver gives the CPU's logits, and its drafts are accepted."""

import json
import re

import pytest
from drafter_models import DRAFTER, block_logits, copying_drafter, cycling_target
from fixture_models import Gguf, helper, mean_kl

pytestmark = pytest.mark.unsanitized


def test_blocks_give_the_logits_of_the_cpu(machine, tmp_path):
    def logits_on(device, drafter):
        machine.patch.setenv("EXTRACT_DEVICE", device)
        return block_logits(drafter, tmp_path, "--cache", "cache")

    both_ways = Gguf("dflash")
    both_ways.keys["dflash.attention.causal"] = False
    drafters = DRAFTER / "model.gguf", both_ways.save(tmp_path / "d.gguf")
    on_cpu = [logits_on("cpu", drafter) for drafter in drafters]
    machine.patch.setenv("EXTRACT_DEVICE", "ze")
    machine.trust("target.gguf", "tokens.i32", "out", "--cache", "cache", program=helper("logits"))
    for expected, drafter in zip(on_cpu, drafters, strict=True):
        assert 0 < mean_kl(expected, logits_on("ze", drafter)) < 0.01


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
