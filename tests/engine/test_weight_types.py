"""Every weight type decodes bit for bit as the `gguf` package decodes it, grows by no more than
a tenth when packed, and runs in a model."""

import subprocess

import gguf
import numpy as np
import pytest
from fixture_models import Gguf, helper, logits, mean_kl, reference

FLOAT_TYPES = ["F32", "F16", "BF16"]
# Where in a block its f16 scale and minimum are.
HALVES = {
    "Q4_0": [0],
    "Q4_1": [0, 2],
    "Q5_0": [0],
    "Q5_1": [0, 2],
    "Q8_0": [0],
    "Q4_K": [0, 2],
    "Q5_K": [0, 2],
    "Q6_K": [208],
    "IQ4_NL": [0],
    "IQ4_XS": [0],
    "Q2_K": [80, 82],
    "Q3_K": [108],
    **{name: [0] for name in ("IQ1_S", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S")},
    "IQ1_M": [],  # spread over four nibbles
    "MXFP4": [],  # a power of two
}
ROWS, COLUMNS, UNREADABLE = 64, 1024, 77


def random_blocks(kind, weights, rng):
    block_weights, block_bytes = gguf.GGML_QUANT_SIZES[kind]
    return rng.integers(0, 256, (weights // block_weights, block_bytes), np.uint8)


def decode(kind, data):
    command = [helper("decode"), str(kind.value)]
    return subprocess.run(command, input=data, capture_output=True)


@pytest.mark.parametrize("name", [*FLOAT_TYPES, *HALVES])
def test_decodes_as_gguf_does(name):
    kind = gguf.GGMLQuantizationType[name]
    blocks = random_blocks(kind, ROWS * COLUMNS, np.random.default_rng(kind.value))
    if name == "MXFP4":  # the exponents that tiles hold, and a block of zeros
        blocks[:, 0] = 96 + blocks[:, 0] % 40
        blocks[0] = 0
    with np.errstate(all="ignore"):
        blocks[~np.isfinite(gguf.dequantize(blocks, kind)).all(axis=1)] = 0
    expected = gguf.dequantize(blocks, kind).ravel()

    run = decode(kind, blocks.tobytes())
    assert run.returncode == 0
    found = np.frombuffer(run.stdout, np.uint32).reshape(-1, expected.size)
    assert len(found) == (1 if name in FLOAT_TYPES else 2)
    for bits in found:
        np.testing.assert_array_equal(bits, expected.view(np.uint32))
    if name not in FLOAT_TYPES:
        assert blocks.size <= int(run.stderr) <= 1.1 * blocks.size


def test_no_readable_type_is_left_unchecked():
    kinds = gguf.GGMLQuantizationType
    readable = {kind.name for kind in kinds if decode(kind, b"").returncode != UNREADABLE}
    assert readable == {*FLOAT_TYPES, *HALVES}


def random_matrix(kind, shape, rng):
    """Blocks whose weights have a variance near 1 / columns."""
    blocks = random_blocks(kind, np.prod(shape), rng)

    def set_scales(value):
        halves = (value * signs).astype(np.float16)
        for at in HALVES[kind.name]:
            blocks[:, at : at + 2] = halves.view(np.uint8)
        if kind.name == "IQ1_M":
            nibbles = halves.view(np.uint16) >> np.arange(0, 16, 4) & 15
            blocks[:, 49::2] = blocks[:, 49::2] & 15 | nibbles << 4
        if kind.name == "MXFP4":
            blocks[:, 0] = 128 + round(np.log2(value))

    signs = rng.choice([-1.0, 1.0], (len(blocks), 1))
    set_scales(1)
    set_scales(shape[-1] ** -0.5 / gguf.dequantize(blocks, kind).std())
    return blocks.reshape(*shape[:-1], -1)


@pytest.mark.parametrize("first", [0, 5, 11])
def test_model_of_mixed_types_matches_its_floats(first, tmp_path):
    """Each matrix takes another type. Every expert is used, so that rounding cannot reroute."""
    model, rng = Gguf("qwen3moe"), np.random.default_rng(first)
    model.keys["qwen3moe.embedding_length"] = model.keys["qwen3moe.expert_feed_forward_length"] = (
        256
    )
    model.keys["qwen3moe.attention.head_count"] = model.keys["qwen3moe.attention.head_count_kv"] = 8
    model.keys["qwen3moe.expert_used_count"] = model.keys["qwen3moe.expert_count"]
    for name, values in model.tensors.items():
        if values.ndim == 1:
            model.tensors[name] = values if "_q_" in name or "_k_" in name else np.tile(values, 4)
            continue
        kind = gguf.GGMLQuantizationType[list(HALVES)[(first + len(model.types)) % len(HALVES)]]
        shape = [256 if size in (32, 64, 128) else size for size in values.shape]
        model.types[name], model.tensors[name] = kind, random_matrix(kind, shape, rng)
    tokens = reference("qwen3moe")[0][:20]
    found = logits(model.save(tmp_path / "mixed.gguf"), tokens, tmp_path, "--threads", "1")

    while model.types:
        name, kind = model.types.popitem()
        model.tensors[name] = gguf.dequantize(model.tensors[name], kind)
    floats = model.save(tmp_path / "floats.gguf")
    expected = logits(floats, tokens, tmp_path, "--floats", "--threads", "1")
    assert expected.std() > 0.5
    assert mean_kl(expected, found) < 0.001
