"""Batches, drafts and caches change how fast an answer comes, and no byte of it."""

import os
import re
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
TEXT = {"type": "string", "maxLength": 24}
SCHEMA = {
    "type": "object",
    "properties": {"shop": TEXT, "paid": {"type": "boolean"}, "street": TEXT},
    "required": ["shop", "paid", "street"],
}
DOCUMENTS = [
    "Harbour Lane Bakery\n14 Mill Road\nPaid in cash",
    "Shop: Northern Tool Hire\nStreet: 7 Station Approach\nNot yet paid",
    "Kestrel Books, 221 High Street",
]
GIB = 1 << 30


@pytest.fixture
def real(shell, program, monkeypatch, tmp_path):
    shell.program = program
    shell.write("schema.json", SCHEMA)
    shell.names = [shell.write(str(number), text) for number, text in enumerate(DOCUMENTS)]
    shell.cache = tmp_path / "cache"
    monkeypatch.setenv("EXTRACT_MODEL", str(FIXTURES / "qwen35moe/model.gguf"))
    monkeypatch.setenv("EXTRACT_CACHE", str(shell.cache))
    return shell


def run(real, *words):
    """The records, whose confidences show any change in the logits, and the counts of --stats."""
    result = real.extract("--evidence", "--stats", *words)
    assert result.status == 0, result.err
    patterns = {"reused": "more reused", "right": "of them right", "steps": "steps"}
    counts = {key: int(re.search(rf"(\d+) {end}", result.err)[1]) for key, end in patterns.items()}
    return sorted(result.out.splitlines()), counts


@pytest.mark.parametrize("family", ["qwen35moe", "llama"])
def test_no_setting_changes_the_output(real, family):
    model = ["--model", FIXTURES / family / "model.gguf"]
    slowest = ["--no-draft", "--no-cache", "--batch", "1", "--threads", "1"]
    expected, _ = run(real, *model, *slowest, *real.names)
    for words in [[], ["--batch", "1"], ["--batch", "2", "--threads", "3"], ["--no-draft"]]:
        assert run(real, *model, *words, *real.names)[0] == expected
    assert run(real, *model, *reversed(real.names))[0] == expected


@pytest.mark.unsanitized
def test_drafts_save_steps_of_a_real_model(real, smollm, monkeypatch, shared_cache):
    monkeypatch.setenv("EXTRACT_CACHE", shared_cache)
    expected, plain = run(real, "--model", smollm, "--no-draft", real.names[1])
    records, drafted = run(real, "--model", smollm, real.names[1])
    assert records == expected
    assert plain["right"] == 0
    assert drafted["right"] > 0
    assert drafted["steps"] < plain["steps"] * 0.6


def test_a_new_process_starts_from_the_stored_prefix(real):
    expected, first = run(real, real.names[0])
    records, second = run(real, real.names[0])
    assert (records, first["reused"]) == (expected, 0)
    assert second["reused"] > 0
    (snapshot,) = real.cache.glob("prefixes/*")
    assert snapshot.stat().st_mode & 0o077 == snapshot.parent.stat().st_mode & 0o077 == 0
    assert run(real, "--instructions", "Be brief.", real.names[0])[1]["reused"] == 0
    assert run(real, "--no-cache", real.names[0])[1]["reused"] == 0


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data[:999] + data[:998:-1]]
)
def test_a_damaged_prefix_is_computed_again(real, damage):
    expected, _ = run(real, real.names[0])
    (snapshot,) = real.cache.glob("prefixes/*")
    whole = snapshot.read_bytes()
    snapshot.write_bytes(damage(whole))
    records, counts = run(real, real.names[0])
    assert (records, counts["reused"]) == (expected, 0)
    assert snapshot.read_bytes() == whole


def test_a_shelf_that_takes_no_files_is_done_without(real):
    real.cache.mkdir()
    (real.cache / "prefixes").write_text("a file where the folder should be")
    assert run(real, *real.names)[0] == run(real, "--no-cache", *real.names)[0]


def test_the_least_recently_used_prefix_makes_room(real):
    shelf = real.cache / "prefixes"
    shelf.mkdir(parents=True)
    old, recent, foreign = (
        shelf / name for name in ["0" * 16 + ".state", "1" * 16 + ".state", "x"]
    )
    for used, path in enumerate([foreign, old, recent]):
        path.touch()
        os.truncate(path, 2 * GIB)
        os.utime(path, (1000 * used, 0))
    run(real, real.names[0])
    assert (old.exists(), recent.exists(), foreign.exists()) == (False, True, True)


def test_the_cache_is_listed_and_cleared(real):
    run(real, real.names[0])
    (real.cache / "packed/notes.txt").write_text("not ours")
    files = real.run("cache", "--json").records
    assert [file["kind"] for file in files] == ["packed", "prefixes"]
    for file in files:
        assert Path(file["path"]).stat().st_size == file["bytes"]
        assert file["model"] == os.environ["EXTRACT_MODEL"]
    assert "2 files" in real.run("cache", "--clear").out
    assert real.run("cache").out.startswith("0 files")
    assert (real.cache / "packed/notes.txt").exists()
