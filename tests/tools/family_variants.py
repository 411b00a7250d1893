"""Settings that no fixture has, as changes to a fixture's checkpoint.

make_fixtures.py stores the logits that transformers gives for them in variants.npz. Their runs are
long enough for whole spans of attention to leave a window.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fixture_models import Checkpoint, reference

REPEATS = 5
ROWS = slice(4, None, 23)
PLAIN_ROPE = {"rope_type": "default", "rope_theta": 50.0}
YARN = PLAIN_ROPE | {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 300}
LEFT_OUT_BY_GEMMA3 = (
    "query_pre_attn_scalar",
    "rope_parameters",
    "layer_types",
    "max_position_embeddings",
    "rms_norm_eps",
    "tie_word_embeddings",
    "hidden_activation",
)


@dataclass(frozen=True)
class Variant:
    fixture: str
    settings: dict[str, Any]
    dropped_tensors: str = "^$"

    def tokens(self) -> np.ndarray:
        return np.tile(reference(self.fixture)[0], REPEATS)

    def save(self, folder: Path) -> Path:
        model = Checkpoint(self.fixture, folder)
        model.change(self.settings)
        dropped = re.compile(self.dropped_tensors)
        model.tensors = {name: v for name, v in model.tensors.items() if not dropped.search(name)}
        return model.save()


VARIANTS = {
    "mistral": Variant(
        "llama3", {"model_type": "mistral", "sliding_window": 150, "rope_parameters": PLAIN_ROPE}
    ),
    "ministral": Variant(
        "smollm3",
        {"model_type": "ministral", "sliding_window": 20}
        | {"layer_types": ["full_attention", "sliding_attention"] * 2},
    ),
    "mistral-small": Variant(
        "ministral3",
        {"model_type": "mistral", "sliding_window": None, "rope_parameters": PLAIN_ROPE},
    ),
    "yarn": Variant("qwen3", {"rope_parameters": YARN}),
    "yarn-untruncated": Variant(
        "llama3", {"rope_parameters": YARN | {"truncate": False, "attention_factor": 0.9}}
    ),
    "listed-rope": Variant("smollm3", {"no_rope_layers": [0, 1, 0, 1]}),
    "phi4": Variant("phi3", {"rope_parameters": PLAIN_ROPE, "sliding_window": 33}),
    "short-rope": Variant("phi3", {"original_max_position_embeddings": 8192}),
    "granite-without-rope": Variant("granite4", {"position_embedding_type": "nope"}),
    "gemma3-defaults": Variant("gemma3", dict.fromkeys(LEFT_OUT_BY_GEMMA3, ...)),
    "gemma4-dense": Variant(
        "gemma4moe",
        {"model_type": "gemma4_unified_text", "enable_moe_block": False},
        r"router|experts|layernorm_[12]",
    ),
}
