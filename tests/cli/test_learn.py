"""`learn` over scripted answers: what it fits to, keeps, reports and writes."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

COUNT = 20
LEARN = ["learn", "--schema", "schema.json", "--golden", "golden", "--output", "profile.json"]


def strict_object(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def write_set(shell, without, fitted, confidence=0.5, script=""):
    """Document i has the golden value i in each field. The others are by field: i to a value."""
    keys = list(without)
    shell.write("schema.json", strict_object(**{key: {"type": "integer"} for key in keys}))
    shell.write("golden", [{"id": f"{i}", "data": dict.fromkeys(keys, i)} for i in range(COUNT)])
    for i in range(COUNT):
        lines = [f"number {i}", script]
        for name, values in ("answer", without), ("fitted", fitted):
            lines.append(f"{name}: {json.dumps({key: values[key](i) for key in keys})}")
        lines += [f"leaf: /{key} {confidence} -" for key in keys]
        shell.write(f"in/{i}.txt", "\n".join(lines))


def wrong_in(*documents):
    return lambda i: -1 if i in documents else i


def fits(result):
    return [json.loads(line[5:]) for line in result.err.splitlines() if line.startswith("fit: ")]


@pytest.fixture
def helped(shell):
    """The fit mends `a`, and harms `b`."""
    without = {"a": wrong_in(*range(8)), "b": wrong_in()}
    write_set(shell, without, {"a": wrong_in(0), "b": wrong_in(*range(5))})


def test_only_the_fields_that_gain_are_kept(shell, helped):
    result = shell.run(*LEARN, "in", "--json")
    report = result.json
    assert (result.status, report["documents"], report["values"]) == (0, COUNT, 2 * COUNT)
    assert report["mistakes"] == {"none": 8, "fitted": 6, "expected": 1}
    assert [field["kept"] for field in report["fields"].values()] == [True, False]

    *folds, last = fits(result)
    assert sorted(last, key=lambda value: value["a"]) == [{"a": i} for i in range(COUNT)]
    left_out = [set(range(COUNT)) - {value["b"] for value in fold} for fold in folds]
    assert sorted(i for fold in left_out for i in fold) == list(range(COUNT))

    confidence = report["confidence"]
    assert (
        confidence["expected"]["calibration_error"] < 0.1 < confidence["none"]["calibration_error"]
    )
    assert json.loads(Path("profile.json").read_text())["calibration"]["model"] == "model.gguf"
    text = shell.run(*LEARN, "in").out.splitlines()
    assert ["b", "20", "0", "5", "0", "dropped"] in map(str.split, text)


def test_a_gain_that_only_the_choice_makes_is_not_believed(shell):
    without = {"a": wrong_in(0, 1), "b": wrong_in(4)}
    write_set(shell, without, {"a": wrong_in(2), "b": wrong_in(5)})
    result = shell.run(*LEARN, "in", "--json")
    assert result.json["mistakes"] == {"none": 3, "fitted": 2, "expected": 3}


def test_nothing_is_written_if_nothing_helps(shell):
    write_set(shell, {"a": wrong_in()}, {"a": wrong_in(1, 2, 3)}, confidence=1)
    result = shell.run(*LEARN, "in")
    assert result.status == 4 and "no profile was written" in result.err
    assert sorted(os.listdir()) == ["golden", "in", "model.gguf", "schema.json"]


def test_a_profile_replaces_only_a_profile(shell, helped):
    assert shell.run(*LEARN, "in").status == 0
    profile = Path("profile.json").read_text()
    assert shell.run(*LEARN, "in").status == 0
    assert Path("profile.json").read_text() == profile
    shell.write("profile.json", profile.replace("model.gguf", "mine"))
    shell.write("notes.json", {"total": 7})
    for name in "profile.json", "notes.json", "golden", "schema.json", "in/3.txt":
        before = Path(name).read_bytes()
        result = shell.run(*LEARN, "in", "--output", name)
        assert (result.status, result.loaded_model) == (2, False)
        assert Path(name).read_bytes() == before


def test_an_interrupt_leaves_nothing(shell):
    write_set(shell, {"a": wrong_in()}, {"a": wrong_in()}, script="steps: 1000000000000")
    with subprocess.Popen([shell.program, *LEARN, "in"], stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"job: "))
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert sorted(os.listdir()) == ["golden", "in", "model.gguf", "schema.json"]


def test_documents_that_are_missing_or_fail_are_named(shell, helped):
    os.remove("in/19.txt")
    shell.write("in/18.txt", b"\xff\0")
    shell.write("in/17.txt", "error: incomplete")
    result = shell.run(*LEARN, "in", "--json")
    assert (result.status, result.json["documents"]) == (1, COUNT - 2)
    for words in "1 of the 20 golden ids, such as '19'", "18.txt: unreadable", "17: incomplete":
        assert words in result.err

    for i in range(COUNT):
        shell.write(f"in/{i}.txt", f"number {i % 9}")
    result = shell.run(*LEARN, "in")
    assert (result.status, result.loaded_model) == (2, False)
    assert "at least 10 different documents with golden values, and there are 9" in result.err


ORDER = strict_object(
    order_no={"type": "string"},
    day={"type": "string", "format": "date"},
    paid={"type": "boolean"},
    buyer=strict_object(debt={"type": ["number", "null"]}, unlabelled={"type": "string"}),
    items={"type": "array", "minItems": 2, "items": strict_object(price={"type": "number"})},
)
HEADINGS = "Order No;day;paid;buyer.debt;items"


def learn_rows(shell, headings, cells, *words):
    shell.write("schema.json", ORDER)
    shell.write("golden", f"id;{headings}\n" + "".join(f"{i};{cells}\n" for i in range(10)))
    rows = [{"id": i, "text": f"answer: {{}}\n{i}"} for i in range(10)]
    return shell.run(*LEARN, "--input", "jsonl", shell.write("rows", rows), *words)


@pytest.mark.parametrize("day", ["31.01.2025", "45688"])
def test_cells_take_the_keys_and_types_of_the_schema(shell, day):
    cells = f'007;{day};TRUE;1.250;"[{{""price"":""2,50 €""}}]"'
    result = learn_rows(shell, HEADINGS, cells, "--locale", "de-DE")
    assert fits(result)[0][0] == {
        "order_no": "007",
        "day": "2025-01-31",
        "paid": True,
        "buyer": {"debt": 1250},
        "items": [{"price": 2.5}],
    }


@pytest.mark.parametrize(
    ("headings", "cells", "message"),
    [
        ("paid", "soon", 'line 2: "soon" in paid does not fit the schema'),
        ("day", "03/04/2025", "reads two ways; give --locale"),
        ("paid;notes", "true;x", "the schema has no field 'notes'"),
        ("paid;buyer.name", "true;x", "the schema has no field 'buyer.name'"),
    ],
)
def test_golden_values_must_fit_the_schema(shell, headings, cells, message):
    result = learn_rows(shell, headings, cells)
    assert (result.status, result.loaded_model) == (2, False)
    assert message in result.err
