"""The vision towers on the test driver give the logits of the CPU with float weights."""

import pytest
from fixture_models import mean_kl
from vision_models import SIZES, VISION, image_item, picture, run_images

KL_TOLERANCE = 0.01  # as for the CPU against transformers


@pytest.mark.parametrize(
    ("chip", "name", "tokens"), [("bmg", "qwen3vl", 12), ("mtl", "smolvlm", 19)]
)
@pytest.mark.unsanitized
def test_pixels_to_logits(machine, chip, name, tokens, tmp_path):
    model, answer = VISION / name / "model.gguf", [7, 8, 9]
    items = ["5"]
    for i, size in enumerate(SIZES[:2]):
        items += [image_item(picture(*size), tmp_path / f"{i}.rgb", tokens), "6"]
    machine.patch.setenv("EXTRACT_DEVICE", "cpu")
    expected = run_images(model, items, answer, tmp_path, floats=1)
    machine.set(devices=chip)
    machine.patch.setenv("EXTRACT_DEVICE", "ze")
    machine.trust(
        model, "out", "cache=cache", program=machine.program.parent / "tests/engine/images"
    )
    found = run_images(model, items, answer, tmp_path, cache="cache", drafts=1)
    assert "on ze:0" in found.report
    assert mean_kl(expected.logits[0], found.logits[0]) < KL_TOLERANCE
