"""`eval`: one run of extraction and scoring."""

import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def evaluate(shell):
    shell.write("golden", [{"id": name, "data": {"n": 1}} for name in "ab"])
    shell.write("in/a.txt", 'answer: {"n":1}')
    shell.write("in/b.txt", 'answer: {"n":2}')
    return lambda *words: shell.run("eval", "--schema", "schema.json", "--golden", "golden", *words)


def test_report_records_what_was_run(shell, evaluate):
    result = evaluate("in", "--json", "--results", "out", "--junit", "out.xml")
    report = result.json
    assert (result.status, report["field_accuracy"], report["schema"]) == (0, 0.5, "schema.json")
    assert report["model"].endswith("model.gguf")
    assert report["version"] in shell.run("--version").out
    assert report["docs_s"] > 0
    assert report["schema_hash"] in (shell.folder / "out.xml").read_text()
    assert (shell.folder / "out").read_text() == shell.extract("in").out

    shell.write("schema.json", {"type": "object"})
    assert evaluate("in", "--json").json["schema_hash"] != report["schema_hash"]


def test_exit_statuses(shell, evaluate):
    assert evaluate("in", "--results", "before").status == 0
    assert evaluate("in", "--baseline", "before").status == 0
    shell.write("in/a.txt", "error: incomplete")
    assert evaluate("in").status == 1
    assert evaluate("in", "--baseline", "before").status == 4


def test_repeat_finds_unstable_answers_and_gates_on_the_worst_run(shell, evaluate):
    shell.write("in/a.txt", 'answer: {"n":1}\nagain: {"n":3}')
    result = evaluate("in", "--json", "--repeat", "3", "--min-accuracy", "0.5")
    assert (result.status, result.json["unstable"]) == (4, 1)
    assert [run["field_accuracy"] for run in result.json["runs"]] == [0.5, 0, 0]


def test_repeat_gates_on_a_run_that_lost_a_row_though_it_scored_higher(shell, evaluate):
    shell.write("golden", [{"id": "a", "data": [{"n": 1}, {"n": 2}]}])
    shell.write("before", [{"id": "a", "data": [{"n": 0}, {"n": 0}]}])
    shell.write("in/a.txt", 'answer: [{"n":0},{"n":0}]\nagain: [{"n":1}]')
    assert evaluate("in/a.txt", "--baseline", "before").status == 0
    assert evaluate("in/a.txt", "--baseline", "before", "--repeat", "2").status == 4


@pytest.mark.parametrize(
    "words",
    [
        ["in", "--golden", "absent"],
        ["in", "--baseline", "absent"],
        ["in", "--results", "golden"],
        ["in", "--results", "out", "--junit", "out"],
        ["in", "in/a.txt"],
        ["schema.json"],
        ["--repeat", "2"],
    ],
)
def test_mistakes_are_found_before_the_model_loads(evaluate, words):
    result = evaluate(*words)
    assert (result.status, result.loaded_model) == (2, False)


def test_nightly_keeps_its_first_clean_run_as_the_baseline(shell):
    def nightly():
        script = Path(__file__).resolve().parents[2] / "datasets/nightly.sh"
        return subprocess.run([script, shell.program, "out"], capture_output=True).returncode

    for name in "ab":
        shell.write(f"datasets/{name}/schema.json", {"type": "integer"})
        shell.write(f"datasets/{name}/docs/x.txt", "answer: 1")
        shell.write(f"golden/{name}.jsonl", [{"id": "x", "data": 1}])
    shell.write("datasets/a/docs/x.txt", "error: invalid")
    assert nightly() == 1 and not (shell.folder / "out/a.baseline.jsonl").exists()
    shell.write("datasets/a/docs/x.txt", "answer: 1")
    assert nightly() == 0
    shell.write("datasets/a/docs/x.txt", "answer: 2")
    assert nightly() == nightly() == 4
    assert {path.name for path in shell.folder.glob("out/b.*")} == {
        f"b.{extension}" for extension in ["jsonl", "baseline.jsonl", "json", "xml", "html"]
    }
