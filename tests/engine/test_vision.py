"""Each tower, from both formats, gives the tokens, pixels and logits of transformers."""

import json
import re
import shutil

import gguf
import numpy as np
import pytest
from fixture_models import FIXTURES, Checkpoint, Gguf, logits, mean_kl, reference
from PIL import Image
from test_logits import FORMS, KERNELS, skip_unless_supported
from vision_models import (
    SIZES,
    TOWERS,
    VISION,
    digest,
    image_item,
    picture,
    prompt_items,
    run_images,
)

FLOAT_TOLERANCE = 0.01
KL_TOLERANCE = 0.01


@pytest.fixture
def run(tmp_path):
    """The fixture's prompt, with another model if one is given."""

    def run_prompt(name, model=None, **options):
        expected = np.load(VISION / name / "expected.npz")
        items = prompt_items(expected["prompt"], [picture(*size) for size in SIZES], tmp_path)
        model = model or VISION / name / "model.gguf"
        return run_images(model, items, expected["answer"], tmp_path, **options), expected

    return run_prompt


def assert_matches(found, expected):
    assert np.abs(found.logits[0] - expected["logits"]).max() < FLOAT_TOLERANCE


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", TOWERS)
def test_pixels_to_logits(name, form, run):
    found, expected = run(name, VISION / name / form, floats=1)
    assert found.tokens.tolist() == expected["tokens"].tolist()
    assert digest(found.views) == expected["views"]
    assert_matches(found, expected)


@pytest.mark.parametrize("kernels", KERNELS)
@pytest.mark.unsanitized
def test_every_set_of_kernels(kernels, run, monkeypatch):
    skip_unless_supported(kernels)
    monkeypatch.setenv("EXTRACT_KERNELS", kernels)
    for name in TOWERS[:1] if kernels == "reference" else TOWERS:
        found, expected = run(name)
        assert mean_kl(expected["logits"], found.logits[0]) < KL_TOLERANCE


def count(found, what):
    return int(re.search(rf"(\d+) {what}", found.report)[1])


@pytest.mark.parametrize("name", TOWERS)
def test_batches_caches_drafts_and_preemption_change_no_bit(name, run, tmp_path):
    alone, _ = run(name)
    shared = {"prefix": 3, "cache": tmp_path / "cache", "drafts": 1}
    batched, _ = run(name, copies=3, threads=2, late=1, **shared)
    assert count(batched, "accepted drafts") > 0
    preempted, _ = run(name, copies=2, squeeze=1, **shared)  # within the second's images
    assert count(preempted, "prompt tokens") > 2 * (len(alone.tokens) - 3)
    for found in [*batched.logits, *preempted.logits]:
        assert np.array_equal(found, alone.logits[0])


@pytest.mark.parametrize("name", TOWERS[:2])
def test_images_of_any_size_get_the_tokens_of_transformers(name, tmp_path):
    expected = np.load(VISION / name / "expected.npz")
    items = [item for width, height in expected["sizes"] for item in (f"{width}:{height}:0", "0")]
    found = run_images(VISION / name / "model.gguf", items, [], tmp_path, copies=0)
    assert found.tokens.tolist() == expected["size_tokens"].tolist()


@pytest.mark.parametrize(("name", "least"), [("smolvlm", 19), ("qwen35", 1)])
def test_a_bound_on_tokens_is_kept_and_used(name, least, tmp_path):
    random = np.random.RandomState(1)
    cases = np.exp(random.uniform(0, np.log([32768, 32768, 400]), (500, 3))).astype(int).tolist()
    items = [
        item
        for width, height, bound in cases
        for item in (f"{width}:{height}:{bound}", "-1", f"{width}:{height}:0", "-1")
    ]
    tokens = run_images(VISION / name / "model.gguf", items, [], tmp_path, copies=0).tokens
    counts = np.diff(np.flatnonzero(tokens < 0), prepend=-1).reshape(-1, 2) - 1
    for (_, _, bound), (bounded, free) in zip(cases, counts, strict=True):
        assert min(bound, free) // 6 <= bounded <= min(max(bound, least), free)
        assert bounded >= least


@pytest.mark.parametrize("kind", ["LANCZOS", "BILINEAR", "BICUBIC"])
def test_resizing_gives_the_bytes_of_pillow(kind, tmp_path):
    folder = shutil.copytree(VISION / "smolvlm/checkpoint", tmp_path / "model")
    settings = json.loads((folder / "preprocessor_config.json").read_text())
    settings |= {"resample": int(Image.Resampling[kind]), "do_image_splitting": False}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    # Each image's size, and that size fitted to the longest edge.
    sizes = [(1, 1, 102, 102), (700, 3, 102, 1), (9, 1800, 1, 102), (102, 51, 102, 52)]
    sizes += [(333, 999, 34, 102), (40, 4200, 1, 102)]
    items, expected = [], b""
    for i, (width, height, *fitted) in enumerate(sizes):
        items.append(image_item(picture(width, height), tmp_path / f"{i}.rgb"))
        image = Image.fromarray(picture(width, height)).resize(fitted, Image.Resampling[kind])
        expected += image.resize((34, 34), Image.Resampling[kind]).tobytes()
    assert digest(run_images(folder, items, [], tmp_path, copies=0).views) == digest(expected)


def test_text_alone_leaves_the_tower_on_disk(run, tmp_path):
    cache, model = tmp_path / "cache", VISION / "smolvlm/checkpoint"
    assert "a tower" in run_images(model, ["1", "2"], [], tmp_path, cache=cache).report
    assert len(list(cache.glob("packed/*.tiles"))) == 1
    first, _ = run("smolvlm", model, cache=cache)
    files = {path: path.stat().st_ino for path in cache.glob("packed/*.tiles")}
    assert len(files) == 2
    assert np.array_equal(run("smolvlm", model, cache=cache)[0].logits, first.logits)
    assert files == {path: path.stat().st_ino for path in cache.glob("packed/*.tiles")}


def test_an_image_must_fit_the_memory_limit(tmp_path):
    model, options = VISION / "qwen3vl/model.gguf", {"memory": 80 << 20, "copies": 0}
    run_images(model, ["4000:4000:100"], [], tmp_path, **options)
    with pytest.raises(RuntimeError, match="image of 15625 tokens does not fit the memory limit"):
        run_images(model, ["4000:4000:0"], [], tmp_path, **options)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (["0:5:0"], "the image is 0 x 5 pixels"),
        (["5:40000:0"], "the image is 5 x 40000 pixels"),
        (["9:9:4", "PAD", "1"], "5 image tokens before its end, and its images need 4"),
        (["1", "9:9:4"], "3 image tokens before its end"),
    ],
)
def test_prompts_that_are_refused(items, message, tmp_path):
    config = json.loads((VISION / "qwen35/checkpoint/config.json").read_text())
    items = [item.replace("PAD", str(config["image_token_id"])) for item in items]
    with pytest.raises(RuntimeError, match=message):
        run_images(VISION / "qwen35/model.gguf", items, [], tmp_path)


def beside_mmproj(name, folder, change):
    mmproj = Gguf(f"vision/{name}", "mmproj.gguf")
    change(mmproj)
    mmproj.save(folder / "mmproj.gguf")
    return shutil.copy(VISION / name / "model.gguf", folder)


def test_an_mmproj_of_the_old_converter(run, tmp_path):
    def swap(mmproj):
        other = {"up": "down", "down": "up"}
        mmproj.tensors = {
            re.sub("(?<=ffn_)(up|down)", lambda found: other[found[0]], name): values
            for name, values in mmproj.tensors.items()
        }

    assert_matches(*run("smolvlm", beside_mmproj("smolvlm", tmp_path, swap), floats=1))


@pytest.mark.parametrize("name", TOWERS)
def test_an_mmproj_in_q8_0(name, run, tmp_path):
    def quantise(mmproj):
        for key, values in mmproj.tensors.items():
            if values.ndim == 2 and values.shape[1] % 32 == 0:
                mmproj.types[key] = gguf.GGMLQuantizationType.Q8_0
                mmproj.tensors[key] = gguf.quantize(values, mmproj.types[key])

    found, expected = run(name, beside_mmproj(name, tmp_path, quantise))
    assert mean_kl(expected["logits"], found.logits[0]) < KL_TOLERANCE


def test_the_mmproj_that_fits_and_has_the_likest_name_is_taken(run, tmp_path):
    other = Gguf("vision/qwen35", "mmproj.gguf")
    other.tensors["mm.2.weight"] *= -1
    other.save(tmp_path / "mmproj-Tiny3.5-F16.gguf")
    shutil.copy(VISION / "qwen3vl/mmproj.gguf", tmp_path / "mmproj-Tiny3.6-Q8_0.gguf")
    shutil.copy(VISION / "qwen35/mmproj.gguf", tmp_path / "tiny3_6.mmproj-f16.gguf")
    model = shutil.copy(VISION / "qwen35/model.gguf", tmp_path / "Tiny3.6-Q8_0.gguf")
    assert_matches(*run("qwen35", model, floats=1))


@pytest.mark.parametrize(
    ("file", "inner_name", "is_taken"),
    [
        ("mmproj-F16.gguf", "Qwen3.5-2B", False),
        ("mmproj-Qwen3.5-2B-BF16.gguf", "Qwen3.5-2B", False),
        ("mmproj-Qwen3.6-35B-A3B-Q8_0.gguf", "Qwen3.6-35B-A3B", False),
        ("mmproj-F16.gguf", "Qwen_Qwen3.5 35B A3B", True),
        ("mmproj-F16.gguf", None, True),
        ("Qwen3.5-35B-A3B.mmproj-Q8_0.gguf", "Checkpoint 900", True),
        ("mmproj-Qwen3.5-35B-A3B-Q4_K_M.gguf", "Qwen3.5-2B", True),
    ],
)
def test_the_mmproj_of_another_model_of_that_width_is_left(file, inner_name, is_taken, tmp_path):
    model, mmproj = Gguf("vision/qwen35"), Gguf("vision/qwen35", "mmproj.gguf")
    model.keys["general.name"] = "Qwen3.5-35B-A3B"
    del mmproj.keys["general.name"]
    mmproj.keys |= {"general.name": inner_name} if inner_name else {}
    mmproj.save(tmp_path / file)
    path = model.save(tmp_path / "Qwen3.5-35B-A3B-Q4_K_M.gguf")
    if is_taken:
        assert "a tower" in run_images(path, ["9:9:0"], [], tmp_path, copies=0).report
    else:
        with pytest.raises(RuntimeError, match=f'no tower\n.*made for "{inner_name}"'):
            run_images(path, ["9:9:0"], [], tmp_path, copies=0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.keys.update({"clip.projector_type": "gemma3"}), '"gemma3" is not supported'),
        (lambda m: m.keys.update({"clip.use_gelu": False}), "activation is not GELU"),
        (lambda m: m.keys.update({"clip.vision.projection_dim": 96}), "made for another model"),
        (lambda m: m.keys.update({"clip.vision.attention.head_count": 3}), "not a multiple of 3"),
        (lambda m: m.keys.pop("clip.vision.image_std"), "deviation is not a usable number"),
        (lambda m: m.tensors.pop("v.blk.1.ln2.bias"), "v.blk.1.ln2.bias is missing"),
        (
            lambda m: m.tensors.update({"v.pre_ln.weight": np.ones(64, "f")}),
            "v.pre_ln.weight is not",
        ),
        (lambda m: m.tensors.update({"v.post_ln.bias": np.ones(32, "f")}), "not have the shape"),
        (lambda m: m.tensors["mm.model.fc.weight"].fill(0), "holds only zeros"),
        (lambda m: m.tensors["v.post_ln.bias"].fill(np.nan), "holds impossible values"),
    ],
)
def test_mmproj_files_that_are_refused(change, message, tmp_path):
    with pytest.raises(RuntimeError, match=message):
        run_images(beside_mmproj("smolvlm", tmp_path, change), ["9:9:0"], [], tmp_path, copies=0)


def test_models_without_a_tower_say_why(tmp_path):
    shutil.copy(VISION / "smolvlm/mmproj.gguf", tmp_path / "mmproj-model.gguf")
    changed = Checkpoint("vision/qwen3vl", tmp_path / "changed")
    changed.config["vision_config"]["hidden_act"] = "relu"
    for model, message in [
        (FIXTURES / "llama/model.gguf", "no mmproj file beside it"),
        (FIXTURES / "llama/checkpoint", "has no vision tower"),
        (FIXTURES / "qwen35/checkpoint", "preprocessor_config.json is missing"),
        (shutil.copy(FIXTURES / "llama/model.gguf", tmp_path), "no token <image>"),
        (changed.save(), "hidden_act has a value that is not supported"),
    ]:
        with pytest.raises(RuntimeError, match=f"no tower\n.*{message}"):
            run_images(model, ["9:9:0"], [], tmp_path, copies=0)


def test_edited_settings_are_refused_or_run(tmp_path):
    random, refused = np.random.RandomState(2), 0
    for name in ["smolvlm", "qwen3vl"]:
        model = shutil.copy(VISION / name / "model.gguf", tmp_path)
        original = (VISION / name / "mmproj.gguf").read_bytes()
        keys = gguf.GGUFReader(VISION / name / "mmproj.gguf").fields.values()
        ends = [
            key.offset + sum(part.nbytes for part in key.parts)
            for key in keys
            if "clip" in key.name
        ]
        for end in ends:
            edited = bytearray(original)
            edited[end - random.choice([1, 4])] = random.choice([0, 1, 3, 8, 64, 255])
            (tmp_path / "mmproj.gguf").write_bytes(edited)
            item = image_item(picture(20, 9), tmp_path / "image.rgb", 4)
            try:
                run_images(model, [item, "1"], [], tmp_path)
            except RuntimeError as error:
                refused += 1
                assert "cannot read images: mmproj.gguf: " in str(error)
    assert refused > 10


def test_the_gguf_of_a_routed_qwen3_vl_is_a_qwen3_moe(tmp_path):
    model = Gguf("qwen3moe")
    model.keys = {key.replace("qwen3moe", "qwen3vlmoe"): value for key, value in model.keys.items()}
    model.keys |= {"general.architecture": "qwen3vlmoe", "qwen3vlmoe.n_deepstack_layers": 1}
    tokens, expected = reference("qwen3moe")
    found = logits(model.save(tmp_path / "model.gguf"), tokens, tmp_path, "--floats")
    assert np.abs(found - expected).max() < FLOAT_TOLERANCE
