"""Fixtures changed so that they show what otherwise only a big or a trained model does."""

import numpy as np
from fixture_models import Gguf

LAYERS, EXPERTS, WIDTH, EXPERT_WIDTH = 8, 16, 64, 512
LAYER_MIB = EXPERTS * 3 * WIDTH * EXPERT_WIDTH * 34 / 32 / 2**20


def model_of_experts() -> Gguf:
    """It is nearly all experts, each layer's unlike the others'."""
    model, rng = Gguf("qwen3moe"), np.random.default_rng(0)
    sizes = {"block_count": LAYERS, "expert_count": EXPERTS}
    sizes |= {"expert_feed_forward_length": EXPERT_WIDTH}
    model.keys |= {f"qwen3moe.{key}": size for key, size in sizes.items()}
    first = {name[6:]: values for name, values in model.tensors.items() if name[:6] == "blk.0."}
    weights = (rng.normal(size=(EXPERTS, EXPERT_WIDTH, WIDTH)) / 8).astype(np.float16)
    for layer in range(LAYERS):
        own: dict[str, np.ndarray] = {
            "ffn_gate_inp.weight": rng.normal(size=(EXPERTS, WIDTH)).astype(np.float32),
            "ffn_gate_exps.weight": rng.permutation(weights),
            "ffn_up_exps.weight": rng.permutation(weights),
            "ffn_down_exps.weight": rng.permutation(weights).reshape(EXPERTS, WIDTH, -1),
        }
        model.tensors |= {f"blk.{layer}.{name}": v for name, v in (first | own).items()}
    return model


def nemotron_of_experts() -> Gguf:
    """Likewise, but only every other layer has experts, and they have no gates."""
    model, rng = Gguf("nemotronmoe"), np.random.default_rng(0)
    sizes = {"block_count": 2 * LAYERS, "expert_count": EXPERTS, "context_length": 8192}
    sizes |= {"expert_feed_forward_length": EXPERT_WIDTH}
    model.keys |= {f"nemotron_h_moe.{key}": size for key, size in sizes.items()}
    blocks = {name: model.tensors.pop(name) for name in list(model.tensors) if name[:4] == "blk."}
    weights = (rng.normal(size=(EXPERTS, EXPERT_WIDTH, WIDTH)) / 8).astype(np.float16)
    for layer in range(2 * LAYERS):
        kind = "1" if layer % 2 else "3" if layer == 4 else "0"
        own = {name[6:]: values for name, values in blocks.items() if name[4] == kind}
        if layer % 2:
            own["exp_probs_b.bias"] = np.zeros(EXPERTS, np.float32)
            own["ffn_gate_inp.weight"] = rng.normal(size=(EXPERTS, WIDTH)).astype(np.float32)
            own["ffn_up_exps.weight"] = rng.permutation(weights)
            own["ffn_down_exps.weight"] = rng.permutation(weights).reshape(EXPERTS, WIDTH, -1)
        model.tensors |= {f"blk.{layer}.{name}": values for name, values in own.items()}
    return model


def nemotron_of_extremes() -> Gguf:
    """Some heads never forget and some forget at once, squared ReLUs pass the largest half, and
    the routers' biases differ by less than a half could show."""
    model = Gguf("nemotronmoe")
    for name, values in model.tensors.items():
        if name.endswith("ssm_a"):
            values[:] = np.resize([-1e-8, -1e4, -1e-3, -300], values.shape)
        elif name.endswith("ssm_dt.bias"):
            values[:] = np.resize([-100, -8, 100], values.shape)
        elif name.endswith("exp_probs_b.bias"):
            values[:] += 2048
        elif name.startswith("blk.4.ffn_up"):
            values[:] *= 128
    return model


def model_with_head(family: str, sign: int) -> Gguf:
    """The layers add little to a token's embedding, so a multi-token head that passes the embedding
    on is often right, and one that turns it round never is."""
    model, rng = Gguf(family), np.random.default_rng(0)
    model.keys |= {f"{family}.block_count": 3, f"{family}.nextn_predict_layers": 1}
    tensors = model.tensors
    embedding = tensors["token_embd.weight"]
    tensors["token_embd.weight"] = embedding * (16 / embedding.std())
    tensors["output.weight"] = (rng.normal(size=embedding.shape) / 4).astype(np.float32)
    tensors |= {f"blk.2.{name[6:]}": v for name, v in tensors.items() if name[:6] == "blk.1."}
    tensors |= {
        "blk.2.nextn.enorm.weight": np.full(WIDTH, 16 * sign, np.float32),
        "blk.2.nextn.hnorm.weight": np.ones(WIDTH, np.float32),
        "blk.2.nextn.shared_head_norm.weight": tensors["output_norm.weight"],
        "blk.2.nextn.eh_proj.weight": np.tile(np.eye(WIDTH, dtype=np.float32), 2),
    }
    return model
