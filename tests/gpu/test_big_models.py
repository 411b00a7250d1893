"""What big models bring to a GPU: a multi-token head, the 8-bit KV cache, extreme weights."""

import numpy as np
import pytest
from changed_models import nemotron_of_extremes
from fixture_models import FIXTURES, helper, logits, mean_kl, reference

KL_TOLERANCE = 0.005


@pytest.fixture
def on_gpu(machine, monkeypatch):
    monkeypatch.setenv("EXTRACT_DEVICE", "ze")

    def run(name, tokens, *options, model=None, **rows):
        model = model or FIXTURES / name / "model.gguf"
        options = (*options, "--cache", "cache")
        tokens.astype(np.int32).tofile("tokens.i32")
        if not machine.kernels.exists():
            machine.trust(model, "tokens.i32", "logits.f32", *options, program=helper("logits"))
        return logits(model, tokens, machine.folder, *options, **rows)

    return run


def test_multi_token_head(on_gpu):
    tokens, expected = reference("qwen35", "mtp")
    found = on_gpu("qwen35", tokens, "--mtp", "--chunk", "5", rows=len(expected))
    assert mean_kl(expected, found) < KL_TOLERANCE


def test_a_cache_of_bytes(on_gpu):
    tokens, expected = reference("qwen3")
    found = on_gpu("qwen3", tokens, "--kv-cache", "q8")
    assert mean_kl(expected, found) < KL_TOLERANCE
    assert not np.array_equal(found, on_gpu("qwen3", tokens))


@pytest.mark.unsanitized
def test_nemotron_with_extreme_weights(on_gpu, monkeypatch, tmp_path):
    """In floats, since one changed choice of experts would outweigh all else."""
    model = nemotron_of_extremes().save(tmp_path / "model.gguf")
    tokens = reference("nemotronmoe")[0][:40]
    found = on_gpu("nemotronmoe", tokens, "--floats", model=model)
    monkeypatch.setenv("EXTRACT_DEVICE", "cpu")
    assert mean_kl(logits(model, tokens, tmp_path, "--floats"), found) < 1e-4
