"""A DFlash drafter gives llama.cpp's logits, and a wrong one is refused by name."""

import json

import numpy as np
import pytest
from drafter_models import DRAFTER, IS_CAUSAL, block_logits, deepened, variant
from fixture_models import FIXTURES, Gguf, mean_kl, run_logits


@pytest.mark.parametrize("name", IS_CAUSAL)
def test_logits_are_those_of_llama_cpp(name, tmp_path):
    drafter, stored = variant(name).save(tmp_path / "d.gguf"), np.load(DRAFTER / "blocks.npz")
    found = block_logits(drafter, tmp_path, "--floats")
    expected = (stored[name] * stored["step"]).reshape(found.shape)
    assert np.abs(found - expected).max() < 0.02  # our keys and values are halves
    assert mean_kl(expected, block_logits(drafter, tmp_path)) < 0.01
    assert mean_kl(expected, block_logits(drafter, tmp_path, "--kv-cache", "q8")) < 0.01


def test_a_checkpoint_gives_the_logits_of_its_gguf_file(tmp_path):
    expected = block_logits(DRAFTER / "model.gguf", tmp_path).tobytes()
    assert block_logits(DRAFTER / "checkpoint", tmp_path).tobytes() == expected

    # As newer drafters are published.
    config = json.loads((DRAFTER / "checkpoint/config.json").read_text())
    config["dflash_config"]["block_size"] = config.pop("block_size")
    config["rope_parameters"] = {"rope_type": "default", "rope_theta": config.pop("rope_theta")}
    (tmp_path / "new").mkdir()
    (tmp_path / "new/config.json").write_text(json.dumps(config))
    (tmp_path / "new/model.safetensors").symlink_to(DRAFTER / "checkpoint/model.safetensors")
    assert block_logits(tmp_path / "new", tmp_path).tobytes() == expected


def refusal(model, drafter, scratch):
    options = "--draft", drafter, "--cache", scratch / "cache"
    run = run_logits(model, np.arange(3), scratch, *options)
    assert run.returncode == 1
    return run.stderr


def test_a_drafter_for_another_model_is_refused(tmp_path):
    drafter = DRAFTER / "model.gguf"
    for model, cause in [("qwen3", "the model has 2"), ("gemma4", "the model's is 32")]:
        said = refusal(FIXTURES / model / "model.gguf", drafter, tmp_path)
        assert "was made for another model" in said
        assert f"{cause}; use this model's own drafter" in said


def test_a_model_and_its_drafter_cannot_change_places(tmp_path):
    model = deepened("qwen3", 3).save(tmp_path / "model.gguf")
    for other in [model, FIXTURES / "qwen3/checkpoint"]:
        assert "this is not a DFlash drafter" in refusal(model, other, tmp_path)
    assert "give the drafter's GGUF file itself" in refusal(model, tmp_path, tmp_path)
    for drafter in [DRAFTER / "model.gguf", DRAFTER / "checkpoint"]:
        block_logits(drafter, tmp_path, "--cache", str(tmp_path / "cache"))
        assert "this is a drafter" in refusal(drafter, drafter, tmp_path)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("tokenizer.ggml.tokens", ["a"] * 330, "it has 330 tokens, and the model has 320"),
        ("tokenizer.ggml.mask_token_id", 320, "no mask token"),
        ("dflash.target_layers", [2, 1], "ascending"),
        ("dflash.target_layers", [0, 1, 2], "fc.weight is 64 x 128"),
        ("dflash.block_size", 1, "block size"),
        ("dflash.attention.sliding_window_pattern", [True], "lacks some layers"),
        ("markov_w1.weight", np.ones((320, 32), np.float32), "not DSpark"),
        ("fc.weight", np.zeros((64, 128), np.float32), "only zeros"),
    ],
)
def test_a_drafter_that_cannot_work_is_refused(key, value, cause, tmp_path):
    drafter = Gguf("dflash")
    (drafter.tensors if key.endswith(".weight") else drafter.keys)[key] = value
    model = FIXTURES / "qwen35-ratio3/model.gguf"
    assert cause in refusal(model, drafter.save(tmp_path / "d.gguf"), tmp_path)
