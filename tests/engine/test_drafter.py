"""A DFlash drafter gives llama.cpp's logits, and a wrong one is refused by name."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from drafter_models import DRAFTER, IS_CAUSAL, block_logits, deepened, variant, without_window
from fixture_models import FIXTURES, Gguf, mean_kl, run_logits


@pytest.mark.parametrize("name", IS_CAUSAL)
def test_logits_are_those_of_llama_cpp(name, tmp_path):
    drafter, stored = variant(name).save(tmp_path / "d.gguf"), np.load(DRAFTER / "blocks.npz")
    found = block_logits(drafter, tmp_path, "--floats")
    expected = (stored[name] * stored["step"]).reshape(found.shape)
    assert np.abs(found - expected).max() < 0.02  # our keys and values are halves
    assert mean_kl(expected, block_logits(drafter, tmp_path)) < 0.01
    assert mean_kl(expected, block_logits(drafter, tmp_path, "--kv-cache", "q8")) < 0.01


def checkpoint_with(scratch, own=None, **top):
    """The fixture's folder, with other settings in dflash_config and at the top."""
    config = json.loads((DRAFTER / "checkpoint/config.json").read_text())
    config["dflash_config"] |= own or {}
    folder = Path(tempfile.mkdtemp(dir=scratch))
    config = {key: value for key, value in (config | top).items() if value is not None}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").symlink_to(DRAFTER / "checkpoint/model.safetensors")
    return folder


def gguf_with(scratch, keys):
    drafter = Gguf("dflash")
    drafter.keys |= {f"dflash.{key}": value for key, value in keys.items()}
    return drafter.save(Path(tempfile.mkdtemp(dir=scratch), "d.gguf"))


def test_a_checkpoint_gives_the_logits_of_its_gguf_file(tmp_path):
    expected = block_logits(DRAFTER / "model.gguf", tmp_path).tobytes()
    assert block_logits(DRAFTER / "checkpoint", tmp_path).tobytes() == expected

    # As newer drafters are published.
    rope = {"rope_type": "default", "rope_theta": 80.0}
    moved = {"block_size": None, "rope_theta": None, "rope_parameters": rope}
    newer = checkpoint_with(tmp_path, {"block_size": 6}, **moved)
    assert block_logits(newer, tmp_path).tobytes() == expected

    # These leave the largest logit where it is.
    capped = gguf_with(tmp_path, {"final_logit_softcapping": 30.0, "logit_scale": 0.2})
    assert block_logits(capped, tmp_path).tobytes() == expected


@pytest.mark.unsanitized
def test_a_drafter_may_say_which_layers_are_causal(tmp_path):
    """A window that hides nothing leaves only that difference between the kinds of layer."""
    wide, sliding = 8000, ["sliding_attention"] * 2
    both_ways = [
        without_window().save(tmp_path / "d.gguf"),  # whose logits are llama.cpp's
        gguf_with(tmp_path, {"attention.causal": False, "attention.sliding_window": wide}),
        checkpoint_with(tmp_path, is_causal=False, sliding_window=wide),
        checkpoint_with(tmp_path, layer_types=None, use_sliding_window=False),
    ]
    causal = [
        checkpoint_with(tmp_path, layer_types=sliding, sliding_window=wide),
        gguf_with(tmp_path, {"attention.causal": True, "attention.sliding_window": 0}),
        checkpoint_with(tmp_path, {"causal": True, "swa_window_size": wide}),
    ]
    windowed = [
        checkpoint_with(tmp_path, layer_types=sliding, is_causal=False),
        checkpoint_with(tmp_path, {"use_swa": True}, layer_types=["full_attention"] * 2),
    ]
    found = [
        {block_logits(drafter, tmp_path).tobytes() for drafter in alike}
        for alike in (both_ways, causal, windowed)
    ]
    assert [len(each) for each in [*found, set.union(*found)]] == [1, 1, 1, 3]


def refusal(model, drafter, scratch):
    options = "--draft", drafter, "--cache", scratch / "cache"
    run = run_logits(model, np.arange(3), scratch, *options)
    assert run.returncode == 1
    return run.stderr


def test_a_drafter_for_another_model_is_refused(tmp_path):
    drafter = DRAFTER / "model.gguf"
    shallow = deepened("qwen3", 1).save(tmp_path / "model.gguf")
    for model, cause in [(shallow, "has 1"), (FIXTURES / "gemma4/model.gguf", "model's is 32")]:
        said = refusal(model, drafter, tmp_path)
        assert "was made for another model" in said
        assert f"{cause}; use this model's own drafter" in said
    # The output of the last layer is this model's own.
    assert "which prompts skip" in refusal(FIXTURES / "qwen3/model.gguf", drafter, tmp_path)


def test_a_checkpoint_with_a_setting_that_we_lack_is_refused(tmp_path):
    model = FIXTURES / "qwen35-ratio3/model.gguf"
    for key, value in [("attention_value_scale", 0.6), ("rope_is_neox_style", False)]:
        assert key in refusal(model, checkpoint_with(tmp_path, {key: value}), tmp_path)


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
        ("dflash.attention.value_scale", 0.6, "a scale of the values"),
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
