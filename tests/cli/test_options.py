"""Options, help, and mistakes that must be found before the model loads."""

import re
from pathlib import Path

import jsonschema
import pytest

COMMANDS = [
    [],
    ["score"],
    ["eval"],
    ["learn"],
    ["check"],
    ["bench"],
    ["serve"],
    ["pull"],
    ["cache"],
]
DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_version(shell):
    assert re.fullmatch(r"extract \d+\.\d+\.\d+\n", shell.run("--version").out)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_in_help_is_in_the_manual(shell, command):
    result = shell.run(*command, "--help")
    assert result.status == 0
    assert result.out.startswith(" ".join(["Usage: extract", *command]))
    options = re.findall(r"^  (--[a-z-]+)", result.out, re.MULTILINE)
    text = (DOCS / "usage.md").read_text() + (DOCS / "serve.md").read_text()
    manual = set(re.findall(r"--[a-z-]+", text))
    assert len(options) > 2
    assert set(options) <= manual


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--nope"], "--nope is not an option"),
        (["--thread", "2"], "--thread is not an option"),
        (["--golden", "x"], "not an option of this command"),
        (["--threads"], "needs a value"),
        (["--output", "--stats"], "needs a value"),
        (["--threads", "0"], "from 1 to"),
        (["--threads", "2x"], "whole number"),
        (["--batch=99999999999999999999"], "from 1 to"),
        (["--batch", "600"], "from 1 to 512"),
        (["--memory", "12"], "a size with its unit"),
        (["--memory", "12Gbit"], "a size with its unit"),
        (["--memory", "-1G"], "a size with its unit"),
        (["--shard", "0/2"], "I from 1 to N"),
        (["--shard", "3/2"], "I from 1 to N"),
        (["--shard", "2"], "I from 1 to N"),
        (["--timeout", "nan"], "seconds above 0"),
        (["--locale", "xx"], "unknown locale"),
        (["--stats=yes"], "takes no value"),
        (["--format", "xml"], "json|jsonl"),
        (["--encoding", "klingon"], "no known encoding"),
        (["--text-column", "body"], "need --input"),
        (["--rows", "items"], "needs --format csv"),
        (["--fields", "total"], "not both"),
        (["--files-from", "absent"], "No such file"),
        (["--schema", "absent.json"], "absent.json"),
    ],
)
def test_wrong_call(shell, words, message):
    result = shell.extract(*words, stdin="text")
    assert (result.status, result.out, result.loaded_model) == (2, "", False)
    assert message in result.err


@pytest.mark.parametrize("command", [[], ["check"], ["eval", "--golden", "g"]])
def test_schema_is_needed_and_its_errors_name_the_file(shell, command):
    assert shell.run(*command).status == 2
    result = shell.run(*command, "--schema", shell.write("bad.json", '{"type":'))
    assert (result.status, result.loaded_model) == (2, False)
    assert "bad.json" in result.err


def test_a_mistyped_command_is_named(shell):
    for words in [["scor", "--golden", "g"], ["serv"], ["chek", "--schema", "schema.json"]]:
        result = shell.run(*words)
        assert result.status == 2
        assert f"'{words[0]}' is neither a file nor a command (score, " in result.err
    result = shell.run("--model", "model.gguf", "serve", "--port", "0")
    assert result.status == 2 and "write 'extract serve'" in result.err
    assert shell.run(shell.write("inbox", "a"), "--schema", "schema.json").status == 0


def test_options_reach_the_engine(shell):
    words = "--device cpu --threads=3 --threads-batch 5 --batch 7 --ctx-size 900 --max-tokens 11"
    result = shell.extract(*words.split(), "--no-cache", stdin="text")
    assert "device=cpu threads=3 threads_batch=5 cache=no" in result.err
    assert "batch=7 context=900 max_tokens=11" in result.err
    assert "cache=yes" in shell.extract(stdin="text").err


def test_double_dash_ends_the_options(shell):
    assert shell.extract("--", shell.write("--stats", "text")).texts == {"--stats": "text"}


def test_unusable_model(shell):
    for model in ["absent.gguf", shell.write("broken.gguf", "broken")]:
        result = shell.extract("--model", model, stdin="text")
        assert (result.status, result.out) == (3, "")


def test_check(shell):
    schema = shell.write("s.json", {"type": "integer"})
    assert shell.run("check", "--schema", schema).status == 0
    result = shell.run("check", "--schema", schema, shell.write("t", ["7", '"a\nb"', "-"]))
    assert result.status == 0
    assert [line[:6] for line in result.out.splitlines()] == ["accept", "reject", "reject"]
    assert not result.loaded_model

    result = shell.run("check", "--schema", schema, shell.write("t", ["7", 7]))
    assert result.status == 2
    assert "line 2" in result.err


def test_check_with_open_objects(shell):
    words = ["check", "--schema", "schema.json", shell.write("t", ['{"text":"a","more":1}'])]
    assert shell.run(*words).out.startswith("reject")
    assert shell.run(*words, "--open-objects").out == "accept\n"


def test_fields_make_a_schema(shell):
    fields = ["--fields", "vendor, items[]:{name, qty:integer}"]
    validator = jsonschema.Draft202012Validator(shell.run("check", *fields).json)
    assert validator.is_valid({"vendor": None, "items": [{"name": "a", "qty": 1}]})
    assert not validator.is_valid({"vendor": None, "items": [{"name": "a", "qty": 1.5}]})
    result = shell.run(*fields, "--format", "csv", "--rows", "items", stdin="answer: {}")
    assert result.out.startswith("id,vendor,items.name,items.qty,error,")

    result = shell.run("--fields", "total:colour", stdin="text")
    assert (result.status, result.loaded_model) == (2, False)
    assert "--fields" in result.err and "colour" in result.err


def test_misspelt_keyword_is_noted(shell):
    schema = shell.write("s.json", {"type": "string", "maxLenght": 3})
    result = shell.run("check", "--schema", schema)
    assert result.status == 0
    assert "maxLenght" in result.err
