"""A model and its jobs. The library allows them one thread at a time, so they have their own."""

import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from . import _library as library
from ._errors import ModelError, UsageError
from ._inputs import Document
from ._intake import Readers
from ._library import attempt, call, decode, take_text
from ._task import Task
from ._workers import Workers

T = TypeVar("T")

TURN_SECONDS = 0.05  # for which one caller's steps may keep other callers' documents waiting


class Model:
    """Only `run`, `start` and `idle_jobs` are for other threads than its own."""

    def __init__(self) -> None:
        self.address: int | None = None
        self.jobs: set[Job] = set()  # those that are open
        self.idle_jobs: list[Job] = []
        self._thread = Workers("extract-model", 1)
        self._process = os.getpid()

    def run(self, work: Callable[[], T]) -> T:
        if os.getpid() != self._process:
            raise UsageError("closed", "an Extractor does not survive fork; make one in the child")
        return self._thread.submit(work).result()

    def start(self, work: Callable[[], None]) -> None:
        self._thread.submit(work)

    def open(self, path: bytes, options: library.ModelOptions) -> library.ModelInfo:
        self.address = attempt("model_open", path, options)
        info: library.ModelInfo = call("model_info", self.address).contents
        return info

    def check_open(self) -> None:
        if self.address is None:
            raise UsageError("closed", "the Extractor was closed")

    def close(self) -> None:
        for job in list(self.jobs):
            job.close()
        self.idle_jobs.clear()
        call("model_close", self.address)
        self.address = None


@dataclass
class Record:
    """A copy of the library's result, with the JSON text of the command's record."""

    id: str
    pages: list[int] | None
    error: tuple[str, str] | None = None
    value: str = ""
    warnings: bytes = b"[]"
    evidence: bytes = b"{}"


def _record_of(document: Document, result: library.Result) -> Record:
    place = document.place
    record = Record(
        document.id, list(range(place.first_page, place.last_page + 1)) if place else None
    )
    if result.error_code:
        record.error = (decode(result.error_code), decode(result.error_message))
        return record
    record.value = result.json.decode()
    findings = (result, document.content, place)
    record.warnings = take_text(attempt("result_warnings", *findings, b"extract_many(split=True)"))
    record.evidence = take_text(attempt("result_evidence", *findings))
    return record


class Job:
    """Its methods are for the model's thread."""

    def __init__(self, model: Model, task: Task, threads: int) -> None:
        self.task = task
        self.readers = Readers(task.reading, threads)
        self.failure: ModelError | None = None  # of a step; it ended every document
        self._model = model
        self._address: int | None = None
        self._documents: deque[Document] = deque()

    def open(self) -> None:
        """Does nothing if it is open."""
        self._model.check_open()
        if self._address is None:
            self._address = attempt(
                "job_open", self._model.address, self.task.schema, self.task.job
            )
            self._model.jobs.add(self)

    def add(self, document: Document) -> bool:
        """Whether there is room for another."""
        self._model.check_open()
        attempt("job_add_document", self._address, document.content)
        self._documents.append(document)
        return bool(call("job_has_room", self._address))

    def _take(self) -> list[Record]:
        records = []
        while result := call("job_take", self._address):
            records.append(_record_of(self._documents.popleft(), result.contents))
        return records

    def advance(self, has_more: bool) -> tuple[list[Record], bool]:
        """Steps until there is something for the caller to do. Also says whether there is room."""
        self._model.check_open()
        deadline = time.monotonic() + TURN_SECONDS
        while True:
            try:
                attempt("job_step", self._address)
            except ModelError as error:
                self.failure = error
            records, has_room = self._take(), call("job_has_room", self._address)
            if records or self.failure or (has_room and has_more) or time.monotonic() > deadline:
                return records, has_room

    def close(self) -> None:
        self.readers.cancel()
        call("job_close", self._address)
        self._address = None
        self._documents.clear()
        self._model.jobs.discard(self)
