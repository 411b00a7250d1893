"""Runs the same work on extract and on builds of llama.cpp or its forks, and times it."""

import contextlib
import json
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROMPT_TOKENS, GENERATED_TOKENS, ANSWER_TOKENS, SLOT_TOKENS = 512, 64, 256, 2048
TASK = (
    "Extract the requested fields from the user's document. Answer with one JSON object "
    "that fits this schema. Use null for a value that the document does not give.\n"
)
Record = dict[str, Any]


def run(*command: object, statuses: tuple[int, ...] = (0,)) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode not in statuses:
        raise SystemExit(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def median_seconds(repeats: int, *command: object) -> float:
    """Of new processes, after one that warms the caches."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.monotonic()
        run(*command)
        seconds.append(time.monotonic() - start)
    return statistics.median(seconds[1:])


def task_text(schema: Path) -> str:
    keywords = json.loads(schema.read_text())
    return TASK + json.dumps({key: value for key, value in keywords.items() if key != "$schema"})


@dataclass
class Extract:
    program: Path
    threads: int
    repeats: int

    def options(self, model: Path) -> list[object]:
        return ["--model", model, "--device", "cpu", "--threads", self.threads]

    def bench(self, model: Path, prompt: int, generated: int) -> Record:
        sizes = ["--prompt", prompt, "--gen", generated, "--repeat", self.repeats]
        return json.loads(run(self.program, "bench", "--json", *self.options(model), *sizes))

    def one_document(self, model: Path, schema: Path, document: Path) -> float:
        options = [*self.options(model), "--schema", schema]
        return median_seconds(self.repeats, self.program, *options, document)

    def documents(self, model: Path, schema: Path, documents: list[Path]) -> tuple[float, str]:
        """The time includes the start of the process, but not packing the model."""
        options = [*self.options(model), "--schema", schema, "--format", "jsonl"]
        run(self.program, *options, documents[0], statuses=(0, 1))
        start = time.monotonic()
        records = run(self.program, *options, *documents, statuses=(0, 1))
        return time.monotonic() - start, records


@dataclass
class Peer:
    name: str
    programs: Path
    threads: int
    repeats: int

    def options(self, model: Path) -> list[object]:
        return ["-m", model.absolute(), "-t", self.threads]

    def bench(self, model: Path, repack: bool) -> tuple[float, float]:
        """Prefill and decode in tokens a second; with `repack`, the better of with and without."""
        program = self.programs / "llama-bench"
        command = [program, *self.options(model), "-fa", 1, "-r", self.repeats, "-o", "json"]
        command += ["-p", PROMPT_TOKENS, "-n", GENERATED_TOKENS]
        tests = json.loads(run(*command))
        if repack and "--run-time-repack" in run(program, "--help"):
            tests += json.loads(run(*command, "--run-time-repack", 1))
        prefill, decode = (
            max(statistics.median(test["samples_ts"]) for test in tests if test[count])
            for count in ("n_prompt", "n_gen")
        )
        return prefill, decode

    def one_document(self, model: Path, schema: Path, document: Path) -> float | None:
        program = self.programs / "llama-completion"
        if not program.exists():
            return None
        options = [*self.options(model), "-fa", "on", "-c", SLOT_TOKENS, "-n", ANSWER_TOKENS]
        options += ["--temp", 0, "--jinja", "--single-turn", "--no-warmup", "--no-escape"]
        options += ["--json-schema-file", schema, "--system-prompt", task_text(schema)]
        return median_seconds(self.repeats, program, *options, "--file", document)

    @contextlib.contextmanager
    def server(self, model: Path, slots: int) -> Iterator[str]:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [self.programs / "llama-server", *self.options(model), "-fa", "on", "--jinja"]
        command += ["-np", slots, "-c", slots * SLOT_TOKENS, "--host", "127.0.0.1", "--port", port]
        url = f"http://127.0.0.1:{port}"
        with (
            tempfile.TemporaryDirectory() as folder,  # ik_llama.cpp writes a log where it runs
            subprocess.Popen(
                [str(word) for word in command],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=folder,
            ) as process,
        ):
            try:
                while not is_healthy(url):
                    if process.poll() is not None:
                        raise SystemExit(f"the server of {self.name} did not start: {command}")
                    time.sleep(0.2)
                yield url
            finally:
                process.kill()

    def documents(
        self, model: Path, schema: Path, documents: list[Path], slots: int
    ) -> tuple[float, str]:
        """The time leaves out the start of the server."""
        with self.server(model, slots) as url, ThreadPoolExecutor(slots) as pool:
            start = time.monotonic()
            records = list(pool.map(lambda document: ask(url, schema, document), documents))
            seconds = time.monotonic() - start
        return seconds, "".join(json.dumps(record) + "\n" for record in records)


def is_healthy(url: str) -> bool:
    try:
        with urllib.request.urlopen(f"{url}/health"):
            return True
    except urllib.error.URLError:
        return False


def ask(url: str, schema: Path, document: Path) -> Record:
    named = {"name": "answer", "schema": json.loads(schema.read_text())}
    body = {
        "messages": [
            {"role": "system", "content": task_text(schema)},
            {"role": "user", "content": document.read_text()},
        ],
        "response_format": {"type": "json_schema", "json_schema": named},
        "chat_template_kwargs": {"enable_thinking": False},
        "temperature": 0,
        "max_tokens": ANSWER_TOKENS,
        "cache_prompt": True,
    }
    request = urllib.request.Request(
        f"{url}/v1/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    try:
        with urllib.request.urlopen(request) as response:
            text = json.load(response)["choices"][0]["message"]["content"]
        return {"id": document.stem, "data": json.loads(text)}
    except (urllib.error.HTTPError, json.JSONDecodeError) as error:
        return {"id": document.stem, "error": {"code": "incomplete", "message": str(error)}}
