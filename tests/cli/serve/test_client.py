"""--server gives what the same command gives without it."""

import http.server
import json
import shutil
import signal
import socket
import struct
import subprocess
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from served import FIXTURES, MODEL, SCHEMA, Server

ROWS = [
    {"id": n, "text": f"é\u0000 {'a receipt ' * n}of 03/04/2025" if n != 3 else " "}
    for n in range(8)
]


@pytest.fixture
def real(shell, program, monkeypatch):
    shell.program = program
    shell.write("schema.json", "\ufeff" + json.dumps(SCHEMA, indent=1))
    shell.write("rows", ROWS)
    shell.write("examples", [{"text": "an invoice", "data": {"kind": "invoice", "note": "é"}}])
    monkeypatch.setenv("EXTRACT_MODEL", str(MODEL))
    return shell


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--evidence", "--min-confidence", "0.7", "--locale", "en-GB", "--batch", "2"],
        ["--evidence", "--instructions", 'Say "so".', "--examples", "examples", "--plain"],
        ["--format", "html", "--shard", "2/2"],
        ["--max-tokens", "3", "--format", "csv"],
        ["--timeout", "0.000001"],
        ["--ctx-size", "290"],
    ],
)
def test_same_output_messages_and_status(real, server, words):
    here = real.extract("--input", "jsonl", "rows", *words)
    there = real.extract("--input", "jsonl", "rows", *words, "--server", server.url)
    assert here.out and vars(there) == vars(here)


def test_concurrent_clients_share_steps_and_get_the_batchs_bytes(real, server):
    names = [real.write(f"{n:02}", f"receipt {n} " * 9) for n in range(32)]
    batch = real.extract("--evidence", *names).out
    with ThreadPoolExecutor(32) as pool:
        results = pool.map(
            lambda name: real.extract("--evidence", name, "--server", server.url), names
        )
    assert "".join(result.out for result in results) == batch

    before = server.metric("steps_total")
    assert real.extract("--evidence", *names, "--server", server.url).out == batch
    together = server.metric("steps_total")
    real.extract("--evidence", *names[:16], "--server", server.url, "--batch", "1")
    assert together - before < server.metric("steps_total") - together


def test_the_variable_serves_values_eval_and_resume(real, server, monkeypatch):
    value = real.extract(stdin="a receipt").out
    real.extract("--output", "golden", "--resume", real.write("a", "a receipt"))
    monkeypatch.delenv("EXTRACT_MODEL")
    monkeypatch.setenv("EXTRACT_SERVER", f"{server.url}/v1/")
    assert real.extract(stdin="a receipt").out == value
    assert "1 more resumed" in real.extract("--output", "golden", "--resume", "--stats", "a").err
    report = real.run("eval", "--schema", "schema.json", "--golden", "golden", "--json", "a").json
    assert report["joules_doc"] is None and "--server" in report["energy_problem"]
    assert (report["field_accuracy"], report["family"], report["prefill_s"]) == (1, "qwen35", None)


def test_a_named_model_must_be_the_servers(real, server):
    def status(model):
        return real.extract("--server", server.url, "--model", model, stdin="a receipt").status

    assert status(shutil.copy(MODEL, "copy.gguf")) == status("elsewhere/model.gguf") == 0
    assert status(FIXTURES / "llama/model.gguf") == status("other.gguf") == 3


def test_a_document_over_the_limit_fails_alone(real, server):
    names = [real.write("big", "word " * 2_000_000), real.write("small", "word")]
    big, small = real.extract("--server", server.url, *names).records
    assert (big["id"], big["error"]["code"], "data" in small) == ("big", "too_long", True)


def test_no_server_is_an_error_that_keeps_the_output(real):
    old = real.write("out", '{"kind":"invoice","note":"old"}\n')
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = real.extract("--server", url, "--output", old)
    assert result.status == 3 and "extract serve" in result.err
    assert (real.folder / "out").read_text() == '{"kind":"invoice","note":"old"}\n'


def test_the_key(real, program, monkeypatch):
    with Server(program, env={"EXTRACT_API_KEY": "sesame"}) as server:
        refused = real.extract("--server", server.url, "--api-key", "sesamf", stdin="x")
        assert refused.status == 3 and "EXTRACT_API_KEY" in refused.err
        monkeypatch.setenv("EXTRACT_API_KEY", "sesame")
        assert real.extract("--server", server.url, stdin="x").status == 0


def test_a_busy_server_is_tried_again(real, server):
    """A relay turns the first documents away, as a full queue and too many connections do."""
    refusals = [503, None, 503]

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0)) or None
            reply = server.ask(self.path, body)
            status = refusals.pop() if body and refusals else reply.status
            if status:
                self.send_response(status)
                self.end_headers()
                self.wfile.write(reply.text.encode() if status != 503 else b"")

        do_POST = do_GET

    words = ["--input", "jsonl", "rows", "--batch", "2"]
    with http.server.HTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        there = real.extract(*words, "--server", f"http://127.0.0.1:{relay.server_port}")
        relay.shutdown()
    assert not refusals and there.out == real.extract(*words).out


def test_a_slow_producer_gets_each_answer_at_once(real, server):
    words = [real.program, "--schema", "schema.json", "--input", "jsonl", "--server", server.url]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        for row in ROWS[:2]:
            print(json.dumps(row), file=job.stdin, flush=True)
            assert json.loads(job.stdout.readline())["id"] == row["id"]


@pytest.mark.unsanitized
def test_a_server_that_stops_or_stays_busy_is_given_up(real, program):
    class Full(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(429)

    def ask(url):
        return real.extract("--server", url, "--timeout", "5", stdin="a receipt")

    with (
        Server(program) as server,
        http.server.HTTPServer(("127.0.0.1", 0), Full) as full,
        ThreadPoolExecutor() as pool,
    ):
        threading.Thread(target=full.serve_forever, args=[0.01], daemon=True).start()
        words = [program, "--schema", "schema.json", "--input", "jsonl", "--timeout", "5"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen([*words, "--server", server.url], text=True, **pipes) as under_way:
            print(json.dumps(ROWS[0]), file=under_way.stdin, flush=True)
            assert under_way.stdout.readline()
            server.process.send_signal(signal.SIGSTOP)
            results = pool.map(ask, [server.url, f"http://127.0.0.1:{full.server_port}"])
            said = under_way.communicate(json.dumps(ROWS[1]), timeout=60)[1]
        stopped, busy = results
        server.process.send_signal(signal.SIGCONT)
        full.shutdown()
    assert under_way.returncode == stopped.status == busy.status == 3
    assert "has not answered" in said and "has not answered" in stopped.err
    assert busy.err.count("is busy") == 1 and "HTTP 429" in busy.err


def test_resume_goes_by_the_servers_kv_cache(real, program, server):
    words = ["--output", "out", "--resume", real.write("a", "a receipt")]
    with Server(program, "--kv-cache", "q8") as other:
        assert real.extract(*words, "--server", other.url).status == 0
    assert real.extract(*words, "--server", server.url, "--kv-cache", "q8").status == 2
    assert real.extract(*words, "--kv-cache", "q8").status == 0


def test_examples_stay_off_the_servers_disk(real, program):
    with Server(program, env={"EXTRACT_CACHE": str(real.folder / "cache")}) as server:
        for words, snapshots in [(["--examples", "examples"], 0), ([], 1)]:
            assert real.extract("--server", server.url, *words, stdin="a receipt").status == 0
            assert len(list(real.folder.glob("cache/prefixes/*"))) == snapshots


@pytest.mark.parametrize("name", ["mail-pdf-attachment.eml", "text-header-scanned-body.pdf"])
def test_boxes_and_reading_warnings_reach_the_server(real, server, name):
    real.write(
        "schema.json",
        {
            "type": "object",
            "properties": {"word": {"enum": ["Ltd", "Tiles"]}},
            "required": ["word"],
        },
    )
    words = ["--evidence", "--no-ocr", FIXTURES.parent / "cases/documents" / name]
    here, there = real.extract(*words), real.extract(*words, "--server", server.url)
    assert vars(there) == vars(here)
    assert ("page_not_read" if name.endswith("pdf") else '"box"') in here.out


@pytest.mark.parametrize(
    ("word", "status"),
    [((0, 2, 1), 200), ((0, 3, 1), 400), ((1, 2, 1), 400), ((0, 2, float("nan")), 400)],
)
def test_a_layout_must_fit_its_text(server, word, status):
    page, word = struct.pack("<I3f", 0, 9, 9, 0), struct.pack("<2I16xf", *word)
    layout = {"pages": b64encode(page).decode(), "words": b64encode(word).decode(), "warnings": []}
    order = {"schema": SCHEMA, "text": "é", "layout": layout}
    assert server.ask("/v1/extract", order).status == status
