"""The vision towers on the test driver give the logits of transformers."""

import numpy as np
import pytest
from fixture_models import mean_kl
from vision_models import SIZES, VISION, picture, prompt_items, run_images

KL_TOLERANCE = 0.01  # as on the CPU


@pytest.mark.parametrize(("chip", "name"), [("bmg", "smolvlm"), ("mtl", "qwen3vl")])
@pytest.mark.unsanitized
def test_pixels_to_logits(machine, chip, name, tmp_path):
    machine.set(devices=chip)
    machine.patch.setenv("EXTRACT_DEVICE", "ze")
    model, expected = VISION / name / "model.gguf", np.load(VISION / name / "expected.npz")
    machine.trust(
        model, "out", "cache=cache", program=machine.program.parent / "tests/engine/images"
    )
    items = prompt_items(expected["prompt"], [picture(*size) for size in SIZES], tmp_path)
    found = run_images(model, items, expected["answer"], tmp_path, cache="cache", drafts=1)
    assert "on ze:0" in found.report
    assert mean_kl(expected["logits"], found.logits[0]) < KL_TOLERANCE
