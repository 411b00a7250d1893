"""The Python package on tiny random models, with the command as its oracle."""

import ctypes
import dataclasses
import datetime
import gc
import io
import itertools
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from email.message import EmailMessage
from pathlib import Path
from typing import Literal

import pydantic
import pytest
from cli.invoice_files import MODEL, VALUES, invoice, schema_for, several_invoices
from document.containers import zipped
from document.pdf_writer import picture_of

# Python cannot load a sanitised library. The command's tests run the same C code.
pytestmark = pytest.mark.unsanitized

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = schema_for(VALUES)
SCHEMA["properties"]["kind"] = {"enum": ["invoice", "reçu"], "description": "Ünïcode"}
SCHEMA["required"].append("kind")


class Buyer(pydantic.BaseModel):
    city: Literal["Oslo"]


class Bill(pydantic.BaseModel):
    id: Literal["R-1042"]
    day: datetime.date = pydantic.Field(alias="Date")
    buyer: Buyer


@pytest.fixture(scope="module")
def extractor(extract):
    with extract.Extractor(MODEL, threads=2) as extractor:
        yield extractor


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("schema.json").write_text(json.dumps(SCHEMA), encoding="utf-16")


def mail(*attachments):
    message = EmailMessage()
    message["Subject"] = "Bills"
    message.set_content("See the attachment.")
    for number, content in enumerate(attachments):
        message.add_attachment(content, "application", "octet-stream", filename=f"{number}.pdf")
    return message.as_bytes()


def scan():
    file = io.BytesIO()
    picture_of(["Invoice R-1042"], size=(320, 64)).save(file, "PNG")
    return file.getvalue()


def write(**files):
    for name, content in files.items():
        Path("inbox", name).parent.mkdir(parents=True, exist_ok=True)
        Path("inbox", name).write_bytes(content)


def command(program, *words, model=MODEL, stdin=b""):
    words = [program, "--model", model, "--schema", "schema.json", "--threads=1", *words]
    done = subprocess.run(words, input=stdin, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout.decode()


def without_remedies(record):
    """Those name flags in the command, and settings in the library."""
    for each in [*record.get("warnings", []), record.get("error", {})]:
        if "message" in each:
            each["message"] = each["message"].split(";")[0]
    return record


def records_of(lines):
    return [without_remedies(json.loads(line)) for line in lines.splitlines()]


def as_record(result):
    def members(instance):
        pairs = dataclasses.asdict(instance).items()
        return {key: each for key, each in pairs if each not in (None, ())}

    record = {"id": result.id} | ({"pages": result.pages} if result.pages else {})
    if result.error:
        record["error"] = {"code": result.error.code, "message": result.error.message}
    else:
        absent = dict.fromkeys(["span", "text", "page", "line"])
        record["data"] = result.data
        record["evidence"] = {key: absent | members(each) for key, each in result.evidence.items()}
    if result.warnings:
        record["warnings"] = [members(each) for each in result.warnings]
    return without_remedies(json.loads(json.dumps(record)))


def test_the_structures_are_those_of_the_header(extract):
    library = extract._library
    claims = [f"EXTRACT_ERROR_{n.upper()} == {i}" for i, n in enumerate(library.ERROR_CODES)]
    claims += [f"EXTRACT_PAGES_{n.upper()} == {i}" for i, n in enumerate(library.PAGES)]
    source = '#include "extraction/extract.h"\n'
    for name, kind in vars(library).items():
        if not (isinstance(kind, type) and issubclass(kind, ctypes.Structure)):
            continue
        claims.append(f"sizeof(Extract{name}) == {ctypes.sizeof(kind)}")
        for member, _ in kind._fields_:
            place = getattr(kind, member)
            claims.append(f"offsetof(Extract{name}, {member}) == {place.offset}")
            claims.append(f"sizeof((Extract{name} *)0)->{member} == {place.size}")
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    subprocess.run(
        ["cc", "-fsyntax-only", f"-I{ROOT}", "-xc", "-"], input=source.encode(), check=True
    )

    header = "".join(path.read_text() for path in ROOT.glob("*/public.h"))
    header += (ROOT / "extraction/extract.h").read_text()
    assert len(set(re.findall(r"EXTRACT_ERROR_\w+", header))) == len(library.ERROR_CODES)
    for name, types in library.SIGNATURES.items():
        arguments = re.search(rf"^\w.*extract_{name}\(([^)]*)\);", header, re.MULTILINE)[1]
        assert arguments.count(",") == len(types) - 2, name


@pytest.mark.parametrize("split", [False, True])
def test_a_folder_gives_the_commands_records(extractor, program, split):
    text = (
        "Invoice R-1\nDate: 1 May 2025\nTotal 7.00\n\nInvoice R-1042\nDate: 2025-03-14\nTotal 9\n"
    )
    write(a=invoice(), b=several_invoices(), c=mail(invoice(), b"%PDF-1.4\nrubbish"), d=b"")
    write(e=text.encode("utf-16"), f=b"\xe9t\xe9", g=zipped({"h/i.txt": "😀 R-1042\r\n191,50"}))
    write(**{"B/é": b"<html>R-1042", ".hidden": b"x", "large": b""})
    os.truncate("inbox/large", (128 << 20) + 1)
    os.symlink("..", "inbox/B/loop")
    results = list(extractor.extract_many(["inbox/", Path("gone")], schema=SCHEMA, split=split))
    lines = command(program, "--evidence", *["--split"] * split, "inbox/", "gone")
    assert [as_record(result) for result in results] == records_of(lines)
    assert f'"data":{results[1].json}' in lines
    codes = {each.code for result in results for each in [result.error, *result.warnings] if each}
    assert codes >= {"unreadable", "empty", "too_long", "differs_from_xml"}
    assert ("several_documents" in codes) != split
    assert ("inbox/b#page=2" in [result.id for result in results]) == split


def test_options_are_the_commands(extractor, program):
    write(a="Facture R-1042, été\n03/04/2025\n191,50".encode("cp1252"), b=scan())
    example = ("an invoice", VALUES | {"kind": "invoice"})
    Path("examples").write_text(json.dumps({"text": example[0], "data": example[1]}))
    options = {"instructions": "Be brief.", "locale": "fr", "encoding": "windows-1252"}
    options |= {"min_confidence": 0.99, "batch": 1, "ctx_size": 2000, "max_tokens": 200}
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    words += ["--examples=examples", "--check=total = 1", "--no-ocr", "--evidence", "inbox"]
    options |= {"examples": [example], "checks": ["total = 1"], "ocr": False}
    results = list(extractor.extract_many("inbox", schema="schema.json", **options))
    assert [as_record(result) for result in results] == records_of(command(program, *words))
    assert {each.code for each in results[0].warnings} >= {"check_failed", "low_confidence"}
    assert results[1].error.code == "no_text"


def test_a_drafter_changes_no_result(extract):
    fixtures = ROOT / "tests/fixtures"
    model, drafter = fixtures / "qwen35-ratio3/model.gguf", fixtures / "dflash/checkpoint"
    schema = {"type": "string", "minLength": 20, "maxLength": 20}
    with extract.Extractor(model) as plain, extract.Extractor(model, draft=drafter) as drafting:
        expected = plain.extract(text="1", schema=schema).data
        assert drafting.extract(text="1", schema=schema).data == expected
    with pytest.raises(extract.ModelError, match="run this model without a drafter"):
        extract.Extractor(fixtures / "qwen3/model.gguf", draft=drafter)


def test_a_vision_model_is_shown_scans(extract, program):
    write(a=scan())
    model = ROOT / "tests/fixtures/vision/qwen35/model.gguf"
    with extract.Extractor(model, threads=1) as extractor:
        seen = as_record(extractor.extract("inbox/a", schema=SCHEMA))
        assert [seen] == records_of(command(program, "--evidence", "inbox/a", model=model))
        assert seen != as_record(extractor.extract("inbox/a", schema=SCHEMA, pages="text"))


def test_every_kind_of_input(extractor, program):
    content = "😀 Invoice R-1042\nTotal 191,50"
    write(a=content.encode())
    [wanted] = records_of(command(program, "--evidence", stdin=content.encode()))
    sources = ["inbox/a", Path("inbox/a"), content.encode(), bytearray(content.encode())]
    results = [extractor.extract(each, schema=SCHEMA) for each in sources]
    results.append(extractor.extract(io.BytesIO(content.encode()), schema=SCHEMA))
    results.append(extractor.extract(text=content, schema=SCHEMA))
    results += extractor.extract_many([b"", *sources], schema=SCHEMA)
    results += extractor.extract_many({"key": content.encode()}, schema=SCHEMA)
    results += extractor.extract_many(texts={7: content}, schema=SCHEMA)
    assert results.pop(6).error.code == "empty"
    ids = ["inbox/a"] * 2 + ["-"] * 4 + ["inbox/a"] * 2 + ["3", "4", "key", "7"]
    assert [as_record(each) for each in results] == [wanted | {"id": name} for name in ids]
    assert content[slice(*results[0].evidence["/total"].span)] == "191,50"


def test_one_value_stands_for_one_document(extract, extractor, program):
    result = extractor.extract(mail(invoice()), schema=SCHEMA)
    assert result.json + "\n" == command(program, stdin=mail(invoice()))
    assert (result.warnings[0].code, result.evidence["/total"].page) == ("attachment_joined", 4)
    with pytest.raises(extract.DocumentError, match="several_documents.*extract_many"):
        extractor.extract(mail(invoice(), invoice()), schema=SCHEMA)


def test_types_and_tables(extractor):
    import pandas

    text = "R-1042 of 2025-03-14, to Oslo"
    example = ("R-1042", Bill(id="R-1042", Date="2020-01-02", buyer=Buyer(city="Oslo")))
    result = extractor.extract(text=text, schema=Bill, examples=[example])
    assert result.data == Bill.model_validate_json(result.json)
    assert list(result.evidence) == ["/id", "/Date", "/buyer/city"]
    assert pickle.loads(pickle.dumps(result)) == result
    assert extractor.extract(text=text, schema=tuple[Buyer]).data == (Buyer(city="Oslo"),)
    assert list(extractor.extract(text=text, fields="paid:boolean").data) == ["paid"]

    texts = pandas.Series([text, None, " "], index=["x", "y", "z"])
    results = list(extractor.extract_many(texts=texts, schema=Bill))
    table = pandas.DataFrame(result.row() for result in results).set_index("id")
    assert list(table) == ["data.id", "day", "buyer.city", "error", "error_message", "warnings"]
    assert list(table.loc["x"])[:3] == ["R-1042", results[0].data.day, "Oslo"]
    assert table.error.dropna().to_dict() == {"y": "unreadable", "z": "empty"}


@pytest.mark.parametrize("number", ["120.50", "0.1", "12345678901234567.891"])
def test_a_decimal_is_not_rounded(extract, number):
    schema = extract._schema.TypeSchema(tuple[Decimal, float, datetime.date])
    value, _ = schema.load(f'[{number},{number},"2025-03-14"]')
    assert value == (Decimal(number), float(number), datetime.date(2025, 3, 14))


def test_a_decimal_is_asked_for_as_a_number(extract, extractor):
    class Price(pydantic.BaseModel):
        net: Decimal = pydantic.Field(alias="Net", ge=1, le=2)
        days: set[datetime.date] = pydantic.Field(max_length=1)

    schema = extract._schema.TypeSchema(list[Price])
    net = json.loads(schema.text)["$defs"]["Price"]["properties"]["Net"]
    assert net == {"title": "Net", "type": "number", "minimum": 1, "maximum": 2}
    price = Price(Net="1.50", days=["2025-03-14"])
    assert json.loads(schema.dump([price])) == [{"Net": 1.5, "days": ["2025-03-14"]}]
    extractor.extract_many(texts=[], schema=list[Price], examples=[("1,50", [price])])


def test_a_field_with_an_alias_path_is_asked_for_by_its_name(extract, extractor):
    path, choices = pydantic.AliasPath, pydantic.AliasChoices

    class Address(pydantic.BaseModel):
        city: Literal["Oslo"] = pydantic.Field(validation_alias=path("lines", 1))
        land: Literal["NO"] = pydantic.Field(validation_alias=choices(path("a", "b"), "Land"))
        zip: Decimal | None = pydantic.Field(None, validation_alias=path("codes", "zip"))

    class Order(pydantic.BaseModel):
        to: Address = pydantic.Field(alias="To")

    result = extractor.extract(text="Oslo", schema=Order, max_tokens=99)
    assert result.json.startswith('{"To":{"city":"Oslo","Land":"NO"')
    assert (result.data.to.city, result.data.to.land) == ("Oslo", "NO")
    for number in "150", "0.12345678901234567891":
        text = f'{{"city":"Oslo","Land":"NO","zip":{number}}}'
        assert extract._schema.TypeSchema(Address).load(text)[0].zip == Decimal(number)


def test_a_validator_that_refuses_fails_its_document(extract, extractor):
    class Picky(Buyer):
        @pydantic.field_validator("city")
        @classmethod
        def refuse(cls, city):
            raise ValueError("too far north")

    [result] = extractor.extract_many(texts=["Oslo"], schema=Picky)
    with pytest.raises(extract.DocumentError, match="(?s)^0: invalid: .*too far north") as caught:
        _ = result.data
    assert isinstance(caught.value.__cause__, pydantic.ValidationError)
    assert result.json == '{"city":"Oslo"}'
    copy = pickle.loads(pickle.dumps(result.error))
    assert (copy.id, copy.code, str(copy)) == ("0", "invalid", str(result.error))


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"max_tokens": 2}, "DocumentError", "incomplete: .*token limit"),
        ({"text": "a \ud800"}, "DocumentError", "unreadable: "),
        ({"text": None, "source": "Dear Sir,\n" * 99}, "DocumentError", "unreadable: .*text="),
        ({"schema": {"type": "array", "$dynamicRef": "#"}}, "UsageError", "schema: .*dynamicRef"),
        ({"schema": "gone.json"}, "UsageError", "schema: .*gone.json"),
        ({"schema": threading.Thread}, "UsageError", "schema: .*Thread"),
        ({"schema": None}, "UsageError", "schema: give"),
        ({"profile": "schema.json"}, "UsageError", "profile: "),
        ({"checks": "total = nothing"}, "UsageError", "option: .*nothing"),
        ({"max_tokens": -1}, "UsageError", "option: max_tokens"),
        ({"instructions": "a\0b"}, "UsageError", "option: instructions"),
        ({"pages": "scans"}, "UsageError", "option: pages"),
        ({"pages": "image"}, "ModelError", "model: .*images"),
    ],
)
def test_errors_have_codes(extract, extractor, arguments, kind, message):
    with pytest.raises(getattr(extract, kind), match=message) as caught:
        extractor.extract(**{"text": "Oslo", "schema": SCHEMA} | arguments)
    assert message.startswith(caught.value.code + ":")
    assert extractor.extract(text="Oslo", schema=Buyer).data.city == "Oslo"


def test_mistakes_are_named_at_the_call(extract, extractor):
    for arguments in [{"texts": "one text"}, {"texts": [], "local": "de"}, {}]:
        with pytest.raises(TypeError):
            extractor.extract_many(schema=SCHEMA, **arguments)
    with pytest.warns(UserWarning, match="maxLenght") as caught:
        extractor.extract_many(texts=[], schema={"type": "string", "maxLenght": 1})
    assert caught[0].filename == __file__
    with pytest.raises(extract.ModelError, match="^model: .*gone.gguf"):
        extract.Extractor("gone.gguf")
    with pytest.raises(extract.ModelError, match="^device: .*cuda:99"):
        extract.Extractor(MODEL, device="cuda:99")


def test_the_model_is_found_as_the_command_finds_it(extract, monkeypatch):
    monkeypatch.setenv("EXTRACT_MODEL", shutil.copy(MODEL, os.fsdecode(b"mod\xe8le.gguf")))
    monkeypatch.setenv("EXTRACT_CACHE", "cache")
    for cache in [False, True]:
        with extract.Extractor(cache=cache, threads=1) as extractor:
            assert extractor.extract(text="Oslo", schema=Buyer).data.city == "Oslo"
        assert any(Path("cache").glob("packed/*")) == cache


def watch_calls(extract, monkeypatch, before):
    def attempt(name, *arguments):
        before(name)
        return extract._library.attempt(name, *arguments)

    monkeypatch.setattr(extract._model, "attempt", attempt)


@pytest.mark.parametrize("kind", ["texts", "sources"])
def test_many_are_lazy_batched_and_in_order(extract, extractor, monkeypatch, kind):
    taken, calls = [], []
    watch_calls(extract, monkeypatch, calls.append)

    def endless():
        for number in itertools.count():
            taken.append(number)
            text = f"<html>{'word ' * (200 if number % 5 == 0 else 1)} Oslo"
            yield text if kind == "texts" else text.encode()

    results = extractor.extract_many(**{kind: endless()}, schema=Buyer, batch=4)
    assert taken == []
    assert next(results).id == "0"
    if kind == "texts":  # files join the batch as they are read
        assert calls[: calls.index("result_evidence")].count("job_add_document") >= 4
    for number, result in enumerate(itertools.islice(results, 20), 1):
        assert (result.id, result.evidence["/city"].span[0] > 200) == (str(number), number % 5 == 0)
    assert len(taken) <= 21 + 16 * 4 + 16 + (256 if kind == "sources" else 0)


def test_the_model_goes_on_while_the_caller_has_a_result(extract, extractor, monkeypatch):
    calls, has_stepped = set(), threading.Event()

    def note(name):
        calls.add(name)
        if name == "job_step" and "result_evidence" in calls:
            has_stepped.set()

    watch_calls(extract, monkeypatch, note)
    results = extractor.extract_many(texts=["a", "b", "c"], schema=Buyer, batch=1)
    assert next(results).id == "0" and has_stepped.wait(30)
    assert [result.id for result in results] == ["1", "2"]


@pytest.mark.parametrize("failing", ["job_step", "job_add_document"])
def test_results_come_before_the_librarys_failure(extract, extractor, monkeypatch, failing):
    calls, ids = [], []

    def fail(name):
        calls.append(name)
        if name == failing and "result_evidence" in calls:
            raise extract.ModelError("device", "it is lost")

    watch_calls(extract, monkeypatch, fail)
    with pytest.raises(extract.ModelError, match="it is lost"):
        for result in extractor.extract_many(texts=["a"] * 99, schema=Buyer, batch=1):
            ids.append(result.id)
    assert ids == [str(number) for number in range(calls.count("result_evidence"))]


def test_results_come_before_their_iterators_failure(extractor):
    results = extractor.extract_many(texts=(str(1 // n) for n in [1, 2, 0]), schema=Buyer)
    assert [next(results).id, next(results).id] == ["0", "1"]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_threads_and_open_iterators_share_a_model(extractor):
    def one(number):
        schema = [SCHEMA, Bill][number % 2]
        return extractor.extract(text=f"R-1042 of {number + 1} May 2025", schema=schema)

    alone = [one(number) for number in range(8)]
    unfinished = extractor.extract_many(texts=["a", "b " * 300], schema=Buyer)
    next(unfinished)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one, range(8))) == alone
    assert [result.id for result in unfinished] == ["1"]


def test_the_jobs_of_the_last_four_schemas_stay_open(extract, monkeypatch):
    calls = []
    watch_calls(extract, monkeypatch, calls.append)
    with extract.Extractor(MODEL, threads=1) as extractor:

        def opens(names):
            calls.clear()
            for name in names:
                assert extractor.extract(text="a", schema={"const": name}).data == name
            return calls.count("job_open")

        assert [opens("abcdabcda"), opens("e"), opens("acde"), opens("b")] == [4, 1, 0, 1]
        assert len(extractor._model.run(extractor._model.jobs.copy)) == 4


def test_closing_and_collecting_leave_nothing_behind(extract):
    def is_soon(condition):
        return any(condition() or time.sleep(0.01) for _ in range(3000))

    def held():
        return set(os.listdir("/proc/self/task")), set(os.listdir("/proc/self/fd"))

    gc.collect()
    threads, files = held()
    for closes in [True, False]:
        extractor = extract.Extractor(MODEL, threads=2)
        extractor.extract(b"<html>Oslo", schema=SCHEMA)
        results = extractor.extract_many(itertools.repeat(b"<html>Oslo"), schema=Buyer, batch=1)
        next(results)
        if closes:
            extractor.close()
            with pytest.raises(extract.UsageError, match="closed"):
                list(results)
        del extractor, results
        assert is_soon(lambda: gc.collect() >= 0 and held()[0] <= threads and held()[1] <= files)


# The library waits for a reader that never answers, or has a very long document. So the handler
# runs only if the GIL is free, and the process ends only if it does not wait for the library.
INTERRUPTED = """
import os, signal, sys, extract
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(60)
extractor = extract.Extractor(sys.argv[1], threads=1)
if os.fork() == 0:
    try:
        extractor.extract(text="a", fields="a:boolean")
    except extract.UsageError as error:
        sys.exit(print(error.code, flush=True))
os.wait()
for given in [{"source": b"<html>a"}, {"text": "word " * 400000}]:
    try:
        print("started", flush=True)
        extractor.extract(**given, fields="a:boolean")
    except KeyboardInterrupt:
        print(list(extractor.extract(text="a", fields="a:boolean").data), flush=True)
print("started", flush=True)
with extractor:
    extractor.extract(b"<html>a", fields="a:boolean")
"""


def test_ctrl_c_and_fork(site):
    Path("reader").write_text("#!/bin/sh\nexec cat")
    os.chmod("reader", 0o755)
    env = os.environ | {"PYTHONPATH": str(site), "EXTRACT_READER": os.path.abspath("reader")}
    words = [sys.executable, "-c", INTERRUPTED, MODEL]
    lines = []
    with subprocess.Popen(
        words, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        for line in child.stdout:
            lines.append(line.strip())
            if line == "started\n":
                time.sleep(0.2)
                child.send_signal(signal.SIGINT)
        assert child.stderr.read().endswith("KeyboardInterrupt\n")
    assert lines == ["closed", "started", "['a']", "started", "['a']", "started"]
    assert child.returncode == -signal.SIGINT
