"""A model that is damaged, or that we would compute wrongly, is refused with its cause."""

import os
import shutil
import struct

import gguf
import numpy as np
import pytest
from fixture_models import FIXTURES, Checkpoint, Gguf, run_logits

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 269060552\n"


@pytest.fixture
def refused(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("run")

    def check(model, *words):
        run = run_logits(model, np.zeros(1), scratch, "--threads", "1")
        assert run.returncode == 1, run.stderr
        assert run.stderr.count("\n") == 1, run.stderr
        assert str(model) in run.stderr
        for word in words:
            assert word in run.stderr.replace(str(model), "", 1)

    return check


def copy_checkpoint(name, tmp_path):
    return shutil.copytree(FIXTURES / name / "checkpoint", tmp_path / "m")


@pytest.mark.parametrize("size", [4, 10, 24, 500, 7000, 100_000, -40])
def test_truncated_gguf(size, refused, tmp_path):
    (tmp_path / "m.gguf").write_bytes((FIXTURES / "qwen35/model.gguf").read_bytes()[:size])
    refused(tmp_path / "m.gguf", "truncated", "download it again")


@pytest.mark.parametrize("size", [3, 8, 500, 100_000, -1])
def test_truncated_shard(size, refused, tmp_path):
    shard = copy_checkpoint("qwen35-ratio3", tmp_path) / "model-00002-of-00003.safetensors"
    shard.write_bytes(shard.read_bytes()[:size])
    refused(shard.parent, f"{shard.name} is truncated")


def test_checkpoint_whose_second_half_never_came(refused, tmp_path):
    weights = copy_checkpoint("qwen35moe", tmp_path) / "model.safetensors"
    data = weights.read_bytes()
    weights.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    refused(weights.parent, "damaged", "only zeros")


def test_download_that_stopped_in_a_file_of_full_size(refused, tmp_path):
    data = (FIXTURES / "llama/model.gguf").read_bytes()
    (tmp_path / "m.gguf").write_bytes(data[:100_000].ljust(len(data), b"\0"))
    refused(tmp_path / "m.gguf", "damaged", "only zeros")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (LFS_POINTER.encode(), "git lfs pull"),
        (b"<!DOCTYPE html><title>404</title>", "a web page"),
        (b"PK\3\4archive/data.pkl", "PyTorch"),
        (b"tjgg\3\0\0\0", "old GGML"),
        (b"GGUF\1\0\0\0" + bytes(16), "version 1"),
        (b"GGUF\0\0\0\3" + bytes(16), "big-endian"),
        (b"GGUF\3\0\0\0" + struct.pack("<QQ", 1 << 60, 0), "damaged"),
        (b"GGUF\3\0\0\0" + struct.pack("<QQQ", 0, 1, 1 << 63), "damaged"),
        (b"anything else", "not a GGUF file"),
    ],
)
def test_file_of_another_kind(content, words, refused, tmp_path):
    (tmp_path / "m.gguf").write_bytes(content)
    refused(tmp_path / "m.gguf", words)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ([], "no .gguf or .safetensors"),
        (["config.json", "pytorch_model-00001-of-00002.bin"], "PyTorch"),
        (["config.json", "model.onnx"], "ONNX"),
        (["openvino_encoder_model.xml", "openvino_tokenizer.xml"], "without a language model"),
        (["mmproj-F16.gguf"], "vision projector"),
        (["dflash-m-Q8_0.gguf"], "only a drafter"),
        (["m-Q4_K_M.gguf", "m-Q8_0.gguf"], "several models (m-Q4_K_M.gguf, m-Q8_0.gguf)"),
        (["adapter_config.json", "adapter_model.safetensors"], "LoRA"),
    ],
)
def test_folder_of_another_kind(files, words, refused, tmp_path):
    for name in files:
        (tmp_path / name).write_text("{}")
    refused(tmp_path, words)


def test_paths_that_are_no_model(refused, tmp_path):
    refused(tmp_path / "absent", "No such file")
    refused(FIXTURES / "llama/checkpoint/model.safetensors", "give the folder")
    os.mkfifo(tmp_path / "pipe")
    refused(tmp_path / "pipe", "not a regular file")


@pytest.mark.parametrize(
    "name", ["config.json", "tokenizer.json", "model-00003-of-00003.safetensors"]
)
def test_bad_file_in_a_checkpoint(name, refused, tmp_path):
    folder = copy_checkpoint("qwen35-ratio3", tmp_path)
    (folder / name).write_text(LFS_POINTER)
    refused(folder, f"{name} is a git-lfs pointer")
    (folder / name).write_text('{"cut": "short')
    refused(folder, f"{name} is damaged")
    (folder / name).unlink()
    refused(folder, f"{name} is missing")


def test_incomplete_split(refused, tmp_path):
    first = Gguf("qwen35").save(tmp_path / "m.gguf", split_max_tensors=20)
    _, second, third = sorted(tmp_path.iterdir())
    refused(shutil.copy(first, tmp_path / "renamed.gguf"), "part 1 of 3")
    shutil.copy(third, second)
    refused(first, f"{second.name} is part 3 of 3")
    second.unlink()
    refused(first, f"{second.name} is missing")


@pytest.mark.parametrize(
    ("name", "keys", "words"),
    [
        ("llama", {"general.architecture": "gemma2"}, 'family "gemma2"'),
        ("llama", {"general.architecture": "clip"}, "vision projector"),
        ("qwen3", {"general.architecture": "dflash"}, "a drafter"),
        ("llama", {"general.type": "adapter"}, "adapter"),
        ("qwen3", {"qwen3.rope.scaling.type": "longrope"}, "RoPE scaling (longrope)"),
        ("llama", {"llama.rope.scaling.alpha": 4.0}, "RoPE scaling"),
        ("qwen2", {"qwen2.attention.sliding_window": 512}, "sliding window"),
        ("qwen3", {"qwen3.pooling_type": 3}, "embedding"),
        ("qwen3", {"qwen3.attention.value_length": 32}, "value size"),
        ("llama", {"llama.expert_count": 8}, "mixture of experts"),
        ("qwen3moe", {"qwen3moe.expert_weights_norm": False}, "renormalised"),
        ("qwen35moe", {"qwen35moe.norm_top_k_prob": False}, "renormalised"),
        ("qwen3", {"qwen3.attention.head_count_kv": [1, 2]}, "not one count for all layers"),
        ("qwen35", {"qwen35.attention.head_count_kv": [0, 0]}, "KV heads is 0"),
        ("qwen3moe", {"qwen3moe.expert_used_count": 6}, "active experts"),
        ("qwen3moe", {"qwen3moe.expert_count": 4}, "ffn_gate_exps.weight does not have the shape"),
        ("llama", {"llama.embedding_length": 72}, "not a multiple of 32"),
        ("llama", {"llama.block_count": "two"}, "llama.block_count"),
        ("llama", {"llama.block_count": 3}, "blk.2.attn_norm.weight is missing"),
        ("llama", {"llama.block_count": 1}, "tensor blk.1."),
        ("llama", {"llama.feed_forward_length": 128}, "96 x 64"),
        ("llama", {"tokenizer.ggml.model": "t5"}, 'tokenizer "t5"'),
        ("llama", {"tokenizer.ggml.model": "llama"}, "scores are missing"),
        ("llama", {"tokenizer.ggml.model": "gemma4"}, "no token for ' '"),
        ("llama", {"tokenizer.ggml.pre": "falcon"}, 'pre-tokenizer "falcon"'),
        ("llama", {"tokenizer.ggml.merges": ["no such"]}, "merge 0"),
        ("llama", {"tokenizer.chat_template": "[INST] {{ text }} [/INST]"}, "leaves out"),
    ],
)
def test_gguf_key(name, keys, words, refused, tmp_path):
    model = Gguf(name)
    model.keys |= keys
    refused(model.save(tmp_path / "m.gguf"), words)


@pytest.mark.parametrize(
    ("name", "tensor", "values", "words"),
    [
        ("llama", "rope_freqs.weight", [1] * 15, "not 16 floats"),
        ("llama", "blk.0.attn_output.bias", [1] * 64, "not supported"),
        ("qwen3", "blk.0.attn_q.bias", [1] * 256, "not supported"),
        ("qwen35", "blk.0.ssm_a", [1] * 6, "impossible values"),
        ("qwen35", "output_norm.weight", [np.nan] * 64, "impossible values"),
        ("llama", "blk.0.attn_output.weight", np.pad([[np.nan]], [(63, 0), (127, 0)]), "damaged"),
        ("llama", "blk.0.attn_output.weight", np.pad([[np.inf]], [(0, 63), (0, 127)]), "damaged"),
    ],
)
def test_gguf_tensor(name, tensor, values, words, refused, tmp_path):
    model = Gguf(name)
    model.tensors[tensor] = np.array(values, np.float32)
    refused(model.save(tmp_path / "m.gguf"), tensor, words)


@pytest.mark.parametrize(("kind", "words"), [("TQ1_0", "type TQ1_0"), ("Q8_K", "type number 15")])
def test_weight_type_that_we_lack(kind, words, refused, tmp_path):
    model, name = Gguf("llama"), "blk.1.ffn_up.weight"
    model.types[name] = gguf.GGMLQuantizationType[kind]
    model.tensors[name] = np.zeros((96, gguf.GGML_QUANT_SIZES[model.types[name]][1]), np.uint8)
    refused(model.save(tmp_path / "m.gguf"), name, words)


def test_float_matrix_of_zeros(refused, tmp_path):
    model = Gguf("llama")
    model.tensors["blk.1.ffn_up.weight"][:] = 0
    refused(model.save(tmp_path / "m.gguf"), "blk.1.ffn_up.weight holds only zeros")


def test_mtp_drafter_alone(refused, tmp_path):
    model = Gguf("qwen35")
    model.tensors = {k: v for k, v in model.tensors.items() if k[:5] not in ("blk.0", "blk.1")}
    refused(model.save(tmp_path / "m.gguf"), "MTP")


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("llama", {"model_type": "falcon_h1"}, 'family "falcon_h1"'),
        ("qwen35", {"quantization_config": {"quant_method": "awq"}}, "awq"),
        ("qwen35", {"quantization_config": {"quant_method": "fp8"}}, "fp8"),
        ("qwen35", {"quantization": {"bits": 4}}, "MLX"),
        ("qwen3", {"rope_scaling": {"type": "dynamic", "factor": 4}}, "RoPE scaling (dynamic)"),
        ("llama", {"rope_parameters": {"rope_type": "llama3"}}, "factor is missing"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("qwen2", {"layer_types": ["full_attention", "sliding_attention"]}, "sliding window"),
        ("qwen3moe", {"use_sliding_window": True, "sliding_window": 64}, "sliding window"),
        ("qwen3", {"attention_bias": True}, "attention_bias"),
        ("llama", {"mlp_bias": True}, "mlp_bias"),
        ("llama", {"hidden_act": "gelu"}, "activation gelu"),
        ("qwen35moe", {"output_gate_type": "sigmoid"}, "activation sigmoid"),
        ("qwen3moe", {"norm_topk_prob": False}, "norm_topk_prob"),
        ("qwen3moe", {"norm_topk_prob": None}, "norm_topk_prob"),
        ("qwen3moe", {"mlp_only_layers": [0]}, "dense layer"),
        ("qwen3moe", {"decoder_sparse_step": 2}, "dense layer"),
        ("llama", {"hidden_size": None}, "hidden_size is missing"),
        ("llama", {"num_key_value_heads": 3}, "not a multiple of 3"),
        ("llama", {"tie_word_embeddings": False}, "lm_head.weight is missing"),
        ("llama", {"vocab_size": 288}, "token outside the model's 288"),
    ],
)
def test_checkpoint_setting(name, settings, words, refused, tmp_path):
    model = Checkpoint(name, tmp_path / "m")
    model.config |= settings
    refused(model.save(), words)


def test_checkpoint_quantised_without_saying_so(refused, tmp_path):
    model, name = Checkpoint("llama", tmp_path / "m"), "model.layers.0.mlp.up_proj.weight"
    model.tensors[name] = model.tensors[name].astype(np.int8)
    refused(model.save(), name, "type I8")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t["model"].update(type="Unigram"), "not plain BPE"),
        (lambda t: t["model"].update(byte_fallback=True), "normaliser is not supported"),
        (lambda t: t.update(normalizer={"type": "NFKC"}), "not NFC"),
        (lambda t: t.update(pre_tokenizer={"type": "Metaspace"}), "pre-tokenizer"),
        (lambda t: t["pre_tokenizer"]["pretokenizers"][0].update(pattern={"Regex": "."}), "pre-"),
        (lambda t: t["pre_tokenizer"]["pretokenizers"][1].update(add_prefix_space=True), "pre-"),
        (lambda t: t["model"]["vocab"].pop("#"), "no token for '#'"),
    ],
)
def test_other_tokenizer(change, words, refused, tmp_path):
    model = Checkpoint("qwen3", tmp_path / "m")
    change(model.tokenizer)
    refused(model.save(), words)
