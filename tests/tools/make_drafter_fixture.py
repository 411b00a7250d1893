"""Writes tests/fixtures/dflash: a tiny random drafter, with the logits that llama.cpp gives.

    make_drafter_fixture.py PATH/TO/convert_hf_to_gguf.py ORACLE

ORACLE is a program over libllama: `ORACLE TARGET DRAFTER TOKENS.i32 OUT.f32 CHUNK CAUSAL`. After
each chunk of all tokens but the last, it feeds and runs the drafter as common/speculative.cpp does,
and writes the masks' logits. CAUSAL goes to llama_set_causal_attn.
"""

import importlib
import json
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from drafter_models import CHUNK, DRAFTER, IS_CAUSAL, WIDTH, deepened, variant
from fixture_models import FIXTURES, reference
from safetensors.torch import save_file

LOGIT_STEP = 2.0**-10
CONFIG = {
    "architectures": ["DFlashDraftModel"],
    "model_type": "qwen3",
    "block_size": 6,
    "dflash_config": {"mask_token_id": 308, "target_layer_ids": [0, 1]},
    "num_target_layers": 3,
    "vocab_size": 320,
    "hidden_size": WIDTH,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "layer_types": ["sliding_attention", "full_attention"],
    "use_sliding_window": True,
    "sliding_window": 24,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 0.02,
    "rope_theta": 80.0,
    "tie_word_embeddings": False,
}
LAYER = {
    "input_layernorm": [WIDTH],
    "self_attn.q_proj": [128, WIDTH],
    "self_attn.k_proj": [64, WIDTH],
    "self_attn.v_proj": [64, WIDTH],
    "self_attn.o_proj": [WIDTH, 128],
    "self_attn.q_norm": [32],
    "self_attn.k_norm": [32],
    "post_attention_layernorm": [WIDTH],
    "mlp.gate_proj": [96, WIDTH],
    "mlp.up_proj": [96, WIDTH],
    "mlp.down_proj": [WIDTH, 96],
}


def random_weight(shape: list[int]) -> torch.Tensor:
    values = torch.randn(shape)
    return (1 + values / 4 if len(shape) == 1 else values / shape[1] ** 0.5).bfloat16()


def save_checkpoint(folder: Path) -> None:
    torch.manual_seed(0)
    shapes = {"fc": [WIDTH, 2 * WIDTH], "hidden_norm": [WIDTH], "norm": [WIDTH]}
    shapes |= {f"layers.{n}.{name}": shape for n in range(2) for name, shape in LAYER.items()}
    folder.mkdir(parents=True, exist_ok=True)
    weights = {f"{name}.weight": random_weight(shape) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG, indent=2) + "\n")


def convert(converter: Path, folder: Path, path: Path) -> None:
    arguments = [str(converter), str(folder), "--outtype", "bf16", "--outfile", str(path)]
    arguments += ["--target-model-dir", str(FIXTURES / "qwen3" / "checkpoint")]
    sys.path.insert(0, str(converter.parent))
    base = importlib.import_module("conversion.base")
    with (
        mock.patch.object(sys, "argv", [*arguments, "--model-name", "dflash"]),
        mock.patch.object(base.TextModel, "get_vocab_base_pre", return_value="qwen2"),
    ):
        runpy.run_path(str(converter), run_name="__main__")


def save_logits(oracle: Path, scratch: Path) -> None:
    target = deepened("qwen3", 3).save(scratch / "target.gguf")
    tokens, out = scratch / "tokens.i32", scratch / "logits.f32"
    reference("qwen3")[0].astype(np.int32).tofile(tokens)
    steps = {}
    for name, is_causal in IS_CAUSAL.items():
        drafter = variant(name).save(scratch / "drafter.gguf")
        words = oracle, target, drafter, tokens, out, CHUNK, int(is_causal)
        subprocess.run(list(map(str, words)), check=True)
        steps[name] = (np.fromfile(out, np.float32) / LOGIT_STEP).round().astype(np.int16)
    np.savez(DRAFTER / "blocks.npz", allow_pickle=False, step=LOGIT_STEP, **steps)


def main() -> None:
    converter, oracle = map(Path, sys.argv[1:])
    save_checkpoint(DRAFTER / "checkpoint")
    convert(converter, DRAFTER / "checkpoint", DRAFTER / "model.gguf")
    with tempfile.TemporaryDirectory() as scratch:
        save_logits(oracle, Path(scratch))


if __name__ == "__main__":
    main()
