"""Compares tokens, resized pixels and logits with those of transformers, on a real vision model.

    compare_vision.py CHECKPOINT IMAGE ... [--model GGUF] [--floats]

Needs torch, transformers, and `make build/tests/engine/images`. The exit status is 1 if tokens or
pixels differ, or the logits' mean KL is over --tolerance. Both sides get the pixels that Pillow
decodes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL
from fixture_models import mean_kl
from PIL import Image
from vision_models import prompt_items, run_images
from vision_oracle import Oracle

QUESTION = "What kind of document is this, and what does it say?"
ANSWER = " This is a receipt from a shop. It lists the date, the items bought and a total of 12.50."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="the folder that transformers loads")
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument(
        "--model", type=Path, action="append", help="what the engine loads instead; may be repeated"
    )
    parser.add_argument("--floats", action="store_true", help="do not quantise float weights")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--tolerance", type=float, default=0.02)
    arguments = parser.parse_args()

    if int(PIL.__version__.split(".")[0]) < 13:
        print("Pillow before 13 rounds otherwise where it shrinks a tall image", file=sys.stderr)
    oracle = Oracle(arguments.checkpoint)
    mark = "<|vision_start|><|image_pad|><|vision_end|>" if oracle.is_qwen else "<image>"
    qwen = f"<|im_start|>user\n{mark}{QUESTION}<|im_end|>\n<|im_start|>assistant\n"
    smol = f"<|im_start|>User:{mark}{QUESTION}<end_of_utterance>\nAssistant:"
    ids = oracle.tokenizer.encode(qwen if oracle.is_qwen else smol, add_special_tokens=False)
    tokens = [-1 if token == oracle.placeholder else token for token in ids]
    answer = oracle.tokenizer.encode(ANSWER, add_special_tokens=False)
    options = {"floats": int(arguments.floats), "threads": arguments.threads}
    agrees = True
    for path in arguments.images:
        pixels = [np.array(Image.open(path).convert("RGB"))]
        prepared = oracle.prepare(tokens, pixels)
        expected = oracle.logits(prepared, answer)
        for model in arguments.model or [arguments.checkpoint]:
            with tempfile.TemporaryDirectory() as folder:
                items = prompt_items(tokens, pixels, Path(folder))
                found = run_images(model, items, answer, Path(folder), **options)
            same = found.tokens.tolist() == prepared.tokens and found.views == prepared.views
            divergence = mean_kl(expected, found.logits[0])
            agreed = int((expected.argmax(-1) == found.logits[0].argmax(-1)).sum())
            agrees &= same and divergence <= arguments.tolerance
            print(
                f"{path.name} {model.name}: {len(prepared.tokens)} tokens and their pixels are "
                f"{'the same' if same else 'DIFFERENT'}, mean KL {divergence:.3g}, "
                f"same best token in {agreed} of {len(expected)}, "
                f"largest difference {np.abs(expected - found.logits[0]).max():.3g}",
                flush=True,
            )
    sys.exit(not agrees)


if __name__ == "__main__":
    main()
