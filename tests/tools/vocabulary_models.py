"""A fixture's tiny model with another vocabulary or chat template, and the tokens that it gives."""

import json
import struct
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from fixture_models import Checkpoint, Gguf, helper

NORMAL, CONTROL, USER_DEFINED, BYTE = 1, 3, 4, 6
Description = dict[str, Any]  # the content of a tokenizer.json


def token_ids(description: Description) -> dict[str, int]:
    added = {token["content"]: token["id"] for token in description["added_tokens"]}
    return dict(description["model"]["vocab"] | added)


def as_checkpoint(description: Description, folder: Path, **settings: Any) -> Path:
    """Any settings replace those of tokenizer_config.json, and the fixture's template."""
    model = Checkpoint("qwen3", folder)
    model.tokenizer = description
    size = model.config["vocab_size"] = max(token_ids(description).values()) + 9
    model.tensors["model.embed_tokens.weight"] = np.zeros((size, 64), np.float16)
    if settings:
        (folder / "chat_template.jinja").unlink()
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return model.save()


def gguf_keys(description: Description) -> dict[str, Any]:
    ids = token_ids(description)
    tokens = sorted(ids, key=ids.__getitem__)
    types = {
        t["content"]: CONTROL if t["special"] else USER_DEFINED for t in description["added_tokens"]
    }
    if description["model"]["byte_fallback"]:
        types |= {f"<0x{byte:02X}>": BYTE for byte in range(256)}
    return {
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [types.get(token, NORMAL) for token in tokens],
        "tokenizer.ggml.merges": [" ".join(pair) for pair in description["model"]["merges"]],
    }


def sentencepiece_keys(processor: Any) -> dict[str, Any]:
    """White space is taken to be user-defined if it has the score of such tokens."""

    def kind(token: int) -> int:
        if processor.is_unknown(token) or processor.is_control(token):
            return CONTROL
        is_blank = processor.id_to_piece(token).replace("\u2581", " ").isspace()
        is_defined = is_blank and processor.get_score(token) == 0
        return BYTE if processor.is_byte(token) else USER_DEFINED if is_defined else NORMAL

    tokens = range(len(processor))
    return {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.tokens": [processor.id_to_piece(token) for token in tokens],
        "tokenizer.ggml.token_type": [kind(token) for token in tokens],
        "tokenizer.ggml.scores": [processor.get_score(token) for token in tokens],
    }


def as_gguf(keys: dict[str, Any], path: Path) -> Path:
    model = Gguf("qwen3")
    model.keys |= keys
    size = len(keys["tokenizer.ggml.tokens"])
    model.tensors["token_embd.weight"] = np.zeros((size, 64), np.float16)
    return model.save(path)


def tokenize(model: Path, texts: list[Any], *options: str) -> list[list[int]]:
    """Each text's tokens. A text may be bytes."""
    encoded = [text if isinstance(text, bytes) else text.encode() for text in texts]
    request = b"".join(struct.pack("<I", len(text)) + text for text in encoded)
    run = subprocess.run([helper("tokenize"), model, *options], input=request, capture_output=True)
    if run.returncode != 0:
        raise RuntimeError(run.stderr.decode())
    numbers, results, at = np.frombuffer(run.stdout, np.int32).tolist(), [], 0
    while at < len(numbers):
        results.append(numbers[at + 1 : at + 1 + numbers[at]])
        at += 1 + numbers[at]
    return results


def run_lines(command: list[Path], cases: list[Any]) -> list[Any]:
    lines = "".join(json.dumps(case) + "\n" for case in cases)
    output = subprocess.check_output(command, input=lines.encode())
    return [json.loads(line) for line in output.splitlines()]


def prompts(model: Path, cases: list[Any]) -> list[Any]:
    """See tests/extraction/prompt/prompt.c."""
    return run_lines([helper("../extraction/prompt/prompt"), model], cases)
