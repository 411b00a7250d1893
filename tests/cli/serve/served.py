"""Starts `extract serve` on a free loopback port, and talks to it."""

import http.client
import json
import os
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import openai
from description import check_reply, check_request

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
MODEL = FIXTURES / "qwen35/model.gguf"
SCHEMA = {
    "type": "object",
    "properties": {
        "kind": {"enum": ["invoice", "receipt"]},
        "note": {"maxLength": 6, "type": "string"},
    },
    "required": ["kind", "note"],
}
# Takes the tiny model thousands of steps.
ENDLESS = {
    "schema": {"type": "array", "items": {"type": "boolean"}, "minItems": 2000},
    "text": "x",
    "max_tokens": 7000,
}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, program, *words, model=MODEL, env=None):
        self.process = subprocess.Popen(
            [program, "serve", "--port", "0", "--model", model, *words],
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | (env or {}),
        )
        said = ""
        while " at http://127.0.0.1:" not in (line := self.process.stderr.readline()):
            said += line
            assert line, said
        self.url = line.split()[-1]
        self.port = int(self.url.rsplit(":", 1)[1])

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
        self.process.terminate()
        said = self.process.communicate(timeout=60)[1]
        # A sanitised reader keeps its stderr, for reports.
        said = "".join(line for line in said.splitlines(True) if not line.startswith("libpng "))
        assert failure or (self.process.returncode, said) == (0, ""), said

    def send(self, path, body=None, headers=None):
        """Starts a request. A dict goes as JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.asked = ("GET" if body is None else "POST", path)
        connection.request(*connection.asked, data, headers or {})
        return connection

    def ask(self, path, body=None, headers=None, is_described=True):
        """A body that the server takes must fit the description, unless `is_described` is off."""
        reply = receive(self.send(path, body, headers))
        if reply.status == 200 and isinstance(body, dict) and is_described:
            check_request(path, body)
        return reply

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=120)

    def client(self, key="none"):
        direct = openai.DefaultHttpxClient(trust_env=False)
        return openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=key, max_retries=0, http_client=direct
        )

    def metric(self, name):
        lines = [line.split() for line in self.ask("/metrics").text.splitlines()]
        return next((float(line[1]) for line in lines if line[0] == f"extract_{name}"), 0)

    def wait_for(self, name, value):
        deadline = time.monotonic() + 60
        while (now := self.metric(name)) != value:
            assert time.monotonic() < deadline, f"{name} stayed at {now}"
            time.sleep(0.005)


def script(*lines):
    """A text that gives scripted_chat.c its answers."""
    return "".join(f"says: {line}\n" for line in lines)


def choose(*names):
    return json.dumps({"action": "call", "calls": names} if names else {"action": "answer"})


def receive(connection):
    try:
        response = connection.getresponse()
        reply = Reply(response.status, response.headers, response.read().decode())
        check_reply(*connection.asked, reply.status, reply.headers["Content-Type"], reply.text)
        return reply
    finally:
        connection.close()
