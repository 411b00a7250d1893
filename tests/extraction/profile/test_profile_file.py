"""A profile's file, its fitting, and the roles that `extract check` shows."""

import json
import random
import subprocess
from pathlib import Path
from typing import Any

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
STRING, NUMBER = {"type": "string"}, {"type": "number"}


def schema_of(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields}


@pytest.fixture
def check(program: Path, tmp_path: Path):
    def run(schema: Any, profile: str | None = None) -> subprocess.CompletedProcess[str]:
        (tmp_path / "s").write_text(json.dumps(schema))
        (tmp_path / "p").write_text(profile or "")
        command = [program, "check", "--schema", tmp_path / "s"]
        command += ["--profile", tmp_path / "p"] * (profile is not None)
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.fixture
def leads(program: Path):
    """By pointer, how far each right value scores above its best rival."""

    def run(schema: Any, documents: list[tuple[str, Any]], *options: Any) -> dict[str, list[float]]:
        rows = [{"schema": json.dumps(schema), "text": t, "data": d} for t, d in documents]
        out = subprocess.check_output(
            [program.parent / "tests/extraction/profile/rank", *options],
            input="".join(json.dumps(row) + "\n" for row in rows),
            text=True,
        )
        found: dict[str, list[float]] = {}
        for line in sorted(
            (line.split("\t") for line in out.splitlines()), key=lambda cells: int(cells[0])
        ):
            found.setdefault(line[1], []).append(float(line[2]))
        return found

    return run


def test_check_shows_kinds_and_roles(check) -> None:
    schema = schema_of(
        total=NUMBER,
        vendor=schema_of(name=STRING, address=STRING),
        sent=STRING | {"x-role": "date"},
        tax=NUMBER | {"x-role": "none"},
        note=STRING,
        paid={"type": "boolean"},
        lines={
            "type": "array",
            "items": schema_of(total=NUMBER, to=STRING | {"x-role": "customer"}),
        },
    )
    assert [line.split() for line in check(schema).stdout.splitlines()] == [
        ["field", "kind", "role"],
        ["/total", "amount", "total"],
        ["/vendor/name", "text", "issuer"],
        ["/vendor/address", "text", "address"],
        ["/sent", "date", "date"],
        ["/tax", "amount", "none"],
        ["/note", "free", "none"],
        ["/paid", "option", "none"],
        ["/lines/*/total", "amount", "none"],
        ["/lines/*/to", "text", "customer"],
    ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (NUMBER | {"x-role": "totl"}, "names no role; use one of total, tax, date,"),
        (NUMBER | {"x-role": 7}, "names no role"),
        (STRING | {"x-role": "total"}, "the role total is for a number"),
    ],
)
def test_a_wrong_role_is_refused(check, rule: Any, message: str) -> None:
    result = check(schema_of(a=rule))
    assert result.returncode == 2
    assert "/properties/a/x-role" in result.stderr and message in result.stderr


def test_the_manual_lists_every_role() -> None:
    roles = json.loads((ROOT / "extraction/profile/builtin.json").read_bytes())["roles"]
    manual = (ROOT / "docs/profiles.md").read_text("utf-8")
    assert [role for role in roles if f"`{role}`" not in manual] == []


def test_the_built_in_profile_has_the_committed_words() -> None:
    fitted = json.loads((ROOT / "extraction/profile/builtin.json").read_bytes())
    for scorer in [*fitted["kinds"].values(), *fitted["roles"].values()]:
        assert scorer["weights"]
        scorer["weights"] = {}
    assert fitted == json.loads((ROOT / "datasets/profile/words.json").read_bytes()), "make profile"


def test_version_1_keeps_its_meaning(leads) -> None:
    document = (
        "Cash 9.00\nEndsumme 5.00\nLot: A7 B\nBay 12",
        {"total": 5, "batch": "A7 B", "bay": 12},
    )
    schema = schema_of(total=NUMBER, batch=STRING, bay=NUMBER)
    found = leads(schema, [document], "--profile", HERE / "version-1.json")
    assert found == {"/total": [3], "/batch": [1.5], "/bay": [2]}


def test_a_profile_without_weights_has_no_roles(check) -> None:
    assert check(schema_of(total=NUMBER), '{"version": 1}').stdout.split()[-1] == "none"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2, and this program reads version 1"),
        ('"version": 1,', "", "no profile"),
        ("}\n }\n}", "", "damaged: line"),
        ('"sure": 1', '"sure": 2', '"sure" must be a number from 0 to 1'),
        ('"null": -1', '"null": 1e999', '"null" must be a number'),
        ('"roles"', '"rolls"', '"rolls" is not known'),
        ('"total*"', '"*t*"', "too short"),
        ('["grand"]', "[7]", "list of words"),
        ("/batch", "/other", "this schema has none of them"),
    ],
)
def test_a_bad_profile_is_refused(check, old: str, new: str, message: str) -> None:
    result = check(schema_of(batch=STRING), (HERE / "version-1.json").read_text().replace(old, new))
    assert result.returncode == 2 and message in result.stderr


def lab_reports(count: int) -> list[tuple[str, Any]]:
    """Whose labels resemble neither the fields' names nor the built-in words."""
    rng, documents = random.Random(3), []
    for _ in range(count):
        names = ["".join(rng.choices("aeioklmnrst", k=6)).title() for _ in range(4)]
        values = rng.sample(range(10, 900), 3)
        lines = [f"Arzt: {names[0]} {names[1]}", f"Pat.: {names[2]} {names[3]} (w)"]
        lines += [
            f"{key} {value}" for key, value in zip(("Na", "Glc", "Krea"), values, strict=True)
        ]
        data = {"who": f"{names[2]} {names[3]}", "sugar": values[1], "summary": "unremarkable"}
        documents.append(("\n".join(rng.sample(lines, len(lines))), data))
    return documents


LAB = schema_of(who=STRING, sugar=NUMBER, summary=STRING)


def test_fitting_learns_labels_and_ends(leads) -> None:
    documents = lab_reports(16)
    assert max(leads(LAB, documents)["/sugar"]) <= 0
    found = leads(LAB, documents, "--folds", "2")
    assert found.keys() == {"/who", "/sugar"}  # a summary is in no document
    assert min(found["/who"] + found["/sugar"]) > 0
    assert found == leads(LAB, documents, "--folds", "2")


def test_fitting_survives_wrong_labels(leads) -> None:
    documents = lab_reports(24)
    for text, data in documents[:2]:
        data["sugar"] = int(text.split("Krea ")[1].split()[0])
    for _, data in documents[2:4]:
        data |= {"sugar": 1234.5, "who": "Nobody"}
    found = leads(LAB, documents, "--folds", "2")
    assert min(found["/who"][4:] + found["/sugar"][4:]) > 0.5


def test_any_text_can_be_scored(leads) -> None:
    rng = random.Random(5)
    pieces = [
        "Total",
        "1.50",
        "[x]",
        "[ ]",
        "\n",
        "  ",
        "\f",
        ":",
        "€",
        "é",
        "\u00a0",
        "合計",
        "3:30pm",
        "-",
        "2025-01-31",
        "|",
        "a.b",
    ]
    schema = schema_of(total=NUMBER, address=STRING, date=STRING, total_due={"type": "boolean"})
    data = {"total": 1.5, "address": "Total", "date": "2025-01-31", "total_due": True}
    documents = [("".join(rng.choices(pieces, k=rng.randint(1, 30))), data) for _ in range(150)]
    assert all(
        len(found) == 150 and all(x == x for x in found)
        for found in leads(schema, documents).values()
    )
