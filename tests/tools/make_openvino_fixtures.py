"""Exports tiny random models with optimum-intel, and stores OpenVINO's logits and weights.

    make_openvino_fixtures.py [--to FOLDER] [NAME ...]

Needs optimum-intel, and a release of transformers that it can export Qwen3.5 with.
"""

import argparse
import hashlib
import json
import lzma
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import optimum.intel
import torch
from compare_openvino import EXACT, Oracle, language_graph
from fixture_models import FIXTURES, Checkpoint
from make_fixtures import LOGIT_STEP, ROUTED, ROUTING_MARGIN, TRAINED_TOKENS, VISION, WORDS

POSITIONS = 30  # within the context that is left of the phi3 fixture's
KEPT = ("config.json", "openvino_model.*", "openvino_[lmt]*_model.*")
# The exporter traces a tower on an image of a fixed size, and so needs large patches.
TOWER = VISION | {"patch_size": 16, "hidden_size": 32, "intermediate_size": 32}


@dataclass(frozen=True)
class Export:
    fixture: str
    compression: dict[str, Any] = field(default_factory=dict)
    multimodal: bool = False
    refused: bool = False


def int4(**options: Any) -> dict[str, Any]:
    return {"bits": 4, "group_size": 32, "group_size_fallback": "ignore"} | options


EXPORTS = {
    # optimum-intel's own recipe for Qwen3.6-35B-A3B. The narrowest matrices get groups of 32.
    "qwen35moe": Export(
        "qwen35moe",
        int4(group_size=64, group_size_fallback="adjust", backup_precision="int8_sym"),
        True,
    ),
    "qwen35-awq": Export("qwen35", int4(sym=True, quant_method="awq"), True),
    "qwen35-int8": Export("qwen35", {"bits": 8, "sym": True}, True),
    "qwen3moe-mixed": Export("qwen3moe", int4(ratio=0.6)),
    "qwen2-int8": Export("qwen2", {"bits": 8}),
    "llama-rows": Export("llama3", int4(group_size=-1, sym=True, all_layers=True)),
    "llama-bf16": Export("llama3"),
    "llama-mxfp4": Export("llama3", int4(dtype="mxfp4")),
    "llama-nf4": Export("llama3", int4(dtype="nf4", group_size=16)),
    "phi3-awq": Export("phi3", int4(quant_method="awq")),
    "llama-codebook": Export("llama3", int4(dtype="cb4"), refused=True),
    "llama-lora": Export("llama3", int4(lora_correction=True, dataset=[WORDS] * 2), refused=True),
}


def multimodal_checkpoint(name: str, folder: Path) -> Path:
    """The tower's weights are left for transformers to fill in."""
    model = Checkpoint(name, folder)
    if "text_config" not in model.config:
        kind = model.config["model_type"].removesuffix("_text")
        model.config = {"model_type": kind, "text_config": model.config}
        model.config["tie_word_embeddings"] = model.text_config["tie_word_embeddings"]
        for key in [key for key in model.tensors if key.startswith("model.")]:
            model.tensors[key.replace("model.", "model.language_model.", 1)] = model.tensors.pop(
                key
            )
    model.config["vision_config"] = TOWER
    model.tensors = {key: value for key, value in model.tensors.items() if "visual" not in key}
    return model.save()


def export(recipe: Export, scratch: Path) -> Path:
    source = FIXTURES / recipe.fixture / "checkpoint"
    loader = optimum.intel.OVModelForCausalLM
    if recipe.multimodal:
        source = multimodal_checkpoint(recipe.fixture, scratch / "checkpoint")
        loader = optimum.intel.OVModelForVisualCausalLM
    options = {}
    if recipe.compression:
        config = optimum.intel.OVWeightQuantizationConfig(**recipe.compression)
        options["quantization_config"] = config
    model = loader.from_pretrained(source, export=True, compile=False, **options)
    model.save_pretrained(scratch / "export")
    return scratch / "export"


def draw_tokens(folder: Path) -> np.ndarray:
    """Redraws each token whose choice of experts is so close that rounding could change it."""
    model = ov.Core().read_model(language_graph(folder))
    routers = [node.input_value(0) for node in model.get_ops() if node.get_type_name() == "Softmax"]
    outputs = model.add_outputs(routers)
    for number, output in enumerate(outputs):
        output.get_tensor().add_names({f"router{number}"})
    oracle, used = Oracle(folder, model), ROUTED["num_experts_per_tok"]
    random = np.random.default_rng(0)
    tokens = random.integers(TRAINED_TOKENS, size=POSITIONS)
    while True:
        found, close = oracle.run(tokens), np.zeros(POSITIONS, bool)
        for number in range(len(routers)):
            scores = np.sort(found[f"router{number}"].reshape(POSITIONS, -1))
            close |= scores[:, -used] - scores[:, -used - 1] < ROUTING_MARGIN
        if not close.any():
            return tokens
        tokens[close] = random.integers(TRAINED_TOKENS, size=close.sum())


def weight_digests(folder: Path) -> list[str]:
    """Of each matrix of layer 0, as OpenVINO decompresses it in float32."""
    digests = []
    for node in ov.Core().read_model(language_graph(folder)).get_ordered_ops():
        if node.get_type_name() == "MatMul" and "layers.0." in node.get_friendly_name():
            weights = ov.compile_model(ov.Model([in_floats(node.input_value(1))], []), "CPU", EXACT)
            values = weights({})[0].astype(np.float32) + np.float32(0)  # without negative zeros
            digests.append(hashlib.sha256(values.tobytes()).hexdigest()[:16])
    return digests


def in_floats(output: Any) -> Any:
    """OpenVINO's products take the exact weights, which folding them to float16 would round."""
    node = output.get_node()
    inputs = [in_floats(value) for value in node.input_values()]
    if node.get_type_name() == "Convert":
        return ov.opset13.convert(inputs[0], ov.Type.f32).output(0)
    if node.get_type_name() == "Constant":
        is_half = output.get_element_type() == ov.Type.f16
        return ov.opset13.convert(output, ov.Type.f32).output(0) if is_half else output
    if node.get_type_name() == "Reshape":
        return ov.opset13.reshape(*inputs, False).output(0)
    return getattr(ov.opset13, node.get_type_name().lower())(*inputs).output(0)


def save(recipe: Export, exported: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for path in (path for pattern in KEPT for path in exported.glob(pattern)):
        if path.suffix == ".xml":
            (folder / f"{path.name}.xz").write_bytes(lzma.compress(path.read_bytes()))
        else:
            shutil.copy(path, folder)
    facts: dict[str, Any] = {"fixture": recipe.fixture}
    if not recipe.refused:
        tokens = draw_tokens(exported)
        steps = (Oracle(exported).logits(tokens) / LOGIT_STEP).round().astype(np.int16)
        np.savez(folder / "logits.npz", tokens=tokens, steps=steps, step=LOGIT_STEP)
        facts["weights"] = weight_digests(exported)
    (folder / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(EXPORTS))
    parser.add_argument("--to", type=Path, default=FIXTURES / "openvino")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            save(EXPORTS[name], export(EXPORTS[name], Path(scratch)), arguments.to / name)


if __name__ == "__main__":
    main()
