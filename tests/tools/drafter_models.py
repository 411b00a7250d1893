"""DFlash drafters and their targets, made from the fixtures."""

from pathlib import Path

import numpy as np
from fixture_models import FIXTURES, Gguf, logits, reference

DRAFTER = FIXTURES / "dflash"
CHUNK, WIDTH = 13, 64
# The fixture's first layer has a window and so is causal, and its second sees the whole block.
# llama.cpp runs all layers in one way, so each variant leaves one way that counts.
IS_CAUSAL = {"no_window": False, "first_layer": True, "second_layer": False}
LETTERS = "wxyz"


def deepened(name: str, layers: int) -> Gguf:
    """A fixture of two layers, which are repeated."""
    model = Gguf(name)
    family = model.keys["general.architecture"]
    model.keys[f"{family}.block_count"] = layers
    model.keys.pop(f"{family}.nextn_predict_layers", None)
    for key in [key for key in model.keys if key.endswith("recurrent_layers")]:
        del model.keys[key]
    stored = model.tensors
    model.tensors = {key: values for key, values in stored.items() if key[:4] != "blk."}
    for layer in range(layers):
        own = {key[6:]: v for key, v in stored.items() if key[:6] == f"blk.{layer % 2}."}
        model.tensors |= {f"blk.{layer}.{key}": values for key, values in own.items()}
    return model


def without_window() -> Gguf:
    drafter = Gguf("dflash")
    drafter.keys = {key: v for key, v in drafter.keys.items() if "sliding_window" not in key}
    return drafter


def variant(name: str) -> Gguf:
    if name == "no_window":
        return without_window()
    drafter = Gguf("dflash")
    drafter.tensors[f"blk.{int(name == 'first_layer')}.attn_output.weight"] *= 1e-5
    return drafter


def block_logits(drafter: Path, scratch: Path, *options: str) -> np.ndarray:
    """Ours for the masks of a block after every CHUNK tokens, as in blocks.npz."""
    target = scratch / "target.gguf"
    if not target.exists():
        deepened("qwen3", 3).save(target)
    words = "--draft", str(drafter), "--chunk", str(CHUNK), *options
    tokens, expected = reference("qwen3")
    return logits(target, tokens, scratch, *words, rows=1).reshape(-1, expected.shape[-1])


def cycling_target(name: str, layers: int = 8) -> Gguf:
    """Within a string it writes LETTERS over and over, since its layers add little to an embedding.

    A letter's embedding has one of the first dimensions, and every token's has the last.
    """
    model, count = deepened(name, layers), len(LETTERS)
    letters = [model.keys["tokenizer.ggml.tokens"].index(letter) for letter in LETTERS]
    embedding = model.tensors["token_embd.weight"]
    embedding *= 16 / embedding.std()
    embedding[:, :count], embedding[:, -1] = 0, 128
    embedding[letters, :count] = 128 * np.eye(count)
    head = np.random.default_rng(0).normal(size=embedding.shape).astype(np.float32) / 50
    head[letters, :count], head[letters, -1] = np.roll(np.eye(count), 1, axis=0), 1
    model.tensors["output.weight"] = head
    model.tensors["output_norm.weight"] = np.ones(WIDTH, np.float32)
    return model


def copying_drafter(distance: int = len(LETTERS) + 1) -> Gguf:
    """For a cycling_target. A mask takes the letter `distance` places back from the target's hidden
    states, and the head gives the letter after that. It is wrong where that place holds a mask."""
    drafter, size = without_window(), 32
    settings = {"block_count": 1, "block_size": 8, "feed_forward_length": size}
    settings |= {"attention.head_count": 1, "attention.head_count_kv": 1}
    drafter.keys |= {f"dflash.{key}": value for key, value in settings.items()}
    angles = -distance * drafter.keys["dflash.rope.freq_base"] ** -np.linspace(0, 1, 16, False)
    last, letters = np.eye(WIDTH)[-1], np.eye(size, WIDTH) * (np.arange(WIDTH) < len(LETTERS))
    tensors = {
        "fc": np.tile(np.eye(WIDTH), 2),
        "enc.output_norm": np.ones(WIDTH),
        "output_norm": np.ones(WIDTH),
        "blk.0.attn_norm": np.ones(WIDTH),
        "blk.0.attn_q": np.outer([*np.cos(angles), *np.sin(angles)], last),
        "blk.0.attn_k": np.outer([1] * 16 + [0] * 16, last),
        "blk.0.attn_q_norm": np.full(size, 30),
        "blk.0.attn_k_norm": np.ones(size),
        "blk.0.attn_v": letters,
        "blk.0.attn_output": 32 * letters.T,
        "blk.0.ffn_norm": np.ones(WIDTH),
        "blk.0.ffn_gate": letters,
        "blk.0.ffn_up": letters,
        "blk.0.ffn_down": letters.T / 1000,
    }
    drafter.tensors = {
        f"{key}.weight": np.ascontiguousarray(values, np.float32) for key, values in tensors.items()
    }
    return drafter
