"""The server's own routes, its limits, and whom it turns away."""

import contextlib
import re
import resource
from pathlib import Path

import pytest
from served import ENDLESS, MODEL, SCHEMA, Server, receive

ORDER = {"schema": SCHEMA, "text": "a <b>receipt</b>"}


def test_records_and_the_review_page(server):
    reply = server.ask("/v1/extract", ORDER | {"id": 7, "page_not_read": 2})
    assert (reply.status, reply.json["id"]) == (200, 7)
    assert reply.json["warnings"][0] == {"pointer": "", "code": "page_not_read", "page": 2}
    assert re.findall(r"(\w+);dur=\d", reply.headers["Server-Timing"]) == [
        "waiting",
        "prompt",
        "answer",
    ]
    reply = server.ask("/v1/extract", {"fields": "paid:boolean", "text": " "})
    assert (reply.status, reply.json["error"]["code"]) == (422, "empty")
    page = server.ask("/v1/extract", ORDER | {"format": "html", "id": "<i>"}).text
    assert "&#60;b&#62;" in page and "<i>" not in page and 'id="timings"' in page


def test_the_page_has_its_files(server):
    page = server.ask("/")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    names = re.findall(r'(?:src|href)="(\w+\.\w+)"', page.text)
    assert [server.ask(f"/{name}").status for name in names] == [200, 200]
    used = set(re.findall(r'element\("([\w-]+)"\)', server.ask("/page.js").text))
    assert used and used <= set(re.findall(r'id="([\w-]+)"', page.text))


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/v1/nothing", None, 404, "no such route"),
        ("/v1/models/other", None, 404, "model.gguf"),
        ("/v1/extract", None, 405, "takes POST"),
        ("/v1/extract", b"", 400, "not JSON"),
        ("/v1/extract", b'{"text":"\xff"}', 400, "not JSON"),
        ("/v1/extract", b"[" * 9999, 400, "not JSON"),
        ("/v1/extract", b"[]", 400, "JSON object"),
        ("/v1/extract", {"text": "x"}, 400, "one of"),
        ("/v1/extract", ORDER | {"lokale": "de"}, 400, "'lokale'"),
        ("/v1/extract", ORDER | {"locale": "nowhere at all"}, 400, "locale"),
        ("/v1/extract", ORDER | {"text": 7}, 400, "'text'"),
        ("/v1/extract", ORDER | {"plain": "yes"}, 400, "true or false"),
        ("/v1/extract", ORDER | {"min_confidence": 2}, 400, "from 0 to 1"),
        ("/v1/extract", ORDER | {"examples": [{"text": "x", "data": 1}]}, 400, "example 1"),
        ("/v1/extract", ORDER | {"schema": {"type": "txt"}}, 400, "/type"),
        ("/v1/extract", ORDER | {"fingerprint": "0"}, 409, "another model"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_requests(server, path, body, status, reason):
    reply = server.ask(path, body)
    assert reply.status == status and reason in reply.json["error"]["message"]


def test_other_sites_are_turned_away(server):
    def status(**headers):
        reply = server.ask("/v1/extract", ORDER, headers)
        assert "Access-Control-Allow-Origin" not in reply.headers
        return reply.status

    assert status(Origin=server.url) == status(Host="localhost:1") == status(Host="[::1]") == 200
    assert status(Origin="null") == status(Origin=f"{server.url}0") == 403
    for name in ["site.invalid", "localhost.site.invalid", "127.0.0.1.site.invalid"]:
        assert status(Host=name, Origin=f"http://{name}") == 403


def test_a_key_guards_all_but_health_and_the_page(program):
    with Server(program, "--api-key", "sesame") as server:
        for path, body in [("/v1/extract", ORDER), ("/v1/models", None), ("/metrics", None)]:
            keys = ["", "Bearer sesam", "Bearer sesame1", "Bearer sesame"]
            statuses = [server.ask(path, body, {"Authorization": key}).status for key in keys]
            assert statuses == [401, 401, 401, 200]
        assert server.ask("/").status == 200
        assert server.ask("/health", headers={"Host": "site.invalid"}).json == {"status": "ok"}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--host", "0.0.0.0"], "API key is needed"),
        (["--host", "::"], "API key is needed"),
        (["--host", "not an address"], "takes an address"),
        (["--port", "65536"], "0 to 65535"),
        (["--api-key", "key\r"], "white space"),
    ],
)
def test_wrong_calls(shell, words, reason):
    """The model is missing, so nothing would listen even if a call were let pass."""
    result = shell.run("serve", "--model", "missing.gguf", *words)
    assert result.status == 2 and reason in result.err


def test_a_port_in_use(shell, server):
    result = shell.run("serve", "--model", MODEL, "--port", str(server.port))
    assert result.status == 3 and "another --port" in result.err and not result.loaded_model


def test_bodies_are_limited(server):
    megabyte = b"x" * 2**20
    assert server.ask("/v1/extract", megabyte * 8).status == 400
    assert server.ask("/v1/extract", megabyte * 8 + b" ").status == 413
    assert server.ask("/v1/extract", iter([megabyte] * 9)).status == 413
    assert server.ask("/v1/extract", b"", {"Content-Length": str(10**12)}).status == 413

    head = b"POST /v1/extract HTTP/1.1\r\nHost: localhost\r\nContent-Length: 8388608\r\n\r\n"
    with contextlib.ExitStack() as stack:
        senders = [stack.enter_context(server.connect()) for _ in range(40)]
        for sender in senders:
            sender.sendall(head + (megabyte * 8)[1:])
        statuses = set()
        for sender in reversed(senders):
            sender.sendall(b" ")
            statuses.add(sender.recv(12)[9:])
    assert statuses == {b"400", b"503"}
    assert server.ask("/v1/extract", megabyte * 8).status == 400


@pytest.mark.unsanitized
@pytest.mark.unsanitized
def test_a_large_request_takes_little_memory(program):
    def peak():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    size = 7_800_000
    word, user = "a" * size, {"role": "user", "content": "x"}
    example = {"text": word, "data": {"kind": "invoice", "note": ""}}
    cases = [
        ("extract", ORDER | {"id": [0] * (size // 3)}, 400, "more than 131072 values"),
        ("extract", {"text": "x", "fields": "a," * (size // 2)}, 400, "the limit is 1048576"),
        ("extract", ORDER | {"text": "x" + " " * size + "x"}, 200, "kind"),
        ("extract", ORDER | {"text": word, "timeout": 0.05}, 422, "unfinished after"),
        ("extract", ORDER | {"text": "x" + " \n" * (size // 3)}, 200, "kind"),
        ("extract", ORDER | {"instructions": word}, 422, "with about 7"),
        ("extract", ORDER | {"examples": [example]}, 422, "with about 7"),
        (
            "chat/completions",
            {"messages": [user | {"role": "system", "content": word}, user]},
            400,
            "with about 7",
        ),
    ]
    for route, body, status, reason in cases:
        with Server(program, "--threads", "1") as server:
            before = peak()
            reply = server.ask(f"/v1/{route}", body)
            assert reply.status == status and reason in reply.text
            assert peak() - before < 12 * size, reason


def test_a_full_queue_refuses_and_clients_that_leave_free_their_places(program):
    with Server(program, "--batch", "1", "--threads", "1") as server:
        clients = [server.send("/v1/extract", ENDLESS) for _ in range(512)]
        server.wait_for("requests_waiting", 511)
        reply = server.ask("/v1/extract", ORDER)
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
        for client in clients:
            client.close()
        server.wait_for("requests_abandoned_total", 512)

        chat = {"messages": [{"role": "user", "content": "x"}], "stream": True, "max_tokens": 7000}
        stream = server.send("/v1/chat/completions", chat | {"json_schema": ENDLESS["schema"]})
        with contextlib.closing(stream), stream.getresponse() as response:
            assert response.readline().startswith(b"data: ")
        server.wait_for("requests_abandoned_total", 513)
        server.wait_for("requests_running", 0)
        assert server.ask("/v1/extract", ORDER).status == 200


def test_connections_are_limited(program):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with Server(program) as server, contextlib.ExitStack() as stack:
        idle = [stack.enter_context(server.connect()) for _ in range(1024)]
        with pytest.raises(ConnectionError):
            server.ask("/health")
        idle[-1].sendall(b"GET /health HTTP/1.0\r\n\r\n")
        assert idle[-1].recv(12).endswith(b"200")


def test_more_schemas_than_places_all_get_their_turn(server):
    orders = [ORDER | {"instructions": f"Rule {n % 5}.", "evidence": True} for n in range(15)]
    alone = [server.ask("/v1/extract", order).text for order in orders[:5]]
    assert len(set(alone)) == 5
    connections = [server.send("/v1/extract", order) for order in orders]
    assert [receive(connection).text for connection in connections] == alone * 3


def test_a_signal_lets_the_work_in_hand_finish(program):
    with Server(program, "--threads", "1") as server:
        endless = server.send("/v1/extract", ENDLESS)
        server.wait_for("requests_running", 1)
        bounded = server.send("/v1/extract", ENDLESS | {"max_tokens": 400})
        server.wait_for("requests_running", 2)
        server.process.terminate()
        while (health := server.ask("/health")).status == 200:
            continue
        assert health.json == {"status": "stopping"}
        assert server.ask("/v1/extract", ORDER).status == 503
        assert receive(bounded).json["error"]["code"] == "incomplete"
        endless.close()
        assert server.process.wait(60) == 0
