"""GPTQ checkpoints give the weights that llama.cpp's converter finds in them, bit for bit."""

import json
import subprocess

import numpy as np
import pytest
from fixture_models import FIXTURES, helper, logits, mean_kl, reference, run_logits
from gptq_models import WAYS, digest, gptq_checkpoint

DIGESTS = json.loads((FIXTURES / "gptq.json").read_text())
UP = "model.layers.0.mlp.experts.1.up_proj."
QUERY = "model.layers.0.self_attn.q_proj."


def decode(folder):
    """The digest of layer 0's matrices, and the bits a weight of each one's tiles."""
    run = subprocess.run([helper("decode"), folder], capture_output=True, check=True)
    return digest([run.stdout]), [float(word) for word in run.stderr.split()[::2]]


@pytest.mark.parametrize(("way", "bits"), list(zip(WAYS, [4.5, 5, 4.5, 4.5, 32, 32], strict=True)))
def test_decodes_as_llama_cpp_does(way, bits, tmp_path):
    found, formats = decode(gptq_checkpoint(way, tmp_path / "m").save())
    assert found == DIGESTS[way]
    assert formats[0] == bits
    assert formats[-2] == (5 if bits == 4.5 and way != "symmetric" else bits)  # mixed experts


@pytest.mark.parametrize("way", ["asymmetric", "whole rows"])
def test_empty_biases_and_no_column_order(way, tmp_path):
    model = gptq_checkpoint(way, tmp_path / "m")
    for key in [key.removesuffix("g_idx") for key in model.tensors if key.endswith("g_idx")]:
        del model.tensors[key + "g_idx"]
        model.tensors[key + "bias"] = np.zeros(model.tensors[key + "scales"].shape[1], np.float16)
    assert decode(model.save())[0] == DIGESTS[way]


def test_whole_zero_points_under_the_old_label(tmp_path):
    model = gptq_checkpoint("symmetric", tmp_path / "m")
    for key in [key for key in model.tensors if key.endswith("qzeros")]:
        model.tensors[key].view(np.uint8).fill(0x88)
    assert decode(model.save())[0] == DIGESTS["symmetric"]


@pytest.mark.parametrize("way", ["asymmetric", "reordered"])
def test_logits_stay_near_the_original(way, tmp_path):
    tokens, expected = reference("qwen3moe")
    found = logits(gptq_checkpoint(way, tmp_path / "m").save(), tokens, tmp_path)
    assert mean_kl(expected, found) < 0.1 * mean_kl(expected, expected[::-1])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m: m.config["quantization_config"].update(bits=8), "GPTQ with 8 bits"),
        (lambda m: m.config["quantization_config"].update(format="marlin"), "layout marlin"),
        (lambda m: m.config.pop("quantization_config"), "does not say how"),
        (lambda m: m.tensors[QUERY + "scales"].fill(0), "only zeros"),
        (lambda m: m.tensors.pop(UP + "qzeros"), "lacks its qzeros"),
        (lambda m: m.tensors[UP + "g_idx"].put(5, 2), "damaged"),
        (lambda m: m.tensors[UP + "g_idx"].put(5, -1), "damaged"),
        (lambda m: m.tensors.update({UP + "qzeros": np.zeros((2, 8), np.int32)}), "4 bits"),
        (lambda m: m.tensors.update({UP + "scales": np.zeros((2, 32), np.int32)}), "4 bits"),
        (lambda m: m.tensors.update({UP + "bias": np.ones(32, np.float16)}), "bias is not"),
    ],
)
def test_refused(change, words, tmp_path):
    model = gptq_checkpoint("asymmetric", tmp_path / "m")
    change(model)
    run = run_logits(model.save(), np.zeros(1), tmp_path)
    assert run.returncode == 1
    assert words in run.stderr
