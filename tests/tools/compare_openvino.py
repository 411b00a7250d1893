"""Compares the engine's logits with those of OpenVINO, on exported models and a text.

    compare_openvino.py TEXT FOLDER ... [--tokens N]

Needs openvino, tokenizers, and `make build/tests/engine/logits`.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import tokenizers
from fixture_models import logits, mean_kl

# Otherwise OpenVINO rounds activations and its KV cache.
EXACT = {
    "INFERENCE_PRECISION_HINT": "f32",
    "KV_CACHE_PRECISION": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0",
    "INFERENCE_NUM_THREADS": "1",
}


def language_graph(folder: Path) -> Path:
    whole = folder / "openvino_model.xml"
    return whole if whole.exists() else folder / "openvino_language_model.xml"


class Oracle:
    def __init__(self, folder: Path, changed: Any = None) -> None:
        self.model = ov.compile_model(changed or language_graph(folder), "CPU", EXACT)
        embedding = folder / "openvino_text_embeddings_model.xml"
        self.embed = ov.compile_model(embedding, "CPU", EXACT) if embedding.exists() else None

    def logits(self, tokens: np.ndarray) -> np.ndarray:
        return np.array(self.run(tokens)["logits"][0])

    def run(self, tokens: np.ndarray) -> Any:
        ids = tokens.astype(np.int64)[None]
        known = {
            "input_ids": ids,
            "inputs_embeds": self.embed(ids)[0] if self.embed else ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(len(tokens))[None],
            "beam_idx": np.zeros(1, np.int32),
        }
        inputs = {}
        for port in self.model.inputs:
            (name,) = port.names & known.keys()
            inputs[name] = known[name]
            if name == "position_ids" and len(port.partial_shape) == 3:
                axes = port.partial_shape[0]
                inputs[name] = np.stack(
                    [known[name]] * (axes.get_length() if axes.is_static else 4)
                )
        return self.model.create_infer_request().infer(inputs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--tokens", type=int, default=256, help="the most to take of the text")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        ids = tokenizer.encode(arguments.text.read_text(), add_special_tokens=False).ids
        tokens = np.array(ids[: arguments.tokens])
        expected = Oracle(folder).logits(tokens)
        for form, options in [("floats", ["--floats"]), ("tiles", [])]:
            with tempfile.TemporaryDirectory() as scratch:
                found = logits(folder, tokens, Path(scratch), *options)
            print(
                f"{folder} as {form}: {len(tokens)} tokens, "
                f"mean KL {mean_kl(expected, found):.2g}, "
                f"top-1 agreement {(expected.argmax(-1) == found.argmax(-1)).mean():.1%}, "
                f"largest difference {np.abs(expected - found).max():.2g}"
            )


if __name__ == "__main__":
    main()
