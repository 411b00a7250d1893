"""The models of tests/fixtures/vision, their images, and the program that runs them."""

import hashlib
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fixture_models import FIXTURES, helper

VISION = FIXTURES / "vision"
TOWERS = ["smolvlm", "qwen35", "qwen3vl"]
# The first is scaled down, and for Qwen has more patches than a step has rows. The second is
# scaled up, and the third shares a step of the tower with it.
SIZES = [(500, 330), (37, 90), (60, 41)]


def picture(width: int, height: int) -> np.ndarray:
    """Blocks of strong colours under noise, so that patches differ and filters overshoot."""
    random = np.random.RandomState(width * height)  # its stream never changes
    blocks = random.choice([0, 128, 255], (7, 7, 3))
    base = blocks[np.arange(height) * 7 // height][:, np.arange(width) * 7 // width]
    noisy = base + random.randint(-60, 61, (height, width, 3))
    pixels: np.ndarray = noisy.clip(0, 255).astype(np.uint8)
    return pixels


def digest(views: bytes) -> str:
    return hashlib.sha256(views).hexdigest()


def image_item(pixels: np.ndarray, path: Path, max_tokens: int = 0) -> str:
    pixels.tofile(path)
    return f"{pixels.shape[1]}:{pixels.shape[0]}:{max_tokens}:{path}"


def prompt_items(tokens: Iterable[int], images: Sequence[np.ndarray], scratch: Path) -> list[str]:
    """A negative token stands for the next image."""
    items = (image_item(pixels, scratch / f"{i}.rgb") for i, pixels in enumerate(images))
    return [str(token) if token >= 0 else next(items) for token in tokens]


@dataclass
class Result:
    tokens: np.ndarray
    views: bytes
    logits: np.ndarray  # [copies][answer + 1][vocabulary]
    report: str


def run_images(
    model: Path, items: Sequence[str], answer: Sequence[int], scratch: Path, **options: object
) -> Result:
    """The options are those of tests/engine/images.c."""
    out = scratch / "images"
    wishes = [f"{name}={value}" for name, value in options.items()]
    command = [str(helper("images")), str(model), str(out), *wishes, *items, "--"]
    run = subprocess.run([*command, *map(str, answer)], capture_output=True, text=True)
    if run.returncode != 0:
        raise RuntimeError(run.stdout + run.stderr)
    logits = np.fromfile(out.with_suffix(".logits"), np.float32)
    copies = int(str(options.get("copies", 1)))
    return Result(
        np.fromfile(out.with_suffix(".tokens"), np.int32),
        out.with_suffix(".views").read_bytes(),
        logits.reshape(copies, len(answer) + 1, -1) if copies else logits,
        run.stdout,
    )
