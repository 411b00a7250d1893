"""Writes the tiny random models of tests/fixtures/vision, with what transformers gives for them.

    make_vision_fixtures.py PATH/TO/convert_hf_to_gguf.py [NAME ...]

Needs torch, transformers and a checkout of llama.cpp, whose converter writes the GGUF files.
"""

import argparse
import importlib
import json
import runpy
import shutil
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
import transformers
import vocabularies
from make_fixtures import COMMON, HYBRID, WORDS, random_weight
from PIL import Image
from vision_models import SIZES, TOWERS, VISION, digest, picture
from vision_oracle import Oracle

TRAINED_TOKENS, ANSWER_TOKENS = 290, 12
HALVES = {"image_mean": [0.5, 0.4, 0.3], "image_std": [0.5, 0.3, 0.4]}
TEMPLATE = (
    "{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' }}"
    "{% if message.content is string %}{{ message.content }}{% else %}"
    "{% for part in message.content %}{% if part.type == 'image' %}MARK"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}{% endif %}{{ '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
QWEN_MARKERS = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>"]
SMOL_MARKERS = ["<fake_token_around_image>", "<image>", "<global-img>", "<end_of_utterance>"]
SMOL_MARKERS += [f"<row_{row}_col_{column}>" for row in (1, 2, 3) for column in (1, 2, 3)]

TEXT = COMMON | {"num_attention_heads": 2, "num_key_value_heads": 1, "intermediate_size": 64}
QWEN_VISION = {"hidden_size": 32, "intermediate_size": 40, "out_hidden_size": 64}
QWEN_VISION |= {"num_position_embeddings": 36}
# An mmproj file does not record these, so they are the published ones.
QWEN_IMAGES = {"size": {"shortest_edge": 1 << 16, "longest_edge": 1 << 24}, "patch_size": 16}
SETTINGS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "smolvlm": (
        "idefics3",
        "smollm",
        {
            "text_config": TEXT | {"model_type": "llama", "pad_token_id": 0},
            "vision_config": {"hidden_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
            | {"intermediate_size": 40, "image_size": 34, "patch_size": 4, "layer_norm_eps": 0.1},
            "scale_factor": 2,
            "pad_token_id": 0,
        },
    ),
    "qwen35": (
        "qwen3_5",
        "qwen35",
        {
            "text_config": TEXT | HYBRID | {"linear_num_key_heads": 2, "linear_num_value_heads": 2},
            "vision_config": QWEN_VISION | {"depth": 1, "num_heads": 1},
        },
    ),
    "qwen3vl": (
        "qwen3_vl",
        "qwen2",
        {
            "text_config": TEXT
            | {"num_hidden_layers": 3, "intermediate_size": 32}
            | {"rope_parameters": COMMON["rope_parameters"] | {"mrope_section": [9, 4, 3]}},
            "vision_config": QWEN_VISION
            | {"depth": 3, "num_heads": 2, "deepstack_visual_indexes": [0, 2]},
        },
    ),
}


def vision_weight(name: str, shape: torch.Size, norms_lack_one: bool) -> torch.Tensor:
    """Attention is sharp, so that a fault in a few patches is not averaged away."""
    in_tower = "vis" in name or "connector" in name
    if name.endswith("bias") and in_tower:
        return 0.3 * torch.randn(shape)
    if "patch_embed" in name:
        scaled: torch.Tensor = torch.randn(shape) * shape[1:].numel() ** -0.5
        return scaled
    if "pos_embed" in name or "position_embedding" in name:
        return torch.randn(shape)
    weight = random_weight(name, shape, norms_lack_one and not in_tower)
    if "q_norm" in name:
        return weight + 1
    return weight * (1.5 if "q_proj" in name or "k_proj" in name or "attn.qkv" in name else 1)


def save_checkpoint(name: str, folder: Path) -> None:
    model_type, kind, settings = SETTINGS[name]
    is_qwen = name != "smolvlm"
    words = WORDS.split()
    trained = vocabularies.train([f" {word}" for word in words] + ["\n\n"] * 9, TRAINED_TOKENS)
    tokenizer = vocabularies.equip(trained, kind)
    markers = QWEN_MARKERS if is_qwen else SMOL_MARKERS
    tokenizer.add_special_tokens(markers)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token="<|im_end|>",
        chat_template=TEMPLATE.replace("MARK", "".join(markers) if is_qwen else "<image>"),
    ).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    own = {"image_token_id": tokenizer.token_to_id(markers[1]), "tie_word_embeddings": is_qwen}
    text = settings["text_config"] | {"tie_word_embeddings": is_qwen}
    config = transformers.AutoConfig.for_model(model_type, **settings | own | {"text_config": text})
    model = transformers.AutoModelForImageTextToText.from_config(config)
    for weight_name, weight in model.named_parameters():
        weight.copy_(vision_weight(weight_name, weight.shape, name == "qwen35"))
    model.bfloat16().save_pretrained(folder)
    (folder / "generation_config.json").unlink()
    if is_qwen:
        images = transformers.Qwen2VLImageProcessorPil(**QWEN_IMAGES, **HALVES)
    else:
        edges = {"size": {"longest_edge": 102}, "max_image_size": {"longest_edge": 34}}
        images = transformers.Idefics3ImageProcessorPil(**edges, **HALVES)
        # The published checkpoints name it, and the converter needs it.
        saved = json.loads((folder / "config.json").read_text())
        saved["text_config"]["architectures"] = ["VLlama3ForCausalLM"]
        (folder / "config.json").write_text(json.dumps(saved, indent=2) + "\n")
    images.save_pretrained(folder)


def save_expected(folder: Path) -> None:
    oracle = Oracle(folder / "checkpoint")
    text = torch.randint(TRAINED_TOKENS, (4, 5)).tolist()
    prompt = [*text[0], -1, *text[1], -1, text[2][0], -1, *text[3]]
    answer = torch.randint(TRAINED_TOKENS, (ANSWER_TOKENS,)).tolist()
    prepared = oracle.prepare(prompt, [picture(*size) for size in SIZES])
    random = np.random.RandomState(0)
    sizes = np.exp(random.uniform(np.log(8), np.log(1500), (60, 2))).astype(int).tolist()
    sizes += [[48, 80], [272, 304], [34, 34], [5000, 4000]]
    np.savez_compressed(
        folder / "expected.npz",
        prompt=prompt,
        answer=answer,
        tokens=prepared.tokens,
        views=digest(prepared.views),
        logits=oracle.logits(prepared, answer),
        sizes=sizes,
        size_tokens=[
            token for size in sizes for token in [*oracle.expand(Image.new("RGB", size)), 0]
        ],
    )


def convert(converter: Path, name: str, folder: Path) -> None:
    text_model = importlib.import_module("conversion.base").TextModel
    text = ["--no-mtp"] if name == "qwen35" else []
    for file, more in (("model.gguf", text), ("mmproj.gguf", ["--mmproj"])):
        arguments = [str(converter), str(folder / "checkpoint"), "--outtype", "bf16", *more]
        arguments += ["--outfile", str(folder / file), "--model-name", name]
        with (
            mock.patch.object(sys, "argv", arguments),
            mock.patch.object(text_model, "get_vocab_base_pre", return_value=SETTINGS[name][1]),
        ):
            runpy.run_path(str(converter), run_name="__main__")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("converter", type=Path)
    parser.add_argument("names", nargs="*", default=TOWERS)
    arguments = parser.parse_args()
    sys.path[:0] = [str(arguments.converter.parent), str(arguments.converter.parent / "gguf-py")]
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for name in arguments.names:
        folder = VISION / name
        shutil.rmtree(folder, ignore_errors=True)
        torch.manual_seed(TOWERS.index(name))
        save_checkpoint(name, folder / "checkpoint")
        save_expected(folder)
        convert(arguments.converter, name, folder)


if __name__ == "__main__":
    main()
