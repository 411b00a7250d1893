"""Exports of optimum-intel give OpenVINO's weights and logits, or are refused with the cause."""

import hashlib
import json
import random
import re
import subprocess

import numpy as np
import pytest
from fixture_models import FIXTURES, helper, logits, mean_kl, reference, run_logits
from openvino_models import READABLE, Graph, facts, unpack

# As for the other formats.
FLOAT_TOLERANCE = 0.01
KL_TOLERANCE = 0.005
TOKENS = np.arange(3)


@pytest.fixture
def export(tmp_path):
    return lambda name: unpack(name, tmp_path / name)


@pytest.fixture
def refusal(tmp_path):
    def message(model):
        run = run_logits(model, TOKENS, tmp_path, "--threads", "1")
        assert run.returncode == 1 and run.stderr.count("\n") == 1, run.stderr
        return run.stderr

    return message


def matrices(folder, *options):
    """The bits a weight, and the weights, of each matrix of layer 0."""
    run = subprocess.run([helper("decode"), folder, *options], capture_output=True, check=True)
    bits, counts = np.array(run.stderr.split(), float).reshape(-1, 2).T
    ends = counts.astype(int).cumsum()
    return bits, np.split(np.frombuffer(run.stdout, np.float32) + 0, ends[:-1])


def digests(weights):
    return sorted(hashlib.sha256(values.tobytes()).hexdigest()[:16] for values in weights)


@pytest.mark.parametrize("name", READABLE)
def test_logits_are_those_of_openvino(name, export, tmp_path):
    tokens, expected = reference(f"openvino/{name}")
    options = [export(name), tokens, tmp_path, "--threads", "1"]
    assert np.abs(logits(*options, "--floats") - expected).max() < FLOAT_TOLERANCE
    assert mean_kl(expected, logits(*options)) < KL_TOLERANCE


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("qwen35moe", {4.5, 5, 32}),
        ("qwen35-awq", {4.5, 32}),
        ("qwen35-int8", {8.5, 32}),
        ("llama-rows", {4.5}),
        ("llama-mxfp4", {4.5}),
    ],
)
def test_tiles_hold_the_weights_bit_for_bit(name, bits, export):
    found_bits, weights = matrices(export(name), "--tiles")
    assert digests(weights) == sorted(facts(name)["weights"])
    assert set(found_bits) == bits


def test_asymmetric_bytes_are_rounded_only_where_they_do_not_fit(export):
    folder = export("qwen2-int8")
    exact, tiles = matrices(folder)[1], matrices(folder, "--tiles")[1]
    assert digests(exact) == sorted(facts("qwen2-int8")["weights"])
    exact, tiles = (np.concatenate(weights).reshape(-1, 32) for weights in (exact, tiles))
    errors = np.abs(exact - tiles).max(1)
    assert (errors <= 0.501 * np.abs(exact).max(1) / 127).all()
    assert 0.5 < (errors == 0).mean() < 1  # rows have only two or three slabs here


def test_nf4_levels(export):
    assert digests(matrices(export("llama-nf4"))[1]) == sorted(facts("llama-nf4")["weights"])


@pytest.mark.parametrize("name", ["qwen35-awq", "phi3-awq"])
def test_the_fixtures_have_awq_s_extra_products(name, export):
    assert Graph(export(name)).layer("awq_mul", "Multiply") is not None


def test_the_multi_token_head_gives_the_guesses_of_transformers(export, tmp_path):
    tokens, expected = reference("qwen35", "mtp")
    options = ["--mtp", "--chunk", "5", "--floats"]
    found = logits(export("qwen35-int8"), tokens, tmp_path, *options, rows=len(expected))
    assert mean_kl(expected, found) < KL_TOLERANCE


@pytest.mark.unsanitized
def test_a_damaged_multi_token_head_is_left_out(export, tmp_path):
    folder = export("qwen35-int8")
    expected = logits(folder, TOKENS, tmp_path)
    (folder / "openvino_mtp_model.bin").write_bytes(b"short")
    assert (logits(folder, TOKENS, tmp_path) == expected).all()


@pytest.mark.unsanitized
def test_the_vision_tower_is_left_out(program, export):
    command = [program, "check", "--model", export("qwen35moe"), "--no-cache", "--ctx-size", "512"]
    report = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    assert re.search("image    left out: .*tower of an OpenVINO model is not read", report)


@pytest.mark.unsanitized
def test_a_tied_head_is_packed_once(export, tmp_path):
    logits(export("llama-bf16"), TOKENS, tmp_path, "--cache", tmp_path / "a")
    logits(export("llama-mxfp4"), TOKENS, tmp_path, "--cache", tmp_path / "b")
    logits(export("llama-nf4"), TOKENS, tmp_path, "--cache", tmp_path / "c")
    checkpoint = FIXTURES / "llama3/checkpoint"
    logits(checkpoint, TOKENS, tmp_path, "--cache", tmp_path / "d")
    sizes = [path.stat().st_size for path in sorted(tmp_path.glob("?/packed/*.tiles"))]
    assert max(sizes) == sizes[-1]


@pytest.mark.parametrize("graph", ["language", "text_embeddings"])
@pytest.mark.parametrize("suffix", ["xml", "bin"])
@pytest.mark.unsanitized
def test_the_cache_notices_a_changed_file(graph, suffix, export, tmp_path):
    folder, options = export("qwen35moe"), ["--cache", tmp_path / "cache"]
    logits(folder, TOKENS, tmp_path, *options)
    path = folder / f"openvino_{graph}_model.{suffix}"
    path.write_bytes(bytes(path.stat().st_size))
    assert run_logits(folder, TOKENS, tmp_path, *options).returncode == 1


def test_xml_as_other_tools_save_it(export, tmp_path):
    """Releases up to 2025 also number the layers out of order."""
    graph = Graph(export("llama-rows"))
    expected = logits(graph.path.parent, TOKENS, tmp_path)
    random.Random(0).shuffle(edges := list(graph.edges))
    graph.edges[:] = edges
    for element in graph.root.iter():
        element.attrib = dict(reversed(element.attrib.items()))
    for element in [*graph.layers, *graph.edges]:
        for key in element.attrib.keys() & {"id", "from-layer", "to-layer"}:
            element.set(key, str(int(element.get(key)) * 37 % 1009))
    graph.save()
    text = graph.path.read_bytes().replace(b"\n", b"\r\n").replace(b"<edges>", b"<!-- --><edges>")
    graph.path.write_bytes(b"\xef\xbb\xbf" + text)
    assert (logits(graph.path.parent, TOKENS, tmp_path) == expected).all()


def test_constants_past_four_gigabytes(export, tmp_path):
    graph, start = Graph(export("qwen35moe")), 5 << 30
    expected, constants = logits(graph.path.parent, TOKENS, tmp_path), graph.bin.read_bytes()
    with graph.bin.open("wb") as file:  # a sparse one
        file.seek(start)
        file.write(constants)
    for data in graph.root.iterfind(".//data[@offset]"):
        data.set("offset", str(start + int(data.get("offset"))))
    assert (logits(graph.save(), TOKENS, tmp_path) == expected).all()


@pytest.mark.parametrize(
    ("name", "words"), [("llama-codebook", "from a codebook"), ("llama-lora", "LoRA correction")]
)
def test_refused_exports(name, words, export, refusal):
    assert words in refusal(export(name))


def scale(part, kind, shape, name):
    return lambda g: g.scale_output(g.layer(part, kind), np.full(shape, 2), name)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda g: g.root.set("version", "10"), 'IR version "10"'),
        (lambda g: g.layer("mlp", "Swish").set("type", "ReLU"), "the operation ReLU"),
        (lambda g: g.layer("mlp", "Swish").set("type", "Gelu"), "the operation Gelu"),
        (lambda g: g.layer("mlp", "Swish").set("type", "FakeQuantize"), "quantised activations"),
        (lambda g: g.data("q_proj").update(element_type="f8e5m2"), "of the type f8e5m2"),
        (lambda g: g.data("q_proj").update(element_type="u8"), "has the wrong size"),
        (lambda g: g.data("q_proj").update(offset="-1"), "a constant has no place"),
        (lambda g: g.data("q_proj", "MatMul").update(transpose_b="false"), "transposed weights"),
        (lambda g: g.layer("q_proj", "MatMul").set("name", "__module.x"), "q_proj.weight is miss"),
        (lambda g: g.layer("lm_head", "MatMul").set("name", "__module.score"), "no logits"),
        (lambda g: g.layers[5].set("id", "4"), "two layers have one id"),
        (lambda g: g.layers.remove(g.layers[5]), "an edge joins the wrong layers"),
        (lambda g: g.edges[0].set("from-layer", "99999"), "an edge joins the wrong layers"),
        (scale("up_proj", "MatMul", [], "Multiply_1"), "an added step (Multiply_1)"),
        (scale("up_proj", "MatMul", [32], "nncf_smooth_quant"), "weights in an unknown place"),
        (scale("gate_proj", "MatMul", [32], "Swish/awq_mul"), "weights in an unknown place"),
        (scale("mlp", "Swish", [32, 1], "Swish/awq_mul"), "weights in an unknown place"),
    ],
)
def test_refused_graphs(change, words, export, refusal):
    change(graph := Graph(export("llama-rows")))
    assert words in refusal(graph.save())


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"rms_norm_eps": 0.04}, "disagree on the norms' epsilon"),
        ({"rope_parameters": {"rope_theta": 50.0}}, "disagree on RoPE's frequencies"),
        ({"model_type": "granite", "attention_multiplier": 1}, "disagree on attention's scale"),
        ({"num_hidden_layers": 2}, "layers.1.input_layernorm.weight is missing"),
        ({"intermediate_size": 64}, "the model's settings give 64 x 32"),
    ],
)
def test_settings_of_another_model(setting, words, export, refusal):
    path = export("llama-rows") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | setting))
    assert words in refusal(path.parent)


def test_settings_with_other_routing(export, refusal):
    path = export("qwen3moe-mixed") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"num_experts_per_tok": 1}))
    assert "disagree on how many experts a token takes" in refusal(path.parent)


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("language_model.bin", lambda data: data[:-1], "language_model.bin is truncated"),
        ("language_model.bin", None, "language_model.bin is missing"),
        ("language_model.xml", None, "language_model.xml is missing"),
        ("language_model.bin", lambda data: data[:999].ljust(len(data), b"\0"), "is incomplete"),
        ("text_embeddings_model.xml", None, "text_embeddings_model.xml is missing"),
        ("text_embeddings_model.bin", lambda data: bytes(len(data)), "holds only zeros"),
        ("language_model.xml", lambda data: b"<html></html>", "holds no graph"),
        ("language_model.xml", lambda data: b"\xff\xfe" + data, "not XML"),
        ("language_model.xml", lambda data: b"<!DOCTYPE net []>" + data[21:], "document type"),
        ("language_model.bin", lambda data: b"version https://git-lfs.github.com", "git-lfs"),
    ],
)
def test_damaged_files(file, change, words, export, refusal):
    path = export("qwen35moe") / f"openvino_{file}"
    if change:
        path.write_bytes(change(path.read_bytes()))
    else:
        path.unlink()
    assert words in refusal(path.parent)


def test_one_file_is_no_model(export, refusal):
    assert "give the folder" in refusal(export("llama-rows") / "openvino_model.xml")


def test_every_truncated_graph_is_refused(export, refusal):
    path = export("llama-rows") / "openvino_model.xml"
    whole = path.read_bytes().rstrip()
    for length in [*random.Random(1).sample(range(1, len(whole)), 10), len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert "openvino_model.xml is damaged near line" in refusal(path.parent)


def test_changed_numbers_of_the_weights_are_refused_or_run(export, tmp_path):
    """The sanitizers see any read outside a buffer."""
    graph, chance = Graph(export("llama-rows")), random.Random(2)
    weights = [x for x in graph.layers if re.search("proj|embed_tokens", x.get("name"))]
    numbers = {x.get("id") for x in weights}
    places = [(x, None) for layer in weights for x in layer.iterfind("output/port/dim")]
    places += [(x, "from-layer") for x in graph.edges if x.get("to-layer") in numbers]
    places += [(x, "offset") for layer in weights for x in layer.iterfind("data[@offset]")]
    statuses = set()
    for element, key in chance.sample(places, 30):
        put = (
            element.set if key else lambda _, text, element=element: setattr(element, "text", text)
        )
        before = element.get(key) if key else element.text
        put(key, str(chance.choice([0, 1, -1, int(before) - 1, 2 * int(before), 2**47])))
        run = run_logits(graph.save(), TOKENS, tmp_path, "--threads", "1")
        assert run.stderr.count("\n") == run.returncode, run.stderr
        statuses.add(run.returncode)
        put(key, before)
    assert statuses == {0, 1}
