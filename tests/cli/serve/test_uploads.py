"""Files sent to /v1/extract as multipart forms."""

import json
import random
import time

import pytest
from document.containers import zipped
from invoice_files import DIFFERS, VALUES, invoice, schema_for, several_invoices
from served import MODEL, Server, receive

FORM = {"Content-Type": "multipart/form-data; boundary=bOuNd"}
SCHEMA = json.dumps(schema_for(VALUES))


def form(*pairs, name="a.pdf", **parts):
    body = b""
    for key, value in [*pairs, *({"schema": SCHEMA} | parts).items()]:
        file_name = f'; filename="{name}"' if key == "file" else ""
        head = f'--bOuNd\r\nContent-Disposition: form-data; name="{key}"{file_name}\r\n\r\n'
        body += head.encode() + (value.encode() if isinstance(value, str) else value) + b"\r\n"
    return body + b"--bOuNd--\r\n"


def upload(server, *pairs, **parts):
    return server.ask("/v1/extract", form(*pairs, **parts), FORM)


def test_an_upload_and_a_client_give_the_local_records(server, shell, program):
    shell.program = program
    shell.write("schema.json", SCHEMA)
    archive = zipped({"a.pdf": invoice(), "b.txt": "Total 191,50", "c.pdf": b"%PDF-1.7 broken"})
    words = ["--model", MODEL, "--evidence", shell.write("in.zip", archive)]
    local = shell.extract(*words)
    assert local.records[0]["warnings"] == [DIFFERS] and '"box"' in local.out
    assert [record["id"] for record in local.records] == [
        f"in.zip/{name}" for name in ["a.pdf", "b.txt", "c.pdf"]
    ]
    reply = upload(server, file=archive, name="in.zip", evidence="true")
    assert (reply.status, reply.headers["Content-Type"]) == (422, "application/x-ndjson")
    assert reply.text == local.out == shell.extract(*words, "--server", server.url).out


def test_splitting_and_its_warning_are_the_same_through_a_server(server, shell, program):
    shell.program = program
    shell.write("schema.json", SCHEMA)
    words = ["--model", MODEL, "--evidence", shell.write("a.pdf", several_invoices())]
    for split in [False, True]:
        words += ["--split"] * split
        local = shell.extract(*words)
        assert (len(local.records), "several_documents" in local.out) == (1 + split, not split)
        reply = upload(server, file=several_invoices(), evidence="true", split=json.dumps(split))
        assert reply.text == local.out == shell.extract(*words, "--server", server.url).out
    reply = upload(server, text=shell.run("read", "a.pdf").out, split="true")
    assert [json.loads(line)["pages"] for line in reply.text.splitlines()] == [[1], [2, 3]]
    many = "\f".join(f"Invoice {1000 + n}\nTotal 1.00\n" for n in range(257))
    assert upload(server, text=many, split="true").status == 413
    place = {"start": 0, "first_line": 1, "first_page": 1, "last_page": 99}
    assert upload(server, text="a", place=json.dumps(place)).status == 400


def test_one_document_gives_one_record_or_its_page(server):
    reply = upload(server, file=invoice(), id="7")
    assert (reply.status, reply.json) == (200, {"id": "7", "data": VALUES, "warnings": [DIFFERS]})
    assert "reading;dur=" in reply.headers["Server-Timing"]
    assert upload(server, file=invoice(), format="html").text.count("data:image/jpeg") == 2
    assert upload(server, file=b"").json["error"]["code"] == "empty"
    assert upload(server, file=b"caf\xe9").status == 422
    assert upload(server, file=b"caf\xe9", encoding="windows-1252", ocr="false").status == 200


@pytest.mark.parametrize("seed", range(4))
def test_parts_keep_their_bytes_however_they_arrive(server, seed):
    chance = random.Random(seed)
    pieces = ["\r\n", "\r", "--", "\r\n--bOuN", "bOuNd", "é", "x" * 5000]
    sent = "".join(chance.choices(pieces, k=120)).replace("\r\n--bOuNd", "")
    body = form(id=sent, text=" ")
    cuts = sorted(chance.sample(range(1, len(body)), 200))
    chunks = [body[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert server.ask("/v1/extract", iter(chunks), FORM).json["id"] == sent


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        (form, 400, "or send a form with a 'file'"),
        (lambda: form(file="x", text="x"), 400, "one of 'file' and 'text'"),
        (lambda: form(("file", "y"), file="x"), 400, "'file' twice"),
        (lambda: form(file="x", schema="{"), 400, "'schema' is not JSON"),
        (lambda: form(file="x", plain='true,"id":"x"'), 400, "'plain' is not JSON"),
        (lambda: form(file="x", colour="red"), 400, "'colour' is not a key"),
        (lambda: form(file="x", ocr_language="a/b"), 400, "takes names"),
        (lambda: form(file="x" * 100)[:-40], 400, "no whole multipart form"),
        (lambda: form(*[(f"k{n}", "x") for n in range(40)]), 400, "at most 32 parts"),
        (lambda: form(text="x" * 2**23), 413, "8 MiB"),
        (lambda: form(file="x" * (2**23 + 1)), 422, "8 MiB"),
        (lambda: form(file=zipped({f"{n}.txt": "x" for n in range(257)})), 413, "257 documents"),
    ],
)
def test_refusals(server, body, status, reason):
    reply = server.ask("/v1/extract", body(), FORM)
    assert reply.status == status and reason in reply.json["error"]["message"]


def test_the_words_of_a_layout_do_not_count_as_json(server):
    page, empty_words = "A" * 22 + "==", "A" * 112 * 80_000
    layout = {"pages": page, "words": empty_words, "warnings": []}
    request = {"schema": json.loads(SCHEMA), "text": "x", "layout": layout}
    assert server.ask("/v1/extract", request).status == 200
    layout |= {"words": "", "invoice": empty_words}
    assert server.ask("/v1/extract", request).status == 413


def test_other_ways_to_send_a_file_are_refused(server):
    assert "multipart" in server.ask("/v1/extract", {"fields": "a", "file": "a.pdf"}).text
    assert server.ask("/v1/extract", b"", FORM | {"Content-Length": str(10**12)}).status == 413
    assert server.ask("/v1/extract", b"x", {"Content-Type": "multipart/form-data"}).status == 400


def test_slow_readers_hold_up_neither_the_model_nor_the_end(program, tmp_path):
    reader, started = tmp_path / "reader", tmp_path / "started"
    reader.write_text(f"#!/bin/sh\necho >> {started}\nexec sleep 600\n")
    reader.chmod(0o755)
    started.touch()

    def wait_for_readers(count):
        deadline = time.monotonic() + 60
        while len(started.read_text()) != count:
            assert time.monotonic() < deadline
            time.sleep(0.005)

    with Server(program, "--threads", "1", env={"EXTRACT_READER": str(reader)}) as server:
        late = upload(server, file=invoice(), timeout="0.05")
        assert late.json["error"]["code"] == "timeout"
        started.write_text("")
        first = server.send("/v1/extract", form(file=invoice()), FORM)
        wait_for_readers(1)
        others = [server.send("/v1/extract", form(file=invoice()), FORM) for _ in range(5)]
        server.wait_for("uploads_reading", 6)
        assert upload(server, text="Total 191,50").status == 200
        wait_for_readers(4)
        first.close()
        wait_for_readers(5)
        server.process.terminate()
        assert [receive(other).status for other in others] == [503] * 5
        server.process.wait(60)
