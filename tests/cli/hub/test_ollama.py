"""--model finds what Ollama has pulled."""

import json
import os
import subprocess

import pytest
from fixture_models import FIXTURES, Checkpoint
from ollama_models import add_to_store, convert

LIBRARY = "registry.ollama.ai/library"
MODEL = (FIXTURES / "qwen35/model.gguf").read_bytes()


@pytest.fixture
def store(tmp_path):
    return tmp_path / ".ollama/models"


@pytest.fixture
def run(program, tmp_path):
    (tmp_path / "s.json").write_text('{"type": "string", "minLength": 40, "maxLength": 40}')
    env = {key: value for key, value in os.environ.items() if "SAN_OPTIONS" in key}
    env |= {"HOME": str(tmp_path), "EXTRACT_DEVICE": "cpu", "HF_HUB_OFFLINE": "1"}

    def run_program(*words, status=0, **variables):
        if "pull" not in words:
            words = ("--schema", "s.json", "--threads", "1", "--evidence", *words)
        options = {"env": env | variables, "cwd": tmp_path, "input": "A [PAD0] <think> café"}
        result = subprocess.run([program, *words], capture_output=True, text=True, **options)
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run_program


def test_a_model_of_the_library_answers_as_its_checkpoint(run, store, tmp_path):
    """The vocabulary's padding and the missing chat template change nothing.

    The converter's exponentials differ from the engine's in their last bit.
    """
    checkpoint = Checkpoint("qwen35", tmp_path / "m")
    model = convert(checkpoint, reorder=False).save(tmp_path / "m.gguf").read_bytes()
    add_to_store(store, f"{LIBRARY}/tiny3.5/4b", license=b"MIT", model=model, params=b"{}")
    found = json.loads(run("--model", "tiny3.5:4b"))
    expected = run("--model", FIXTURES / "qwen35/checkpoint")
    assert found == json.loads(expected, parse_float=lambda n: pytest.approx(float(n), 1e-2, 0))


@pytest.mark.parametrize(
    ("manifest", "name"),
    [
        (f"{LIBRARY}/tiny/latest", "tiny"),
        (f"{LIBRARY}/tiny/4b-q4_K_M", "Tiny:4B-Q4_K_M"),
        (f"{LIBRARY}/tiny/4b", "registry.ollama.ai/library/tiny:4b"),
        ("registry.ollama.ai/someone/tiny/4b", "someone/tiny:4b"),
        ("hf.co/o/r/Q4_K_M", "hf.co/o/r:Q4_K_M"),
        ("models.example:5000/team/tiny/latest", "models.example:5000/team/tiny"),
    ],
)
def test_names(manifest, name, run, store):
    add_to_store(store, f"{LIBRARY}/tiny/0b", model=b"another model")
    add_to_store(store, manifest, model=MODEL, projector=b"not read")
    run("--model", name)


def test_the_variable_comes_before_the_home_folder(run, store, tmp_path):
    add_to_store(store, f"{LIBRARY}/tiny/4b", model=b"another model")
    add_to_store(store, f"{LIBRARY}/tiny/9b", model=MODEL)
    add_to_store(tmp_path / "disk", f"{LIBRARY}/tiny/4b", model=MODEL)
    assert "not a GGUF file" in run("--model", "tiny:4b", status=3)
    for name in ["tiny:4b", "tiny:9b"]:
        run(EXTRACT_MODEL=name, OLLAMA_MODELS=str(tmp_path / "disk"))


def test_as_the_default_model(run, store):
    add_to_store(store, f"{LIBRARY}/tiny/4b", model=MODEL)
    assert "not a hub name" in run("pull", "tiny:9b", "--default", status=2)
    assert run("pull", "tiny:4b", "--default").startswith(f"{store}/blobs/sha256-")
    assert run() == run("--model", "tiny:4b")


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ({"model": MODEL, "adapter": b"lora"}, "LoRA adapter"),
        ({"tensor": b"safetensors"}, "no GGUF file"),
        ({}, "no GGUF file"),
    ],
)
def test_models_that_are_not_one_gguf_file(layers, words, run, store):
    add_to_store(store, f"{LIBRARY}/tiny/4b", **layers)
    assert words in run("--model", "tiny:4b", status=3)


def test_a_damaged_store(run, store):
    manifest = add_to_store(store, f"{LIBRARY}/tiny/4b", model=MODEL)
    assert "ollama list" in run("--model", "tiny:9b", status=3)
    next((store / "blobs").iterdir()).unlink()
    assert "No such file" in run("--model", "tiny:4b", status=3)
    manifest.write_text(manifest.read_text().replace("sha256:", "sha256:../"))
    assert "manifest is damaged" in run("--model", "tiny:4b", status=3)
    manifest.write_text("")
    assert "cannot read its manifest" in run("--model", "tiny:4b", status=3)
