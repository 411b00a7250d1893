"""Each command once through the real engine, on a tiny random model."""

import re
from pathlib import Path

import jsonschema
import pytest

MODEL = Path(__file__).resolve().parents[1] / "fixtures/qwen35/model.gguf"
SCHEMA = {
    "type": "object",
    "properties": {"kind": {"enum": ["invoice", "receipt"]}, "paid": {"type": "boolean"}},
    "required": ["kind", "paid"],
}


@pytest.fixture
def real(shell, program, monkeypatch):
    shell.program = program
    shell.write("schema.json", SCHEMA)
    monkeypatch.setenv("EXTRACT_MODEL", str(MODEL))
    return shell


def test_records_are_valid_and_equal_the_bare_values(real):
    texts = ["😀 an invoice, or a receipt", "a receipt\r\nor an invoice"]
    names = [real.write(str(number), text) for number, text in enumerate(texts)]
    result = real.extract("--evidence", *names)
    assert result.status == 0
    for text, record in zip(texts, result.records, strict=True):
        jsonschema.validate(record["data"], SCHEMA)
        assert record["data"] == real.extract(stdin=text).json


def test_evidence_points_into_the_document(real):
    text = "😀 a receipt\r\nor an invoice"
    [record] = real.extract("--evidence", stdin=text).records
    assert list(record["evidence"]) == ["/kind", "/paid"]
    start, end = record["evidence"]["/kind"]["span"]
    assert text[start:end] == record["evidence"]["/kind"]["text"] == record["data"]["kind"]


def test_bounds_are_errors(real):
    names = [real.write("long", "word " * 3000), real.write("short", "word")]
    long, short = real.extract("--ctx-size", "1000", *names).records
    assert "data" in long
    assert "data" in short
    [long] = real.extract("--ctx-size", "200", names[0]).records
    assert long["error"]["code"] == "too_long"
    assert re.search(r"\d{4} tokens", long["error"]["message"])
    result = real.extract("--max-tokens", "2", stdin="word")
    assert (result.status, result.out) == (1, "")
    assert "incomplete" in result.err


def test_unusable_model_or_device(real):
    cut = real.write("cut.gguf", MODEL.read_bytes()[:-1000])
    for words in [["--model", cut], ["--device", "cuda:99"]]:
        result = real.extract(*words, stdin="word")
        assert (result.status, result.out) == (3, "")
        assert words[1] in result.err


def test_eval_agrees_with_the_main_job(real):
    real.extract("--output", "golden", real.write("a", "an invoice"))
    words = ["--schema", "schema.json", "--golden", "golden", "--json", "--repeat", "2", "a"]
    report = real.run("eval", *words).json
    assert (report["field_accuracy"], report["unstable"], report["family"]) == (1, 0, "qwen35")


def test_check_by_token(real):
    texts = real.write("texts", ['{"kind":"receipt","paid":true}', '{"kind":"bill","paid":true}'])
    result = real.run("check", "--schema", "schema.json", "--model", MODEL, texts)
    assert [line[:6] for line in result.out.splitlines()] == ["accept", "reject"]


def test_bench(real):
    report = real.run("bench", "--prompt", "8", "--gen", "2", "--repeat", "1", "--json").json
    assert (report["prompt"], report["gen"], report["batch"]) == (8, 2, 1)
    rates = ["prefill_tok_s", "decode_tok_s", "docs_s", "load_s"]
    assert all(report[key] > 0 for key in [*rates, "prefill_peak_share", "decode_bandwidth_share"])


@pytest.mark.unsanitized
def test_bench_sweep(real):
    lines = real.run("bench", "--prompt", "8", "--gen", "1", "--repeat", "1", "--sweep").out
    rows = [line.split()[:3] for line in lines.splitlines()[-5:]]
    assert [(int(p), int(b)) for p, _, b in rows] == [(2, 1), (8, 1), (32, 1), (2, 4), (2, 16)]


def test_timeout_fails_a_document_in_the_model(real):
    name = real.write("long", "word " * 300)
    assert real.extract("--timeout", "0.000001", name).records[0]["error"]["code"] == "timeout"
    assert real.extract("--timeout", "100", name).status == 0
