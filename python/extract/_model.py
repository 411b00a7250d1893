"""A model and its jobs. The library allows them one thread at a time, so they have their own."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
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

TURN_SECONDS = 0.05  # after which a job's caller gets to read further files
MAX_WAITING = 16  # documents that are ready for a job, beyond those that it has room for
MAX_WAITING_BYTES = 1 << 20
MAX_IDLE_JOBS = 4  # each holds its prefix's state, and its readers


class Model:
    """Only `run`, `submit`, `start`, `take_job` and `keep_job` are for other threads."""

    def __init__(self) -> None:
        self.address: int | None = None
        self.jobs: set[Job] = set()  # those that are open
        self._idle_jobs: list[Job] = []  # the one that was last used comes last
        self._idle_lock = threading.Lock()
        self._thread = Workers("extract-model", 1)
        self._process = os.getpid()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        if os.getpid() != self._process:
            raise UsageError("closed", "an Extractor does not survive fork; make one in the child")
        return self._thread.submit(work)

    def run(self, work: Callable[[], T]) -> T:
        return self.submit(work).result()

    def start(self, work: Callable[[], None]) -> None:
        self._thread.submit(work)

    def take_job(self, task: Task) -> "Job | None":
        """An earlier call's job, which has its prefix computed and its readers started."""
        with self._idle_lock:
            job = next((job for job in self._idle_jobs if job.task.key == task.key), None)
            if job:
                self._idle_jobs.remove(job)
        return job

    def keep_job(self, job: "Job") -> None:
        with self._idle_lock:
            self._idle_jobs.append(job)
            if len(self._idle_jobs) > MAX_IDLE_JOBS:
                self.start(self._idle_jobs.pop(0).close)

    def close_idle_jobs(self) -> None:
        with self._idle_lock:
            jobs, self._idle_jobs = self._idle_jobs, []
        for job in jobs:
            job.close()

    def count_queued(self) -> int:
        return self._thread.count_queued()

    def open(self, path: bytes, options: library.ModelOptions) -> library.ModelInfo:
        self.address = attempt("model_open", path, options)
        info: library.ModelInfo = call("model_info", self.address).contents
        return info

    def check_open(self) -> None:
        if self.address is None:
            raise UsageError("closed", "the Extractor was closed")

    def close(self) -> None:
        self.close_idle_jobs()
        for job in list(self.jobs):
            job.close()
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
    """Only `waiting` and `wants_more` are for other threads than the model's."""

    def __init__(self, model: Model, task: Task, threads: int) -> None:
        self.task = task
        self.readers = Readers(task.reading, threads)
        self.waiting: deque[Document] = deque()  # to be added when there is room
        self.failure: ModelError | None = None  # after which the job can only be closed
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

    def wants_more(self) -> bool:
        waiting = self.waiting.copy()
        return (
            len(waiting) < MAX_WAITING
            and sum(document.size for document in waiting) < MAX_WAITING_BYTES
            and not any(document.content.image_count for document in waiting)
        )

    def _add_waiting(self) -> bool:
        """Whether it added any."""
        count = len(self._documents)
        while self.waiting and (not self._documents or call("job_has_room", self._address)):
            attempt("job_add_document", self._address, self.waiting[0].content)
            self._documents.append(self.waiting.popleft())
        return len(self._documents) > count

    def _take(self, records: list[Record]) -> None:
        while result := call("job_take", self._address):
            records.append(_record_of(self._documents.popleft(), result.contents))

    def take_turn(self) -> list[Record]:
        """Steps until there is something for the caller to do, or another caller waits.

        The step comes first, so that the GIL is free for the caller as soon as a turn has ended.
        """
        self._model.check_open()
        if self.failure:
            raise self.failure
        deadline = time.monotonic() + TURN_SECONDS
        records: list[Record] = []
        try:
            while self._documents or self.waiting:
                try:
                    attempt("job_step", self._address)
                finally:
                    self._take(records)
                is_awaited = self._model.count_queued() > 1  # one is this job's next turn
                if self._add_waiting() or records or is_awaited or time.monotonic() > deadline:
                    break
        except ModelError as error:
            self.failure = error
        return records

    def close(self) -> None:
        self.readers.cancel()
        call("job_close", self._address)
        self._address = None
        self._documents.clear()
        self.waiting.clear()
        self._model.jobs.discard(self)
