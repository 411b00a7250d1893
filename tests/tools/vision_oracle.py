"""What transformers makes of a prompt with images: its tokens, views and logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image


@dataclass
class Prepared:
    tokens: list[int]
    views: bytes  # each as [height][width][3]
    inputs: dict[str, Any]


class Oracle:
    def __init__(self, folder: Path) -> None:
        self.model = transformers.AutoModelForImageTextToText.from_pretrained(
            folder, dtype=torch.float32
        )
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.is_qwen = self.model.config.model_type.startswith("qwen")
        self.placeholder = self.model.config.image_token_id
        if self.is_qwen:
            self.images = transformers.Qwen2VLImageProcessorPil.from_pretrained(folder)
        else:
            self.images = transformers.Idefics3ImageProcessorPil.from_pretrained(folder)
            vision = self.model.config.vision_config
            side = vision.image_size // vision.patch_size // self.model.config.scale_factor
            self.processor = transformers.Idefics3Processor(self.images, self.tokenizer, side**2)

    def expand(self, image: Any) -> list[int]:
        """Qwen's processor needs torchvision, and only repeats the placeholder."""
        if not self.is_qwen:
            return list(self.processor(text="<image>", images=[image])["input_ids"][0])
        grid = self.images(images=[image])["image_grid_thw"][0]
        return [self.placeholder] * (int(np.prod(grid)) // self.images.merge_size**2)

    def views(self, image: Any) -> bytes:
        made = self.images(images=[image], do_rescale=False, do_normalize=False)
        pixels = np.array(made["pixel_values"])
        if not self.is_qwen:
            return bytes(pixels[0].transpose(0, 2, 3, 1).astype(np.uint8).tobytes())
        _, down, across = made["image_grid_thw"][0]
        merge, size = self.images.merge_size, self.images.patch_size
        patches = pixels.reshape(down // merge, across // merge, merge, merge, 3, -1, size, size)
        frame = patches[:, :, :, :, :, 0].transpose(0, 2, 5, 1, 3, 6, 4)
        return bytes(frame.astype(np.uint8).tobytes())

    def prepare(self, tokens: Sequence[int], pixels: Sequence[np.ndarray]) -> Prepared:
        """A negative token stands for the next image."""
        images = [Image.fromarray(each) for each in pixels]
        expansions = map(self.expand, images)
        whole = [part for token in tokens for part in ([token] if token >= 0 else next(expansions))]
        inputs = dict(self.images(images=images if self.is_qwen else [images], return_tensors="pt"))
        return Prepared(whole, b"".join(map(self.views, images)), inputs)

    def logits(self, prepared: Prepared, answer: Sequence[int]) -> np.ndarray:
        """After the prompt, and after each token of the answer."""
        ids = torch.tensor([[*prepared.tokens, *answer]])
        kinds = {"mm_token_type_ids": (ids == self.placeholder).int()} if self.is_qwen else {}
        with torch.no_grad():
            found = self.model(
                input_ids=ids,
                **prepared.inputs,
                **kinds,
                use_cache=False,
                logits_to_keep=len(answer) + 1,
            )
        logits: np.ndarray = found.logits[0].numpy()
        return logits
