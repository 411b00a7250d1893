"""The models of tests/fixtures: running them, and writing changed copies of them."""

import json
import math
import os
import shutil
import struct
import subprocess
from pathlib import Path
from typing import Any

import gguf
import numpy as np

ROOT = Path(__file__).resolve().parent.parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
NAMES = sorted(path.parent.name for path in FIXTURES.glob("*/logits.npz"))


def helper(name: str) -> Path:
    return ROOT / os.environ.get("EXTRACT_BUILD", "build") / "tests" / "engine" / name


def reference(name: str, kind: str = "logits") -> tuple[np.ndarray, np.ndarray]:
    """A fixture's tokens, and the logits that transformers gives for them."""
    stored = np.load(FIXTURES / name / f"{kind}.npz")
    return stored["tokens"], stored["steps"] * stored["step"]


def run_logits(
    model: Path, tokens: np.ndarray, scratch: Path, *options: str
) -> subprocess.CompletedProcess[str]:
    tokens.astype(np.int32).tofile(scratch / "tokens.i32")
    command = [helper("logits"), model, scratch / "tokens.i32", scratch / "logits.f32"]
    return subprocess.run([*command, *options], capture_output=True, text=True, errors="replace")


def logits(
    model: Path, tokens: np.ndarray, scratch: Path, *options: str, rows: int = 0
) -> np.ndarray:
    run = run_logits(model, tokens, scratch, *options)
    if run.returncode != 0:
        raise RuntimeError(run.stderr)
    return np.fromfile(scratch / "logits.f32", np.float32).reshape(rows or len(tokens), -1)


def mean_kl(expected: np.ndarray, found: np.ndarray) -> float:
    """The mean over positions of KL(expected || found), in nats, from logits."""
    p, q = (x - np.logaddexp.reduce(x.astype(float), -1, keepdims=True) for x in (expected, found))
    return float((np.exp(p) * (p - q)).sum(-1).mean())


class Gguf:
    """A fixture's GGUF file, as keys and float32 tensors that a test may change."""

    def __init__(self, name: str, file: str = "model.gguf") -> None:
        reader = gguf.GGUFReader(FIXTURES / name / file)
        fields = (f for f in reader.fields.values() if not f.name.startswith("GGUF."))
        self.keys: dict[str, Any] = {field.name: field.contents() for field in fields}
        self.tensors: dict[str, np.ndarray] = {
            tensor.name: np.array(gguf.dequantize(tensor.data, tensor.tensor_type))
            for tensor in reader.tensors
        }
        # Tensors named here hold the bytes of that type's blocks.
        self.types: dict[str, gguf.GGMLQuantizationType] = {}

    def save(self, path: Path, alignment: int | None = None, **options: Any) -> Path:
        """Writes with the gguf package, and returns the first file."""
        writer = gguf.GGUFWriter(path, self.keys["general.architecture"], **options)
        if alignment:
            writer.add_custom_alignment(alignment)
        for key, value in self.keys.items():
            if key != "general.architecture":
                is_count = type(value) is int and value >= 0  # llama.cpp takes no other type
                kinds = gguf.GGUFValueType
                writer.add_key_value(
                    key, value, kinds.UINT32 if is_count else kinds.get_type(value)
                )
        for name, values in self.tensors.items():
            writer.add_tensor(name, values, raw_dtype=self.types.get(name))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        first: Path = writer.format_shard_names(path)[0]
        return first


class Checkpoint:
    """A copy of a fixture's checkpoint, whose settings and float32 tensors a test may change."""

    def __init__(self, name: str, folder: Path) -> None:
        original = FIXTURES / name / "checkpoint"
        self.folder = shutil.copytree(original, folder, ignore=shutil.ignore_patterns("model*"))
        self.config = json.loads((folder / "config.json").read_text())
        self.text_config = self.config.get("text_config", self.config)
        self.tokenizer = json.loads((folder / "tokenizer.json").read_text())
        self.tensors: dict[str, np.ndarray] = {}
        for shard in original.glob("*.safetensors"):
            self.tensors |= read_bf16_tensors(shard)

    def change(self, settings: dict[str, Any]) -> None:
        """Of the text model. A setting of ... is removed."""
        self.text_config.update(settings)
        for key in [key for key, value in settings.items() if value is ...]:
            del self.text_config[key]

    def save(self, gap: int = 0) -> Path:
        """`gap` bytes of a vision tensor, a hole in the file, come before the other tensors."""
        (self.folder / "config.json").write_text(json.dumps(self.config))
        (self.folder / "tokenizer.json").write_text(json.dumps(self.tokenizer))
        header = {"visual.gap": {"dtype": "F32", "shape": [gap // 4], "data_offsets": [0, gap]}}
        end = gap
        for name, values in self.tensors.items():
            start, end = end, end + values.nbytes
            dtype = f"{values.dtype.kind.upper()}{8 * values.itemsize}"
            header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [start, end]}
        text = json.dumps(header).encode()
        with (self.folder / "model.safetensors").open("wb") as file:
            file.write(struct.pack("<Q", len(text)) + text)
            file.seek(gap, os.SEEK_CUR)
            file.writelines(values.tobytes() for values in self.tensors.values())
        return self.folder


def read_bf16_tensors(path: Path) -> dict[str, np.ndarray]:
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    tensors = {}
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            offset = start + entry["data_offsets"][0]
            halves = np.frombuffer(data, np.uint16, math.prod(entry["shape"]), offset)
            tensors[name] = (
                (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
            )
    return tensors
