"""What sets the families apart: their variants, their ways of writing settings, their limits."""

import json

import gguf
import numpy as np
import pytest
from family_variants import ROWS, VARIANTS
from fixture_models import FIXTURES, Checkpoint, Gguf, logits, mean_kl, reference, run_logits

FLOAT_TOLERANCE, KL_TOLERANCE = 0.01, 0.005  # see test_logits.py
EXACT = ("--floats", "--threads", "1")


@pytest.fixture
def error(tmp_path):
    """The largest difference from the logits of a fixture or a variant."""

    def measure(name, model):
        if name in VARIANTS:
            stored = np.load(FIXTURES / "variants.npz")
            found = logits(model, VARIANTS[name].tokens(), tmp_path, *EXACT)[ROWS]
            return np.abs(found - stored[name] * stored["step"]).max()
        tokens, expected = reference(name)
        return np.abs(logits(model, tokens, tmp_path, *EXACT) - expected).max()

    return measure


def changed_checkpoint(name, settings, tmp_path):
    model = Checkpoint(name, tmp_path / "m")
    model.change(settings)
    return model.save()


def changed_gguf(name, keys, tmp_path):
    model = Gguf(name)
    family = model.keys["general.architecture"]
    model.keys |= {f"{family}.{key}": value for key, value in keys.items()}
    model.keys = {key: value for key, value in model.keys.items() if value is not ...}
    return model.save(tmp_path / "m.gguf")


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_matches_transformers(name, error, tmp_path):
    variant = VARIANTS[name]
    assert error(name, variant.save(tmp_path / "m")) < FLOAT_TOLERANCE
    assert error(name, FIXTURES / variant.fixture / "model.gguf") > 10 * FLOAT_TOLERANCE


YARN = {"type": "yarn", "factor": 4.0, "original_context_length": 300}


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("yarn", {f"rope.scaling.{key}": value for key, value in YARN.items()}),
        ("granite-without-rope", {"rope.scaling.finetuned": False}),
        (
            "short-rope",
            {"rope.scaling.original_context_length": 8192, "rope.scaling.attn_factor": ...},
        ),
    ],
)
def test_variant_in_gguf(name, keys, error, tmp_path):
    assert error(name, changed_gguf(VARIANTS[name].fixture, keys, tmp_path)) < FLOAT_TOLERANCE


def test_phi_with_a_window_in_gguf(error, tmp_path):
    model = Gguf("phi3")
    model.keys |= {"phi3.attention.sliding_window": 33, "phi3.rope.dimension_count": 32}
    del model.keys["phi3.rope.scaling.attn_factor"]
    model.tensors = {name: v for name, v in model.tensors.items() if "rope_factors" not in name}
    assert error("phi4", model.save(tmp_path / "m.gguf")) < FLOAT_TOLERANCE


def rope_without(name, *keys):
    config = json.loads((FIXTURES / name / "checkpoint/config.json").read_text())
    rope = config.get("text_config", config)["rope_parameters"]
    return {key: value for key, value in rope.items() if key not in keys}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (
            "llama3",
            {
                "rope_parameters": ...,
                "rope_theta": 50,
                "rope_scaling": rope_without("llama3", "rope_theta"),
            },
        ),
        ("smollm3", {"no_rope_layers": ..., "layer_types": ..., "tie_word_embeddings": ...}),
        (
            "phi3",
            {
                "rope_parameters": ...,
                "rope_theta": 50,
                "partial_rotary_factor": 0.75,
                "sliding_window": 262144,
            }
            | {
                "rope_scaling": {"type": "su"}
                | {key: rope_without("phi3")[key] for key in ("long_factor", "short_factor")}
            },
        ),
        (
            "gemma3",
            {
                "rope_parameters": ...,
                "layer_types": ...,
                "rope_theta": 50,
                "rope_local_base_freq": 20,
            }
            | {"rope_scaling": {"rope_type": "linear", "factor": 8}},
        ),
        (
            "gemma4moe",
            {"global_head_dim": ..., "num_global_key_value_heads": ...}
            | {"per_layer_config": {"1": {"head_dim": 512, "num_key_value_heads": 1}}},
        ),
        ("qwen2vl", {"rope_parameters": ..., "rope_theta": 50, "rope_scaling": {"type": "mrope"}}),
    ],
)
def test_settings_as_other_versions_of_transformers_write_them(name, settings, error, tmp_path):
    assert error(name, changed_checkpoint(name, settings, tmp_path)) < FLOAT_TOLERANCE


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        (
            "gemma3",
            {"rope.freq_base": ..., "rope.global.freq_base": 50.0, "context_length": 131072}
            | {"rope.freq_base_swa": ..., "rope.local.freq_base": 20.0}
            | {"rope.scaling.type": ..., "rope.scaling.factor": ...},
        ),
        (
            "ministral3",
            {"rope.scaling.yarn_beta_fast": ..., "rope.scaling.beta_fast": 2.0}
            | {"rope.scaling.yarn_beta_slow": ..., "rope.scaling.beta_slow": 0.5}
            | {"rope.scaling.yarn_log_multiplier": ..., "rope.scaling.mscale_all_dim": 0.5}
            | {"attention.temperature_scale": ..., "rope.scaling_beta": 0.3},
        ),
    ],
)
def test_keys_as_ollama_writes_them(name, keys, error, tmp_path):
    assert error(name, changed_gguf(name, keys, tmp_path)) < FLOAT_TOLERANCE


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("llama3", {"rope_parameters": rope_without("llama3", "rope_type")}),
        ("granite", {"embedding_multiplier": 1}),
        ("granite", {"residual_multiplier": 1}),
        ("granite", {"attention_multiplier": 32**-0.5}),
        ("granite", {"logits_scaling": 1}),
        ("smollm3", {"no_rope_layers": [1] * 4}),
        ("phi3", {"rope_parameters": rope_without("phi3") | {"attention_factor": 1}}),
        (
            "ministral3",
            {"rope_parameters": rope_without("ministral3") | {"llama_4_scaling_beta": 0}},
        ),
        ("ministral3", {"rope_parameters": rope_without("ministral3", "mscale")}),
        ("ministral3", {"rope_parameters": rope_without("ministral3", "beta_fast", "beta_slow")}),
        ("gemma3", {"sliding_window": 22}),
        ("gemma3", {"rope_scaling": {"rope_theta": 50}}),
        ("gemma4", {"sliding_window": 20}),
        ("gemma4", {"final_logit_softcapping": None}),
        ("gemma4", {"rope_scaling": {"rope_theta": 50}}),
    ],
)
def test_fixture_shows_the_setting(name, settings, error, tmp_path):
    assert error(name, changed_checkpoint(name, settings, tmp_path)) > 10 * FLOAT_TOLERANCE


def test_gemma3_27b_in_gguf_scales_scores_by_its_width(tmp_path):
    layers, tokens = 62, reference("gemma3")[0][:4]
    model = Gguf("gemma3")
    first = {name[6:]: values for name, values in model.tensors.items() if name[:6] == "blk.0."}
    model.tensors |= {f"blk.{i}.{name}": v for i in range(layers) for name, v in first.items()}
    model.keys["gemma3.block_count"] = layers
    found = logits(model.save(tmp_path / "m.gguf"), tokens, tmp_path, *EXACT)

    same = Checkpoint("gemma3", tmp_path / "m")
    stem = "language_model.model.layers.{}."
    first = {
        name.removeprefix(stem.format(0)): v
        for name, v in same.tensors.items()
        if name.startswith(stem.format(0))
    }
    same.tensors |= {stem.format(i) + name: v for i in range(layers) for name, v in first.items()}
    same.text_config |= {
        "num_hidden_layers": layers,
        "layer_types": None,
        "query_pre_attn_scalar": 16,
    }
    assert np.array_equal(found, logits(same.save(), tokens, tmp_path, *EXACT))


def test_weights_that_gemma4_never_reads_are_skipped(error, tmp_path):
    model = Checkpoint("gemma4", tmp_path / "m")
    stem = "model.language_model.layers.{}.self_attn.{}.weight"
    for name in ("k_proj", "v_proj", "k_norm"):
        model.tensors[stem.format(3, name)] = model.tensors[stem.format(0, name)]
    for name in ("audio_tower.output_proj", "embed_audio.embedding_projection"):
        model.tensors[f"model.{name}.weight"] = np.ones(4, np.float32)
    assert error("gemma4", model.save()) < FLOAT_TOLERANCE


def test_quantised_per_layer_embeddings(tmp_path):
    model, name = Gguf("gemma4"), "per_layer_token_embd.weight"
    model.types[name] = gguf.GGMLQuantizationType.Q8_0
    model.tensors[name] = gguf.quantize(model.tensors[name], model.types[name])
    tokens, expected = reference("gemma4")
    assert (
        mean_kl(expected, logits(model.save(tmp_path / "m.gguf"), tokens, tmp_path, *EXACT))
        < KL_TOLERANCE / 10
    )


@pytest.mark.parametrize("names", [("mamba", "attention"), ("linear_attention", "full_attention")])
def test_nemotron_with_a_list_of_layers_and_an_infinite_limit(names, error, tmp_path):
    mamba, attention = names
    settings = {"hybrid_override_pattern": ..., "num_hidden_layers": ...}
    settings |= {"layers_block_type": [mamba, "moe", mamba, attention, "moe"]}
    folder = changed_checkpoint(
        "nemotronmoe", settings | {"time_step_limit": [0.0, np.inf]}, tmp_path
    )
    assert "Infinity]" in (folder / "config.json").read_text()
    assert error("nemotronmoe", folder) < FLOAT_TOLERANCE


def test_nemotron_with_fused_experts_and_a_multi_token_head(error, tmp_path):
    model = Checkpoint("nemotronmoe", tmp_path / "m")
    for part in ("up_proj", "down_proj"):
        names = [f"backbone.layers.1.mixer.experts.{number}.{part}.weight" for number in range(5)]
        experts = np.stack([model.tensors.pop(name) for name in names])
        model.tensors[f"backbone.layers.1.mixer.experts.{part}"] = experts
    model.tensors["mtp.layers.0.enorm.weight"] = np.ones(64, np.float32)
    model.tensors = {name.replace("backbone.", "model."): v for name, v in model.tensors.items()}
    assert error("nemotronmoe", model.save()) < FLOAT_TOLERANCE

    model = Gguf("nemotronmoe")
    model.keys |= {"nemotron_h_moe.block_count": 6, "nemotron_h_moe.nextn_predict_layers": 1}
    model.tensors["blk.5.nextn.enorm.weight"] = np.ones(64, np.float32)
    assert error("nemotronmoe", model.save(tmp_path / "m.gguf")) < FLOAT_TOLERANCE


def test_nemotron_as_mlx_saves_it(error, tmp_path):
    model = Checkpoint("nemotronmoe", tmp_path / "m")
    for mixer in ("backbone.layers.1.mixer", "backbone.layers.4.mixer"):
        for part, own in (("up_proj", "fc1"), ("down_proj", "fc2")):
            experts = [model.tensors.pop(f"{mixer}.experts.{n}.{part}.weight") for n in range(5)]
            model.tensors[f"{mixer}.switch_mlp.{own}.weight"] = np.stack(experts)
    model.tensors |= {n: v.swapaxes(1, 2) for n, v in model.tensors.items() if "conv1d.w" in n}
    assert error("nemotronmoe", model.save()) < FLOAT_TOLERANCE


def test_muse_with_a_base_for_its_sliding_layers(error, tmp_path):
    keys = {"rope.freq_base": 1e4, "rope.freq_base_swa": 50.0}
    assert error("muse", changed_gguf("muse", keys, tmp_path)) < FLOAT_TOLERANCE


def test_muse_with_its_layers_left_to_the_defaults(error, tmp_path):
    settings = dict.fromkeys(("layer_types", "layer_rope_theta", "post_norm_eps"), ...)
    assert error("muse", changed_checkpoint("muse", settings, tmp_path)) < FLOAT_TOLERANCE
    keys = {"attention.sliding_window_pattern": 4}
    assert error("muse", changed_gguf("muse", keys, tmp_path)) < FLOAT_TOLERANCE


@pytest.mark.parametrize("name", ["nemotron", "nemotronmoe", "muse"])
def test_dropped_rows_change_no_bit(name, tmp_path):
    options = [FIXTURES / name / "model.gguf", reference(name)[0], tmp_path, "--threads", "1"]
    found = logits(*options, "--chunk", "25", "--from", "40", rows=30)
    assert np.array_equal(found, logits(*options)[40:])


@pytest.mark.parametrize("name", ["gemma4", "gemma4moe"])
@pytest.mark.parametrize("cache", ["f16", "q8"])
def test_dropped_rows_and_chunks_change_no_bit_past_a_window(name, cache, tmp_path):
    tokens = np.tile(reference(name)[0], 3)
    options = [FIXTURES / name / "model.gguf", tokens, tmp_path, "--kv-cache", cache]
    whole = logits(*options, "--threads", "1")
    for chunk in ("1", "50"):
        found = logits(*options, "--threads", "1", "--chunk", chunk, "--from", "120", rows=90)
        assert np.array_equal(found, whole[120:])


def assert_refused(model, words, tmp_path):
    run = run_logits(model, np.zeros(1), tmp_path, "--threads", "1")
    assert run.returncode == 1
    assert words in run.stderr


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("ministral3", {"model_type": "mistral4"}, 'family "mistral4"'),
        ("granite4", {"layer_types": ["mamba"]}, "Mamba layers"),
        ("granite4", {"num_local_experts": 4}, "mixture of experts"),
        ("granite", {"residual_multiplier": 0}, "residual multiplier"),
        (
            "phi3",
            {
                "partial_rotary_factor": 0.5,
                "rope_parameters": rope_without("phi3", "partial_rotary_factor"),
            },
            "long_factor",
        ),
        (
            "llama3",
            {"rope_parameters": rope_without("llama3") | {"factor": 0}},
            "impossible frequencies",
        ),
        ("smollm3", {"no_rope_layers": [1]}, "no_rope_layers lacks"),
        ("gemma3", {"attn_logit_softcapping": 50}, "attn_logit_softcapping"),
        ("gemma3", {"use_bidirectional_attention": True}, "later tokens"),
        ("gemma3", {"hidden_activation": "gelu"}, "activation gelu"),
        ("gemma3", {"sliding_window": None}, "sliding window is 0"),
        ("gemma3", {"layer_types": ["chunked_attention"] * 6}, "chunked_attention"),
        ("gemma4", {"use_bidirectional_attention": "all"}, "later tokens"),
        ("gemma4", {"num_kv_shared_layers": 4}, "layer 2 shares keys"),
        ("gemma4", {"global_head_dim": 544}, "head size is 544"),
        ("gemma4", {"per_layer_config": {"2": {"head_dim": 64}}}, "per_layer_config"),
        ("gemma4moe", {"per_layer_config": {"1": {"intermediate_size": 64}}}, "per_layer_config"),
        ("gemma4moe", {"attention_k_eq_v": False}, "v_proj.weight is missing"),
        ("nemotron", {"mlp_hidden_act": "silu"}, "mlp_hidden_act"),
        ("nemotron", {"mamba_hidden_act": "relu"}, "activation relu"),
        ("nemotron", {"use_conv_bias": False}, "use_conv_bias"),
        ("nemotron", {"time_step_limit": [0, 0.5]}, "time_step_limit"),
        ("nemotron", {"ssm_state_size": 256}, "Mamba state size is 256"),
        ("nemotron", {"n_groups": 4}, "width of a Mamba group is 80"),
        ("nemotron", {"mamba_num_heads": 2}, "in_proj.weight does not have the shape"),
        ("nemotronmoe", {"moe_latent_size": 32}, "moe_latent_size"),
        ("nemotronmoe", {"n_group": 2}, "groups of experts"),
        ("nemotronmoe", {"norm_topk_prob": False}, "norm_topk_prob"),
        ("nemotronmoe", {"hybrid_override_pattern": "MEM*-"}, "a dense layer"),
        ("nemotronmoe", {"routed_scaling_factor": 0}, "experts' scale"),
        ("muse", {"output_multiplier": 0}, "logits' divisor"),
        ("muse", {"rope_parameters": ...}, "rope_theta is missing"),
    ],
)
def test_setting_is_refused(name, settings, words, tmp_path):
    assert_refused(changed_checkpoint(name, settings, tmp_path), words, tmp_path)


@pytest.mark.parametrize(
    ("name", "keys", "words"),
    [
        ("llama3", {"logit_scale": 8.0}, "a multiplier"),
        ("llama3", {"final_logit_softcapping": 30.0}, "a soft cap"),
        ("llama3", {"attention.temperature_scale": 0.1}, "temperature"),
        ("ministral3", {"rope.scaling.yarn_ext_factor": 0.5}, "a partial YaRN"),
        ("gemma3", {"attn_logit_softcapping": 50.0}, "a soft cap in attention"),
        ("gemma4", {"attention.sliding_window_pattern": [True]}, "sliding_window_pattern"),
        ("gemma4", {"feed_forward_length": [32, 64, 32, 64, 64]}, "not one count"),
        ("gemma4", {"attention.value_length_swa": 64}, "value size"),
        ("nemotronmoe", {"moe_latent_size": 32}, "latent space"),
        ("nemotronmoe", {"expert_group_count": 2}, "groups of experts"),
        ("nemotronmoe", {"expert_gating_func": 1}, "another scoring"),
        ("muse", {"attention.sliding_window": ...}, "sliding_window is missing"),
        ("muse", {"attention.sliding_window": 0}, "sliding window is 0"),
        ("muse", {"attention.layer_norm_rms_epsilon": ...}, "rms_epsilon is missing"),
    ],
)
def test_key_is_refused(name, keys, words, tmp_path):
    assert_refused(changed_gguf(name, keys, tmp_path), words, tmp_path)
