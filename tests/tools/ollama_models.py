"""Qwen3.5 checkpoints converted as Ollama's convert/convert_qwen3next.go does for its library's
files, and stores that hold them."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from fixture_models import Checkpoint, Gguf

RENAMES = {
    r"^lm_head": "output",
    r"^model(\.language_model)?\.embed_tokens": "token_embd",
    r"^model(\.language_model)?\.norm": "output_norm",
    r"^model(\.language_model)?\.layers": "blk",
    r"^model\.visual": "v",
    r"input_layernorm": "attn_norm",
    r"post_attention_layernorm": "post_attention_norm",
    r"self_attn\.o_proj": "attn_output",
    r"self_attn\.(.)_proj": r"attn_\1",
    r"self_attn\.(.)_norm": r"attn_\1_norm",
    r"linear_attn\.in_proj_qkv": "attn_qkv",
    r"linear_attn\.in_proj_z": "attn_gate",
    r"linear_attn\.in_proj_a": "ssm_alpha",
    r"linear_attn\.in_proj_b": "ssm_beta",
    r"linear_attn\.dt_bias": "ssm_dt",
    r"linear_attn\.A_log": "ssm_a",
    r"linear_attn\.(conv1d|norm)": r"ssm_\1",
    r"linear_attn\.out_proj": "ssm_out",
    r"mlp\.gate\.": "ffn_gate_inp.",
    r"mlp\.shared_expert_gate": "ffn_gate_inp_shexp",
    r"mlp\.shared_expert\.(\w+)_proj": r"ffn_\1_shexp",
    r"mlp\.experts\.down_proj": "ffn_down_exps.weight",
    r"mlp\.(\w+)_proj": r"ffn_\1",
}
SETTINGS = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.key_length": "head_dim",
    "attention.value_length": "head_dim",
    "attention.layer_norm_rms_epsilon": "rms_norm_eps",
    "expert_count": "num_experts",
    "expert_used_count": "num_experts_per_tok",
    "expert_feed_forward_length": "moe_intermediate_size",
    "expert_shared_feed_forward_length": "shared_expert_intermediate_size",
    "ssm.state_size": "linear_key_head_dim",
    "ssm.group_count": "linear_num_key_heads",
    "ssm.time_step_rank": "linear_num_value_heads",
    "ssm.conv_kernel": "linear_conv_kernel_dim",
    "full_attention_interval": "full_attention_interval",
}
NORMAL, CONTROL, USER_DEFINED = 1, 3, 4


def model_keys(config: dict[str, Any], reorder: bool) -> dict[str, Any]:
    rope = config["rope_parameters"]
    keys = {key: config[setting] for key, setting in SETTINGS.items() if setting in config}
    keys |= dict.fromkeys(
        ["mrope_sections", "rope.mrope_section", "rope.dimension_sections"], rope["mrope_section"]
    )
    keys |= {
        "attention.head_count_kv": [
            config["num_key_value_heads"] * (kind == "full_attention")
            for kind in config["layer_types"]
        ],
        "rope.freq_base": float(rope["rope_theta"]),
        "rope.dimension_count": int(config["head_dim"] * rope["partial_rotary_factor"]),
        "rope.mrope_interleaved": True,
        "ssm.inner_size": config["linear_num_value_heads"] * config["linear_value_head_dim"],
        "ssm.v_head_reordered": reorder,
    }
    family = "qwen35moe" if "num_experts" in config else "qwen35"
    return {"general.architecture": family} | {f"{family}.{k}": v for k, v in keys.items()}


def tokenizer_keys(tokenizer: dict[str, Any], size: int) -> dict[str, Any]:
    """There is no chat template, since the converter does not read chat_template.jinja."""
    tokens = {number: (text, NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for token in tokenizer["added_tokens"]:
        tokens[token["id"]] = token["content"], CONTROL if token["special"] else USER_DEFINED
    listed = [tokens[number] for number in sorted(tokens)]
    listed += [(f"[PAD{number}]", USER_DEFINED) for number in range(size - len(listed))]
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "qwen35",
        "tokenizer.ggml.tokens": [text for text, _ in listed],
        "tokenizer.ggml.token_type": [kind for _, kind in listed],
        "tokenizer.ggml.merges": [" ".join(pair) for pair in tokenizer["model"]["merges"]],
    }


def reorder_value_heads(name: str, values: np.ndarray, config: dict[str, Any]) -> np.ndarray:
    if not re.search(r"\.(attn_qkv|attn_gate|ssm_(?!norm))", name):
        return values
    heads = config["linear_num_value_heads"]
    size = config["linear_value_head_dim"] if re.search("attn_|conv1d|_out", name) else 1
    order = np.arange(heads * size).reshape(config["linear_num_key_heads"], -1, size)
    axis = 1 if "ssm_out" in name else 0
    first = values.shape[axis] - order.size
    return values.take(np.r_[:first, first + order.swapaxes(0, 1).ravel()], axis)


def rename(name: str) -> str:
    for pattern, replacement in RENAMES.items():
        name = re.sub(pattern, replacement, name)
    return name


def transform(name: str, values: np.ndarray) -> np.ndarray:
    if name.endswith("_norm.weight") and "ssm_norm" not in name:
        return values + 1
    if name.endswith(".ssm_a"):
        return np.negative(np.exp(values))
    if "ssm_conv1d" in name:
        return values.squeeze(1)
    return values.reshape(-1, *values.shape[2:]) if values.ndim > 4 else values


def convert(checkpoint: Checkpoint, reorder: bool = True) -> Gguf:
    config = checkpoint.config.get("text_config", checkpoint.config)
    model = Gguf("qwen35")
    model.keys = model_keys(config, reorder)
    model.keys |= tokenizer_keys(checkpoint.tokenizer, config["vocab_size"])
    model.tensors = {}
    for original, stored in checkpoint.tensors.items():
        name = rename(original)
        values = transform(name, stored)
        if name.endswith("mlp.experts.gate_up_proj"):
            prefix = name.removesuffix("mlp.experts.gate_up_proj")
            for part, half in zip(["gate", "up"], np.split(values, 2, axis=1), strict=True):
                model.tensors[f"{prefix}ffn_{part}_exps.weight"] = half.copy()
        else:
            model.tensors[name] = reorder_value_heads(name, values, config) if reorder else values
    return model


def add_to_store(store: Path, manifest: str, **layers: bytes) -> Path:
    """`manifest` is HOST/NAMESPACE/MODEL/TAG. Returns the manifest's file."""
    (store / "blobs").mkdir(parents=True, exist_ok=True)
    listed = []
    for kind, data in layers.items():
        digest = hashlib.sha256(data).hexdigest()
        (store / "blobs" / f"sha256-{digest}").write_bytes(data)
        media_type = f"application/vnd.ollama.image.{kind}"
        listed.append({"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(data)})
    path = store / "manifests" / manifest
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"schemaVersion": 2, "layers": listed}))
    return path
