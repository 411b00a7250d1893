"""Writes the tiny random models of tests/fixtures, with the logits that transformers gives.

    make_fixtures.py PATH/TO/convert_hf_to_gguf.py [NAME ...]

Needs torch, transformers and a checkout of llama.cpp, whose converter writes the GGUF files.
"""

import argparse
import contextlib
import copy
import importlib
import json
import math
import runpy
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import gguf
import gptq_models
import numpy as np
import torch
import transformers
import vocabularies
from family_variants import ROWS, VARIANTS
from safetensors.torch import load_file, save_file

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
VOCABULARY, TRAINED_TOKENS, POSITIONS = 320, 304, 70
PAGE, FAR_PAGES, MTP_CHUNK = 32, 4096, 5
LOGIT_STEP = 2.0**-10
ROUTING_MARGIN = 0.15

WORDS = """the and of to in is it for on with total date name null true false invoice number
system user assistant": ",{" "}"""
TURNS = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}"
)
THINK = "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}"

# A small RoPE base turns every pair within 70 positions, and a large epsilon shows in the logits.
COMMON: dict[str, Any] = {
    "vocab_size": VOCABULARY,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 0.05,
    "rope_parameters": {"rope_type": "default", "rope_theta": 50.0},
}
HYBRID: dict[str, Any] = {
    "layer_types": ["linear_attention", "full_attention"],
    "full_attention_interval": 2,
    "linear_key_head_dim": 32,
    "linear_value_head_dim": 32,
    "rope_parameters": COMMON["rope_parameters"]
    | {"partial_rotary_factor": 0.25, "mrope_section": [2, 1, 1], "mrope_interleaved": True},
}
ROUTED: dict[str, Any] = {"num_experts": 5, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
VISION: dict[str, Any] = {
    "depth": 1,
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_heads": 1,
    "patch_size": 2,
    "out_hidden_size": 64,
    "num_position_embeddings": 4,
}
TOWER: dict[str, Any] = {
    "num_hidden_layers": 1,
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_attention_heads": 1,
    "patch_size": 2,
    "image_size": 4,
}
SMALL: dict[str, Any] = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "tie_word_embeddings": True,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": None,
}
# For converters that take a head to be an even share of the width.
EVEN_HEADS: dict[str, Any] = {"hidden_size": 64}
GRANITE: dict[str, Any] = EVEN_HEADS | {
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.4,
    "attention_multiplier": 0.1,
    "logits_scaling": 1.7,
}
SLIDING, FULL = "sliding_attention", "full_attention"
GEMMA4: dict[str, Any] = {
    "sliding_window": 21,
    "pad_token_id": 0,
    "final_logit_softcapping": 6.0,
    "rope_parameters": {
        SLIDING: {"rope_type": "default", "rope_theta": 20.0},
        FULL: {"rope_type": "proportional", "rope_theta": 50.0, "partial_rotary_factor": 0.25},
    },
}
# transformers raises a prompt's steps to time_step_min, but not an answer's. llama.cpp raises none.
NEMOTRON: dict[str, Any] = {
    "ssm_state_size": 64,
    "layer_norm_epsilon": 0.05,
    "time_step_min": 1e-20,
    "tie_word_embeddings": False,
}
RENAMED_ON_SAVING = ("gemma4", "gemma4_text", "granitemoehybrid", "nemotron_h")
PUBLISHED_KEYS = (
    "global_head_dim",
    "num_global_key_value_heads",
    "layer_types",
    "hybrid_override_pattern",
    "num_hidden_layers",
)


def rope(kind: str, **parameters: Any) -> dict[str, Any]:
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 50.0, **parameters}}


@dataclass(frozen=True)
class Recipe:
    model_type: str
    tokenizer: str
    settings: dict[str, Any]
    thinks: bool = True
    vision: dict[str, Any] | None = None  # the settings of a tower
    saving: dict[str, Any] = field(default_factory=dict)
    has_mtp: bool = False
    norms_lack_one: bool = False
    wrapper: dict[str, Any] = field(default_factory=dict)  # settings beside the tower's


def small(model_type: str, settings: dict[str, Any], **more: Any) -> Recipe:
    return Recipe(model_type, "qwen2", SMALL | settings, thinks=False, **more)


RECIPES = {
    "qwen35": Recipe(
        "qwen3_5",
        "qwen35",
        HYBRID
        | {"linear_num_key_heads": 3, "linear_num_value_heads": 6, "tie_word_embeddings": True},
        vision=VISION,
        has_mtp=True,
        norms_lack_one=True,
    ),
    "qwen35-ratio3": Recipe(
        "qwen3_5_text",
        "qwen35",
        HYBRID
        | {"linear_num_key_heads": 2, "linear_num_value_heads": 6, "intermediate_size": 32}
        | {"num_hidden_layers": 3, "layer_types": [*HYBRID["layer_types"], "linear_attention"]},
        saving={"max_shard_size": "150KB"},
        norms_lack_one=True,
    ),
    "qwen35moe": Recipe(
        "qwen3_5_moe_text",
        "qwen35",
        HYBRID
        | ROUTED
        | {"linear_num_key_heads": 2, "linear_num_value_heads": 2, "linear_value_head_dim": 64}
        | {"shared_expert_intermediate_size": 64},
        saving={"save_original_format": False},  # keeps the experts fused
        norms_lack_one=True,
    ),
    "qwen3": Recipe("qwen3", "qwen2", {"head_dim": 64, "tie_word_embeddings": True}),
    "qwen3moe": Recipe("qwen3_moe", "qwen2", ROUTED | {"norm_topk_prob": True}),
    "qwen2": Recipe(
        "qwen2",
        "qwen2",
        {"hidden_size": 96, "num_attention_heads": 3, "num_key_value_heads": 1}
        | {"intermediate_size": 64},
        thinks=False,
    ),
    "llama": Recipe("llama", "smollm", {"tie_word_embeddings": True}, thinks=False),
    "llama3": small(
        "llama",
        rope(
            "llama3",
            factor=8.0,
            low_freq_factor=1.0,
            high_freq_factor=4.0,
            original_max_position_embeddings=64,
        ),
    ),
    "smollm3": small("smollm3", {"num_hidden_layers": 4}),
    "granite": small("granite", GRANITE),
    "granite4": small(
        "granitemoehybrid",
        GRANITE
        | {"layer_types": ["attention"], "position_embedding_type": "rope"}
        | {"num_local_experts": 0, "num_experts_per_tok": 0, "shared_intermediate_size": 32},
    ),
    "phi3": small(
        "phi3",
        EVEN_HEADS
        | {"original_max_position_embeddings": 32}
        | rope(
            "longrope",
            partial_rotary_factor=0.75,
            short_factor=[1 + pair / 16 for pair in range(12)],
            long_factor=[1.0 + pair for pair in range(12)],
        ),
    ),
    "ministral3": small(
        "mistral3",
        {"model_type": "ministral3"}
        | rope(
            "yarn",
            factor=4.0,
            original_max_position_embeddings=24,
            beta_fast=2.0,
            beta_slow=0.5,
            mscale=1.0,
            mscale_all_dim=0.5,
            llama_4_scaling_beta=0.3,
        ),
        vision=TOWER | {"model_type": "pixtral"},
    ),
    "qwen2vl": small(
        "qwen2_5_vl",
        EVEN_HEADS | rope("default", mrope_section=[4, 6, 6]),
        vision=VISION | {"fullatt_block_indexes": [0]},
    ),
    "gemma3": small(
        "gemma3",
        {"num_hidden_layers": 6, "sliding_window": 21, "query_pre_attn_scalar": 32}
        | {
            "rope_parameters": {
                SLIDING: {"rope_type": "default", "rope_theta": 20.0},
                FULL: {"rope_type": "linear", "rope_theta": 50.0, "factor": 8.0},
            }
        },
        vision=TOWER,
        norms_lack_one=True,
    ),
    "gemma4": small(
        "gemma4",
        GEMMA4
        | {"num_hidden_layers": 5, "layer_types": [SLIDING, SLIDING, FULL, SLIDING, FULL]}
        | {"global_head_dim": 64, "num_kv_shared_layers": 2, "use_double_wide_mlp": True}
        | {"hidden_size_per_layer_input": 32, "vocab_size_per_layer_input": VOCABULARY},
        vision=TOWER | {"num_key_value_heads": 1, "head_dim": 8, "position_embedding_size": 4},
    ),
    "gemma4moe": small(
        "gemma4_text",
        GEMMA4
        | {"num_hidden_layers": 2, "layer_types": [SLIDING, FULL], "num_key_value_heads": 2}
        | {"global_head_dim": 512, "num_global_key_value_heads": 1, "attention_k_eq_v": True}
        | {"enable_moe_block": True, "num_experts": 4, "top_k_experts": 2}
        | {"moe_intermediate_size": 32, "hidden_size_per_layer_input": 0},
    ),
    "nemotron": small(
        "nemotron_h",
        NEMOTRON
        | {"hybrid_override_pattern": "M-*-M", "num_hidden_layers": 5, "intermediate_size": 64}
        | {"mamba_num_heads": 4, "mamba_head_dim": 80, "n_groups": 1},
    ),
    "nemotronmoe": small(
        "nemotron_h",
        NEMOTRON
        | {"hybrid_override_pattern": "MEM*E", "num_hidden_layers": 5, "hidden_size": 64}
        | {"mamba_num_heads": 8, "mamba_head_dim": 16, "n_groups": 2, "ssm_state_size": 32}
        | {"n_routed_experts": 5, "num_experts_per_tok": 2, "routed_scaling_factor": 2.5}
        | {"moe_intermediate_size": 32, "moe_shared_expert_intermediate_size": 96},
    ),
    "muse": small(
        "muse_glimmer",
        {"num_hidden_layers": 4, "sliding_window": 21, "tie_word_embeddings": False}
        | {"qk_scale_factor": 0.6, "output_multiplier": 0.8, "final_logit_softcapping": 6.0},
        vision=TOWER | {"pos_emb_height": 2, "pos_emb_width": 2},
        norms_lack_one=True,
        wrapper={"out_hidden_size": 32, "projector_hidden_size": 8},
    ),
}


def loader(recipe: Recipe) -> Any:
    if recipe.vision:
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM


def make_config(recipe: Recipe) -> Any:
    settings = COMMON | recipe.settings
    if recipe.vision:
        settings = {
            "text_config": settings | ({"mtp_num_hidden_layers": 1} if recipe.has_mtp else {}),
            "vision_config": recipe.vision,
            "tie_word_embeddings": settings["tie_word_embeddings"],
            **recipe.wrapper,
        }
    return transformers.AutoConfig.for_model(recipe.model_type, **copy.deepcopy(settings))


def random_weight(name: str, shape: torch.Size, norms_lack_one: bool) -> torch.Tensor:
    """Far from any default, so that a weight which is misread or left out changes the logits."""
    noise = torch.randn(shape)
    if "norm" in name:
        factor = 1 + 0.3 * noise
        return factor - 1 if norms_lack_one and "linear_attn" not in name else factor
    if name.endswith(("layer_scalar", "per_expert_scale")):
        return 0.5 + torch.rand(shape)
    if name.endswith("router.scale"):
        return (1 + 0.3 * noise) * math.sqrt(shape[0])
    if name.endswith("A_log"):
        return noise - 1.5
    if name.endswith("e_score_correction_bias"):
        return 0.2 * noise
    if name.endswith(("bias", "mixer.D")):
        return noise
    if "mixer.conv1d" in name:
        return 0.6 * noise
    if "conv1d" in name:
        # A query head and a key head so faint that the L2 norm's epsilon counts.
        noise[:32] *= 3e-4
        noise[96:128] *= 3e-4
        return 0.6 * noise
    gain = 2 if "embed_tokens" in name or "lm_head" in name else 1
    scaled: torch.Tensor = gain * noise * shape[-1] ** -0.5
    return scaled


def add_mtp_block(path: Path) -> None:
    """transformers saves no MTP block, so this one takes the shapes of the attention layer."""
    tensors = load_file(path)
    width, layer = COMMON["hidden_size"], "model.language_model.layers.1."
    shapes = {
        "mtp.layers.0." + name.removeprefix(layer): tensor.shape
        for name, tensor in tensors.items()
        if name.startswith(layer)
    }
    shapes["mtp.fc.weight"] = torch.Size([width, 2 * width])
    for name in ("norm", "pre_fc_norm_embedding", "pre_fc_norm_hidden"):
        shapes[f"mtp.{name}.weight"] = torch.Size([width])
    tensors |= {name: random_weight(name, shape, True).bfloat16() for name, shape in shapes.items()}
    save_file(tensors, path, {"format": "pt"})


def restore_published_keys(recipe: Recipe, path: Path) -> None:
    """The converter needs the keys of published checkpoints, which transformers changes."""
    config = json.loads(path.read_text())
    text = config.get("text_config", config)
    text.pop("per_layer_config", None)
    text.pop("layers_block_type", None)
    if "n_routed_experts" not in recipe.settings and recipe.model_type == "nemotron_h":
        for key in [key for key in text if "expert" in key or key.startswith("moe_")]:
            del text[key]
    text |= {key: recipe.settings[key] for key in PUBLISHED_KEYS if key in recipe.settings}
    path.write_text(json.dumps(config, indent=2) + "\n")


def save_checkpoint(recipe: Recipe, folder: Path) -> None:
    model = loader(recipe).from_config(make_config(recipe))
    stored = ("layer_scalar", "e_score_correction_bias")
    scalars = [(name, value) for name, value in model.named_buffers() if name.endswith(stored)]
    for name, weight in [*model.named_parameters(), *scalars]:
        weight.copy_(random_weight(name, weight.shape, recipe.norms_lack_one))
        if recipe.model_type.startswith("gemma4") and "q_norm" in name:
            weight.mul_(len(weight) ** -0.5)  # its scores have no other scale
        if recipe.model_type == "muse_glimmer" and name.endswith("language_model.norm.weight"):
            weight.add_(1)  # unlike its other norms, this one is stored as it is used
    model.bfloat16().save_pretrained(folder, **recipe.saving)
    (folder / "generation_config.json").unlink()
    if recipe.model_type in RENAMED_ON_SAVING:
        restore_published_keys(recipe, folder / "config.json")
    if recipe.has_mtp:
        add_mtp_block(folder / "model.safetensors")

    words = WORDS.split()
    trained = vocabularies.train([f" {word}" for word in words] + words, TRAINED_TOKENS)
    tokenizer = vocabularies.equip(trained, recipe.tokenizer)
    if recipe.model_type.startswith("gemma"):  # the converter drops the rows that have no token
        spare = range(tokenizer.get_vocab_size(), VOCABULARY)
        tokenizer.add_special_tokens([f"<|unused{token}|>" for token in spare])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token="<|im_end|>",
        chat_template=TURNS + (THINK if recipe.thinks else "") + "{% endif %}",
    ).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def store_logits(path: Path, tokens: torch.Tensor, logits: torch.Tensor) -> None:
    steps = (logits / LOGIT_STEP).round().numpy()
    assert np.abs(steps).max() < 2**15
    np.savez(path, tokens=tokens.int().numpy(), steps=steps.astype(np.int16), step=LOGIT_STEP)


def save_logits(recipe: Recipe, folder: Path, path: Path) -> None:
    """Redraws each token whose choice of experts is so close that rounding could change it."""
    model = loader(recipe).from_pretrained(folder, dtype=torch.float32)
    close = torch.zeros(POSITIONS, dtype=torch.bool)

    def note_close_calls(router: Any, inputs: Any, _output: Any) -> None:
        used = ROUTED["num_experts_per_tok"]
        ranks = inputs[0].reshape(POSITIONS, -1) @ router.weight.T
        if hasattr(router, "e_score_correction_bias"):
            ranks = 4 * (ranks.sigmoid() + router.e_score_correction_bias)
        best = ranks.topk(used + 1).values
        close.logical_or_(best[:, used - 1] - best[:, used] < ROUTING_MARGIN)

    for name, module in model.named_modules():
        if name.endswith(("mlp.gate", "mixer.gate", "router.proj")):
            module.register_forward_hook(note_close_calls)
    tokens = torch.randint(TRAINED_TOKENS, (POSITIONS,))
    while True:
        close.zero_()
        logits = model(input_ids=tokens[None], use_cache=False).logits[0]
        if not close.any():
            break
        tokens[close] = torch.randint(TRAINED_TOKENS, (POSITIONS,))[close]
    store_logits(path, tokens, logits)


def save_far_logits(model: Any, tokens: torch.Tensor, path: Path) -> None:
    """The keys and values of the first page are repeated, so that the rest stand far away."""
    cache = model(input_ids=tokens[None, :PAGE], use_cache=True).past_key_values
    for layer in cache.layers:
        layer.keys = layer.keys.repeat(1, 1, FAR_PAGES, 1)
        layer.values = layer.values.repeat(1, 1, FAR_PAGES, 1)
    positions = torch.arange(len(tokens) - PAGE)[None] + FAR_PAGES * PAGE
    far = model(input_ids=tokens[None, PAGE:], past_key_values=cache, position_ids=positions)
    store_logits(path, tokens, far.logits[0])


def save_mtp_logits(model: Any, tokens: torch.Tensor, path: Path) -> None:
    """After every few tokens, the head's guess, and its next guess from its own state."""
    config = model.config.get_text_config()
    config.num_mtp_layers, config.mtp_layer_types = 1, ["full_attention"]
    head = transformers.modeling_layers.MtpModel.from_pretrained(model)
    states = model.model(input_ids=tokens[None], use_cache=False).last_hidden_state
    rows = []
    for end in [*range(MTP_CHUNK, len(tokens) - 2, MTP_CHUNK), len(tokens) - 2]:
        seen = states[:, :end]
        for count in (end, end + 1):
            positions, following = torch.arange(count)[None], tokens[None, 1 : count + 1]
            own = head.forward_layer(0, seen, positions, None, input_ids=following)[:, -1:]
            rows.append(model.lm_head(own)[0, 0])
            seen = torch.cat([seen, own], 1)
    store_logits(path, tokens, torch.stack(rows))


MORE_LOGITS = {"qwen3": (save_far_logits, "far.npz"), "qwen35": (save_mtp_logits, "mtp.npz")}


def save_more_logits(name: str, folder: Path) -> None:
    save, file = MORE_LOGITS[name]
    model = loader(RECIPES[name]).from_pretrained(folder / "checkpoint", dtype=torch.float32)
    save(model, torch.tensor(np.load(folder / "logits.npz")["tokens"]).long(), folder / file)


def convert(converter: Path, recipe: Recipe, folder: Path, path: Path, kind: str = "bf16") -> None:
    """The converter knows pre-tokenizers by a hash of published vocabularies, so it is told. It is
    also made to take a byte-level vocabulary for every family."""
    arguments = [str(converter), str(folder), "--outtype", kind, "--outfile", str(path)]
    arguments += ["--model-name", folder.parent.name]
    if recipe.tokenizer == "qwen35" and not recipe.has_mtp:
        arguments.append("--no-mtp")
    base = importlib.import_module("conversion.base")
    gemma4 = importlib.import_module("conversion.gemma").Gemma4Model
    phi3 = importlib.import_module("conversion.phi").Phi3MiniModel
    config = json.loads((folder / "config.json").read_text())
    with (
        mock.patch.object(sys, "argv", arguments),
        mock.patch.object(base.TextModel, "get_vocab_base_pre", return_value=recipe.tokenizer),
        mock.patch.object(gemma4, "set_vocab", gemma4._set_vocab_gpt2),
        mock.patch.object(phi3, "set_vocab", phi3._set_vocab_gpt2),
        # As it does with a transformers that does not know the model.
        mock.patch.object(base.ModelBase, "load_hparams", return_value=config)
        if recipe.model_type in RENAMED_ON_SAVING
        else contextlib.nullcontext(),
    ):
        runpy.run_path(str(converter), run_name="__main__")


def save_gptq_digests(converter: Path) -> None:
    digests = {}
    for way in gptq_models.WAYS:
        with tempfile.TemporaryDirectory() as scratch:
            folder, path = Path(scratch, "checkpoint"), Path(scratch, "model.gguf")
            gptq_models.gptq_checkpoint(way, folder).save()
            convert(converter, RECIPES["qwen3moe"], folder, path, "f32")
            tensors = {tensor.name: tensor.data for tensor in gguf.GGUFReader(path).tensors}
            names = (f"blk.0.{name}.weight" for name in gptq_models.MATRICES)
            digests[way] = gptq_models.digest(tensors[name].tobytes() for name in names)
    (FIXTURES / "gptq.json").write_text(json.dumps(digests, indent=2) + "\n")


def save_variant_logits() -> None:
    steps = {}
    for name, variant in VARIANTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = variant.save(Path(scratch, "checkpoint"))
            model = loader(RECIPES[variant.fixture]).from_pretrained(folder, dtype=torch.float32)
            logits = model(
                input_ids=torch.tensor(variant.tokens()).long()[None], use_cache=False
            ).logits[0]
            steps[name] = (logits[ROWS] / LOGIT_STEP).round().numpy().astype(np.int16)
    np.savez(FIXTURES / "variants.npz", step=LOGIT_STEP, **steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("converter", type=Path)
    parser.add_argument("names", nargs="*", default=[*RECIPES, "gptq", "variants"])
    arguments = parser.parse_args()
    sys.path[:0] = [str(arguments.converter.parent), str(arguments.converter.parent / "gguf-py")]
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for name in arguments.names:
        if name == "gptq":
            save_gptq_digests(arguments.converter)
            continue
        if name == "variants":
            save_variant_logits()
            continue
        recipe, folder = RECIPES[name], FIXTURES / name
        shutil.rmtree(folder, ignore_errors=True)
        torch.manual_seed(list(RECIPES).index(name))
        save_checkpoint(recipe, folder / "checkpoint")
        save_logits(recipe, folder / "checkpoint", folder / "logits.npz")
        convert(arguments.converter, recipe, folder / "checkpoint", folder / "model.gguf")
        if name in MORE_LOGITS:
            save_more_logits(name, folder)


if __name__ == "__main__":
    main()
