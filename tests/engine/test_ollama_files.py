"""Qwen3.5 files in the layout of Ollama's library give the logits of transformers."""

import gguf
import numpy as np
import pytest
from fixture_models import Checkpoint, logits, mean_kl, reference
from ollama_models import convert

FLOAT_TOLERANCE = 0.01
KL_TOLERANCE = 0.005


@pytest.mark.parametrize("reorder", [True, False])
@pytest.mark.parametrize("name", ["qwen35", "qwen35-ratio3", "qwen35moe"])
def test_logits_match_transformers(name, reorder, tmp_path):
    model = convert(Checkpoint(name, tmp_path / "m"), reorder).save(tmp_path / "blob")
    tokens, expected = reference(name)
    found = logits(model, tokens, tmp_path, "--floats", "--threads", "1")
    assert np.abs(found - expected).max() < FLOAT_TOLERANCE


def test_quantised_gates(tmp_path):
    model = convert(Checkpoint("qwen35moe", tmp_path / "m"))
    for name, values in model.tensors.items():
        if name.split(".")[-2] in ("ssm_alpha", "ssm_beta", "ffn_gate_inp_shexp"):
            model.types[name] = gguf.GGMLQuantizationType.Q8_0
            model.tensors[name] = gguf.quantize(values, model.types[name])
    assert len(model.types) == 4
    tokens, expected = reference("qwen35moe")
    found = logits(model.save(tmp_path / "blob"), tokens, tmp_path, "--threads", "1")
    assert mean_kl(expected, found) < KL_TOLERANCE


def head_logits(model, tmp_path):
    tokens, expected = reference("qwen35", "mtp")
    options = ["--mtp", "--chunk", "5", "--floats", "--threads", "1"]
    return logits(model, tokens, tmp_path, *options, rows=len(expected))


def test_multi_token_head(tmp_path):
    model = convert(Checkpoint("qwen35", tmp_path / "m")).save(tmp_path / "blob")
    expected = reference("qwen35", "mtp")[1]
    assert np.abs(head_logits(model, tmp_path) - expected).max() < FLOAT_TOLERANCE


@pytest.mark.parametrize("fused", [True, False])
def test_multi_token_head_with_experts(fused, tmp_path):
    checkpoint = Checkpoint("qwen35moe", tmp_path / "m")
    tensors, dense = checkpoint.tensors, Checkpoint("qwen35", tmp_path / "dense").tensors
    tensors |= {k: v for k, v in dense.items() if k.startswith("mtp.") and "layers" not in k}
    tensors |= {
        k.replace("model.layers.1", "mtp.layers.0"): v for k, v in tensors.items() if ".1." in k
    }
    if not fused:
        prefix = "mtp.layers.0.mlp.experts."
        gate, up = np.split(tensors.pop(prefix + "gate_up_proj"), 2, axis=1)
        down = tensors.pop(prefix + "down_proj")
        for part, experts in {"gate": gate, "up": up, "down": down}.items():
            tensors |= {f"{prefix}{n}.{part}_proj.weight": e for n, e in enumerate(experts)}
    expected = head_logits(checkpoint.save(), tmp_path)
    found = head_logits(convert(checkpoint).save(tmp_path / "blob"), tmp_path)
    assert np.abs(found - expected).max() < FLOAT_TOLERANCE
