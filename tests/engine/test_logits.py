"""Every family, in both formats and every way of storing it, gives the logits of transformers."""

import ctypes
import json
import re
import shutil
import struct
from pathlib import Path

import gguf
import numpy as np
import pytest
from fixture_models import FIXTURES, NAMES, ROOT, Checkpoint, Gguf, logits, mean_kl, reference

# Logits have a spread of 2. With float weights only the f16 KV cache rounds, which moves them by
# up to 0.004; 8-bit weights and activations give a mean KL of up to 0.002.
FLOAT_TOLERANCE = 0.01
KL_TOLERANCE = 0.005
FORMS = ["checkpoint", "model.gguf"]
# What each set of kernels needs, as /proc/cpuinfo names it.
AVX2 = {"avx2", "fma"}
AVX512 = AVX2 | {"avx512f", "avx512bw", "avx512vl"}
KERNELS = {
    "reference": set(),
    "avx2": AVX2,
    "avxvnni": AVX2 | {"avx_vnni"},
    "avx512": AVX512,
    "avx512vnni": AVX512 | {"avx512_vnni"},
    "amx": AVX512 | {"avx512_vnni", "amx_int8", "amx_bf16"},
    "dotprod": {"asimddp"},
    "i8mm": {"asimddp", "i8mm"},
}


@pytest.fixture
def check(tmp_path):
    def compare(name, model):
        tokens, expected = reference(name)
        found = logits(model, tokens, tmp_path, "--floats", "--threads", "1")
        assert np.abs(found - expected).max() < FLOAT_TOLERANCE

    return compare


def test_every_family_has_a_fixture():
    families = {Gguf(name).keys["general.architecture"] for name in NAMES}
    assert families == {
        "qwen35",
        "qwen35moe",
        "qwen3",
        "qwen3moe",
        "qwen2",
        "qwen2vl",
        "llama",
        "mistral3",
        "smollm3",
        "granite",
        "phi3",
        "gemma3",
        "gemma4",
        "nemotron_h",
        "nemotron_h_moe",
        "muse-glimmer",
    }


def test_every_set_of_kernels_is_listed():
    sources = "".join(path.read_text() for path in (ROOT / "kernels").rglob("*.c"))
    assert set(re.findall(r'CpuKernels \w+ = {\s*(?:.name = )?"(\w+)"', sources)) == set(KERNELS)


def skip_unless_supported(kernels):
    """The engine is not asked, so a fault in its own detection fails the test."""
    if missing := KERNELS[kernels] - set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip(f"{kernels} kernels not tested: this CPU lacks {', '.join(sorted(missing))}")
    arch_prctl, request_permission, tile_data = 158, 0x1023, 18
    if kernels == "amx" and ctypes.CDLL(None).syscall(arch_prctl, request_permission, tile_data):
        pytest.skip("amx kernels not tested: the operating system denies the tile registers")


def pair(name, kernels):
    """The sanitizers see every family with AVX2, and all kernels with the richest families."""
    is_seen = kernels == "avx2" or name in ("qwen35moe", "gemma4moe", "nemotronmoe")
    return pytest.param(name, kernels, marks=() if is_seen else pytest.mark.unsanitized)


@pytest.mark.parametrize(("name", "kernels"), [pair(n, k) for n in NAMES for k in KERNELS])
def test_logits_match_transformers(name, kernels, check, tmp_path, monkeypatch):
    skip_unless_supported(kernels)
    monkeypatch.setenv("EXTRACT_KERNELS", kernels)
    tokens, expected = reference(name)
    for form in FORMS:
        quantised = logits(FIXTURES / name / form, tokens, tmp_path, "--threads", "1")
        assert mean_kl(expected, quantised) < KL_TOLERANCE
        check(name, FIXTURES / name / form)


@pytest.mark.parametrize("name", NAMES)
def test_chunks_and_threads_change_no_bit(name, tmp_path):
    tokens, _ = reference(name)
    model = FIXTURES / name / "model.gguf"
    whole = logits(model, tokens, tmp_path, "--threads", "1")
    for chunk, threads in [("1", "1"), ("3", "1"), ("33", "3")]:
        found = logits(model, tokens, tmp_path, "--chunk", chunk, "--threads", threads)
        assert np.array_equal(found, whole)


@pytest.mark.parametrize("name", ["qwen35", "qwen3", "qwen2"])
def test_a_cache_of_bytes_moves_the_logits_a_little(name, tmp_path):
    tokens, expected = reference(name)
    options = [FIXTURES / name / "model.gguf", tokens, tmp_path, "--floats", "--kv-cache", "q8"]
    found = logits(*options, "--threads", "1")
    assert np.abs(found - expected).max() > FLOAT_TOLERANCE
    assert mean_kl(expected, found) < KL_TOLERANCE / 10
    assert np.array_equal(found, logits(*options, "--chunk", "3", "--threads", "2"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.unsanitized
def test_positions_past_128k(form, tmp_path):
    tokens, expected = reference("qwen3", "far")
    options = ["--floats", "--pages", "4096", "--from", "32"]
    found = logits(FIXTURES / "qwen3" / form, tokens, tmp_path, *options, rows=len(expected))
    assert np.abs(expected - reference("qwen3")[1][32:]).max() > 100 * FLOAT_TOLERANCE
    assert np.abs(found - expected).max() < FLOAT_TOLERANCE


@pytest.mark.parametrize("form", FORMS)
def test_multi_token_head(form, tmp_path):
    tokens, expected = reference("qwen35", "mtp")
    options = [FIXTURES / "qwen35" / form, tokens, tmp_path, "--mtp", "--chunk", "5"]
    found = logits(*options, "--floats", rows=len(expected))
    assert np.abs(found - expected).max() < FLOAT_TOLERANCE
    assert mean_kl(expected, logits(*options, rows=len(expected))) < KL_TOLERANCE


@pytest.mark.parametrize("small_first_shard", [False, True])
def test_split_gguf(small_first_shard, check, tmp_path):
    folder = tmp_path / "parts"
    folder.mkdir()
    first = Gguf("qwen35").save(
        folder / "m.gguf", split_max_tensors=20, small_first_shard=small_first_shard
    )
    parts = sorted(folder.iterdir())
    assert len(parts) > 2
    for path in (first, parts[-1], folder):
        check("qwen35", path)


@pytest.mark.parametrize("alignment", [8, 4096])
def test_gguf_alignment(alignment, check, tmp_path):
    check("llama", Gguf("llama").save(tmp_path / "m.gguf", alignment))


def test_gguf_tensors_past_4_gib(check, tmp_path):
    gap = 5 << 30
    original = FIXTURES / "qwen35" / "model.gguf"
    reader, data = gguf.GGUFReader(original), original.read_bytes()
    header = bytearray(data[: reader.data_offset])
    for tensor in reader.tensors:
        offset_at = tensor.field.offset + sum(part.nbytes for part in tensor.field.parts[:-1])
        struct.pack_into("<Q", header, offset_at, tensor.data_offset - len(header) + gap)
    path = tmp_path / "sparse.gguf"
    with path.open("wb") as file:
        file.write(header)
        file.seek(len(header) + gap)
        file.write(data[len(header) :])
    check("qwen35", path)
    path.unlink()


def test_safetensors_past_4_gib(check, tmp_path):
    folder = Checkpoint("qwen35", tmp_path / "sparse").save(gap=5 << 30)
    check("qwen35", folder)
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", ["qwen35", "qwen2"])
def test_gguf_with_fused_qkv(name, check, tmp_path):
    model = Gguf(name)
    queries = [key for key in model.tensors if ".attn_q." in key]
    assert queries
    for key in queries:
        parts = [model.tensors.pop(key.replace("attn_q", f"attn_{letter}")) for letter in "qkv"]
        model.tensors[key.replace("attn_q", "attn_qkv")] = np.concatenate(parts)
    check(name, model.save(tmp_path / "m.gguf"))


def test_gguf_with_fused_experts_in_one_layer(check, tmp_path):
    model = Gguf("qwen35moe")
    parts = [model.tensors.pop(f"blk.1.ffn_{part}_exps.weight") for part in ("gate", "up")]
    model.tensors["blk.1.ffn_gate_up_exps.weight"] = np.concatenate(parts, axis=1)
    check("qwen35moe", model.save(tmp_path / "m.gguf"))


def unfuse_experts(model, layer):
    prefix = f"model.layers.{layer}.mlp.experts."
    gate, up = np.split(model.tensors.pop(prefix + "gate_up_proj"), 2, axis=1)
    return {"gate": gate, "up": up, "down": model.tensors.pop(prefix + "down_proj")}


def test_checkpoint_with_unfused_experts_in_one_layer(check, tmp_path):
    model = Checkpoint("qwen35moe", tmp_path / "m")
    for part, experts in unfuse_experts(model, 0).items():
        for number, matrix in enumerate(experts):
            model.tensors[f"model.layers.0.mlp.experts.{number}.{part}_proj.weight"] = matrix
    check("qwen35moe", model.save())


def test_checkpoint_as_mlx_writes_it(check, tmp_path):
    model = Checkpoint("qwen35moe", tmp_path / "m")
    for layer in range(2):
        for part, experts in unfuse_experts(model, layer).items():
            model.tensors[f"model.layers.{layer}.mlp.switch_mlp.{part}_proj.weight"] = experts
    for name, values in model.tensors.items():
        if "conv1d" in name:
            model.tensors[name] = values.swapaxes(1, 2)
        elif "norm" in name and "linear_attn" not in name:
            model.tensors[name] = values + 1
    model.tensors = {f"language_model.{name}": values for name, values in model.tensors.items()}
    check("qwen35moe", model.save())


def test_checkpoint_as_transformers_4_wrote_it(check, tmp_path):
    model = Checkpoint("qwen2", tmp_path / "m")
    for key in ("rope_parameters", "layer_types", "head_dim"):
        del model.config[key]
    model.config |= {"rope_theta": 50, "rope_scaling": None}
    model.config |= {"sliding_window": 16, "use_sliding_window": False}
    model.tensors = {name: values.astype(np.float16) for name, values in model.tensors.items()}
    model.tensors["model.layers.0.self_attn.rotary_emb.inv_freq"] = np.ones(16, np.float32)
    check("qwen2", model.save())


def test_tied_checkpoint_that_also_stores_its_head(check, tmp_path):
    model = Checkpoint("qwen3", tmp_path / "m")
    model.tensors["lm_head.weight"] = model.tensors["model.embed_tokens.weight"]
    check("qwen3", model.save())


def test_stored_head_wins_over_the_tie(check, tmp_path):
    model = Checkpoint("qwen2", tmp_path / "m")
    model.config["tie_word_embeddings"] = True
    check("qwen2", model.save())


def test_hub_cache_links_and_stray_files(check, tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    for number, file in enumerate((FIXTURES / "qwen35-ratio3" / "checkpoint").iterdir()):
        shutil.copy(file, blobs / str(number))
        (snapshot / file.name).symlink_to(f"../blobs/{number}")
    shutil.copy(FIXTURES / "llama/checkpoint/model.safetensors", snapshot / "other.safetensors")
    check("qwen35-ratio3", snapshot)


def test_shards_without_an_index_and_a_config_saved_on_windows(check, tmp_path):
    folder = shutil.copytree(FIXTURES / "qwen35-ratio3" / "checkpoint", tmp_path / "m")
    (folder / "model.safetensors.index.json").unlink()
    (folder / "._model-00001-of-00003.safetensors").write_text("from a Mac")
    text = json.dumps(json.loads((folder / "config.json").read_text()), indent=2)
    (folder / "config.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    check("qwen35-ratio3", folder)


def test_folder_with_one_gguf_model_and_its_companions(check, tmp_path):
    (tmp_path / "model.gguf").symlink_to(FIXTURES / "qwen35" / "model.gguf")
    drafters = [f"{kind}-model.gguf" for kind in ("mtp", "dflash", "eagle3", "dspark")]
    for name in ["mmproj-F16.gguf", *drafters, "model-DFlash.gguf", "dflash.safetensors"]:
        (tmp_path / name).write_text("not read")
    check("qwen35", tmp_path)
