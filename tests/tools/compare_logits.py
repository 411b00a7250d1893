"""Compares the engine's logits with those of transformers, on a real model and text.

    compare_logits.py CHECKPOINT TEXT ... [--model GGUF] [--kernels NAME] [--tokens N] [--floats]
                      [--kv-cache TYPE] [--dtype TYPE]

Needs torch, transformers, and `make build/tests/engine/logits`.
"""

import argparse
import itertools
import os
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers
from fixture_models import logits, mean_kl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the folder that transformers loads")
    parser.add_argument("texts", type=Path, nargs="+")
    parser.add_argument(
        "--model", type=Path, action="append", help="what the engine loads instead; may be repeated"
    )
    parser.add_argument("--kernels", action="append", help="as in EXTRACT_KERNELS; may be repeated")
    parser.add_argument("--kv-cache", action="append", help="f16 or q8; may be repeated")
    parser.add_argument("--tokens", type=int, default=512, help="the most to take of each text")
    parser.add_argument("--floats", action="store_true", help="do not quantise float weights")
    parser.add_argument("--dtype", default="float32", help="of transformers' weights")
    arguments = parser.parse_args()
    options = ["--floats"] if arguments.floats else []

    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.checkpoint)
    oracle = transformers.AutoModelForCausalLM.from_pretrained(
        arguments.checkpoint, dtype=arguments.dtype
    )
    runs = []
    for path in arguments.texts:
        ids = tokenizer.encode(path.read_text(), add_special_tokens=False)[: arguments.tokens]
        with torch.no_grad():
            runs.append((np.array(ids), oracle(torch.tensor([ids])).logits[0].float().numpy()))
    del oracle

    total = sum(len(tokens) for tokens, _ in runs)
    models = arguments.model or [arguments.checkpoint]
    settings = itertools.product(models, arguments.kernels or [""], arguments.kv_cache or ["f16"])
    for model, kernels, cache in settings:
        if kernels:
            os.environ["EXTRACT_KERNELS"] = kernels
        divergence, agreed, largest = 0.0, 0, 0.0
        for tokens, expected in runs:
            with tempfile.TemporaryDirectory() as scratch:
                found = logits(model, tokens, Path(scratch), *options, "--kv-cache", cache)
            divergence += mean_kl(expected, found) * len(tokens)
            agreed += int((expected.argmax(-1) == found.argmax(-1)).sum())
            largest = max(largest, float(np.abs(expected - found).max()))
        print(
            f"{model} {kernels} {cache}: {total} tokens, mean KL {divergence / total:.3g}, "
            f"top-1 agreement {agreed / total:.2%}, largest difference {largest:.3g}"
        )


if __name__ == "__main__":
    main()
