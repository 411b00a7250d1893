"""--check and x-checks through the program and the server, with a schema that has one answer."""

import csv
import io

import pytest
from served import MODEL

SCHEMA = {
    "type": "object",
    "properties": {"net": {"const": 7}, "fee": {"const": 1}, "total": {"const": 9}},
    "required": ["net", "fee", "total"],
}
TEXT = "Net 7\nFee 1\n\nTotal 9"
CHECK = "total = net + fee"
MESSAGE = f"{CHECK}: the left side is 9 and the right side is 8"
WARNING = {"pointer": "/total", "code": "check_failed", "message": MESSAGE, "lines": [1, 2, 4]}


@pytest.fixture
def real(shell, program, monkeypatch):
    shell.program = program
    shell.write("schema.json", SCHEMA)
    monkeypatch.setenv("EXTRACT_MODEL", str(MODEL))
    return shell


def test_a_failed_check_shows_in_every_format(real, server):
    def run(*words):
        return real.extract("--check", "net > 0", "--check", CHECK, *words, stdin=TEXT)

    bare = run("--fail-on-warning")
    assert (bare.status, bare.json["total"]) == (4, 9)
    assert f"warning: check_failed: /total: {MESSAGE} (lines 1-2, 4)\n" in bare.err
    served = ["--server", server.url]
    assert vars(run("--fail-on-warning", *served)) == vars(bare)
    assert run("--records", *served).json["warnings"] == [WARNING]
    [row] = csv.DictReader(io.StringIO(run("--format", "csv", *served).out))
    assert row["warnings"] == f"/total check_failed: {MESSAGE} (lines 1-2, 4)"
    assert f"{MESSAGE} (lines 1-2, 4)" in run("--format", "html", *served).out


def test_each_request_has_its_own_checks(server):
    def ask(**more):
        return server.ask("/v1/extract", {"schema": SCHEMA, "text": TEXT} | more)

    assert ask(checks=[CHECK]).json["warnings"] == [WARNING]
    assert "warnings" not in ask(checks=["total > net + fee"]).json
    for checks, message in [(CHECK, "an array of strings"), (["a = 1"], "has no field")]:
        reply = ask(checks=checks)
        assert reply.status == 400 and message in reply.text


def test_a_chat_has_the_schemas_checks_and_the_same_prompt(server):
    def ask(schema):
        shape = {"type": "json_schema", "json_schema": {"name": "bill", "schema": schema}}
        body = {"messages": [{"role": "user", "content": TEXT}], "response_format": shape}
        return server.ask("/v1/chat/completions", body).json

    checked = ask(SCHEMA | {"x-checks": [CHECK]})
    assert (checked["warnings"], checked["usage"]) == ([WARNING], ask(SCHEMA)["usage"])


@pytest.mark.parametrize("command", [[], ["check"]])
def test_mistakes_are_refused_before_the_model_loads(shell, command):
    good = shell.write("good.json", SCHEMA)
    bad = shell.write("bad.json", SCHEMA | {"x-checks": ["total = nett"]})
    for words, place in [
        (["--schema", bad], 'schema bad.json: "x-checks" at /x-checks/0'),
        (["--schema", good, "--check", CHECK, "--check", "total = nett"], "check 2 cannot be used"),
    ]:
        result = shell.run(*command, *words, stdin=TEXT)
        assert (result.status, result.loaded_model) == (2, False)
        assert f"{place}: 'total = nett', character 9: the schema has no field" in result.err


def test_a_misspelt_keyword_is_noted(shell):
    shell.write("schema.json", SCHEMA | {"x-check": [CHECK]})
    assert "has no effect" in shell.run("check", "--schema", "schema.json").err
