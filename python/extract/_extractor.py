"""The Extractor, and the loop between a call's inputs, its job and its results."""

import functools
import json
import os
import re
import subprocess
import warnings
import weakref
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Any, Self, TypeAlias, TypeVar, Unpack, overload

from . import _library as library
from ._errors import DocumentError, ModelError
from ._inputs import Input, Source, load_source, load_sources, load_text, load_texts
from ._intake import Grouping, Intake
from ._library import decode, number_option, text_option
from ._model import Job, Model, Record
from ._results import Evidence, Result, ResultWarning
from ._schema import JsonSchema, schema_of
from ._task import Options, Task

T = TypeVar("T")
PlainSchema: TypeAlias = Mapping[str, Any] | str | os.PathLike[str] | None
Sources: TypeAlias = Source | Iterable[Source] | Mapping[Any, Source]
Texts: TypeAlias = Iterable[str] | Mapping[Any, str]


def _path_of(spelled: str) -> bytes:
    """The command spells bytes that are not UTF-8 as \\xE9. The working folder may change later."""
    path = re.sub(rb"\\x([89A-F][0-9A-F])", lambda hit: bytes([int(hit[1], 16)]), spelled.encode())
    return os.path.join(os.getcwdb(), path)


def _find_model(model: str | os.PathLike[str] | None) -> tuple[bytes, bytes | None]:
    """The model's path and the cache folder, as the command finds them."""
    named = [] if model is None else [f"--model={os.fsdecode(model)}"]
    words = [library.COMMAND, "which", "--json", *named]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode != 0:
        raise ModelError("model", decode(done.stderr).removeprefix("extract: ").strip())
    found = json.loads(done.stdout)
    return _path_of(found["model"]), found["cache"] and _path_of(found["cache"])


def _with_tuples(members: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in members.items()}


def _result_of(record: Record, schema: JsonSchema) -> Result[Any]:
    error = DocumentError(*record.error) if record.error else None
    try:
        data, plain = (None, None) if error else schema.load(record.value)
    except DocumentError as refusal:
        data, plain, error = None, None, refusal
    if error:
        error.id = record.id
    evidence = json.loads(record.evidence)
    return Result(
        record.id,
        record.value or None,
        error,
        [ResultWarning(**_with_tuples(each)) for each in json.loads(record.warnings)],
        {pointer: Evidence(**_with_tuples(each)) for pointer, each in evidence.items()},
        record.pages,
        data,
        plain,
    )


def _records_of(model: Model, job: Job, intake: Intake) -> Iterator[Record]:
    """The job's next turn is always queued, so the model runs while this thread works."""
    model.run(job.open)
    pending = 0
    turns: deque[Future[list[Record]]] = deque()
    try:
        while True:
            while job.wants_more() and (document := intake.take(may_wait=not pending)):
                job.waiting.append(document)
                pending += 1
            if not pending:
                break
            while len(turns) < 2:
                turns.append(model.submit(job.take_turn))
            intake.read_ahead()
            records = turns.popleft().result()
            pending -= len(records)
            yield from records
    finally:
        started = [turn for turn in turns if not turn.cancel()]
    wait(started)  # or it could take records of the job's next caller
    if job.failure:
        raise job.failure
    if intake.failure:
        raise intake.failure


class Extractor:
    """A loaded model. Threads may share one, and their documents then share its batches.

    `model` is a file, a folder or a pulled name, and by default the command's default model. The
    other arguments mean what the command's options do; `memory` is in bytes.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        draft: str | os.PathLike[str] | None = None,
        device: str | None = None,
        threads: int | None = None,
        threads_batch: int | None = None,
        memory: int | None = None,
        kv_cache: str | None = None,
        mlock: bool = False,
        cache: bool = True,
    ) -> None:
        library.load()  # before the command runs, since it says more about a missing library
        self._path, cache_folder = _find_model(model)
        options = library.ModelOptions(
            device=text_option("device", device),
            cache_dir=cache_folder if cache else None,
            threads=number_option("threads", threads),
            threads_batch=number_option("threads_batch", threads_batch),
            memory=number_option("memory", memory, 2**63),
            kv_cache=text_option("kv_cache", kv_cache),
            mlock=mlock,
            draft=None if draft is None else text_option("draft", os.fspath(draft)),
        )
        self._model = Model()
        weakref.finalize(self, self._model.start, self._model.close).atexit = False
        info = self._model.run(functools.partial(self._model.open, self._path, options))
        self._threads: int = info.threads
        self._has_tower: bool = info.has_tower
        self.device: str = decode(info.device)
        """The one in use: "cpu", "ze:0" ..."""
        if info.notice:
            warnings.warn(decode(info.notice), stacklevel=2)

    def close(self) -> None:
        """Frees the model now, and not only when the Extractor is collected."""
        self._model.run(self._model.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:  # which must not wait for a step to end
            self._model.start(self._model.close)
        else:
            self.close()

    @overload
    def extract(
        self,
        source: Source | None = None,
        *,
        schema: type[T],
        text: str | None = None,
        **options: Unpack[Options],
    ) -> Result[T]: ...

    @overload
    def extract(
        self,
        source: Source | None = None,
        *,
        schema: PlainSchema = None,
        fields: str | None = None,
        text: str | None = None,
        **options: Unpack[Options],
    ) -> Result[Any]: ...

    def extract(
        self,
        source: Source | None = None,
        *,
        schema: object = None,
        fields: str | None = None,
        text: str | None = None,
        **options: Unpack[Options],
    ) -> Result[Any]:
        """One document's value. Raises DocumentError if it gives none.

        `source` is a path, a file's bytes or a binary file; give text as `text`. `schema` is a
        Pydantic model or another type, a JSON Schema or the path of one. `fields` is a short way
        to write one: "vendor, total:number".
        """
        if (source is None) == (text is None):
            raise TypeError("give either a path or bytes, or text=")
        given = load_text("-", text) if source is None else load_source(None, source)
        [result] = self._start(iter([given]), "file", schema_of(schema, fields), options)
        if result.error:
            raise result.error
        return result

    @overload
    def extract_many(
        self,
        sources: Sources | None = None,
        *,
        schema: type[T],
        texts: Texts | None = None,
        split: bool = False,
        **options: Unpack[Options],
    ) -> Generator[Result[T], None, None]: ...

    @overload
    def extract_many(
        self,
        sources: Sources | None = None,
        *,
        schema: PlainSchema = None,
        fields: str | None = None,
        texts: Texts | None = None,
        split: bool = False,
        **options: Unpack[Options],
    ) -> Generator[Result[Any], None, None]: ...

    def extract_many(
        self,
        sources: Sources | None = None,
        *,
        schema: object = None,
        fields: str | None = None,
        texts: Texts | None = None,
        split: bool = False,
        **options: Unpack[Options],
    ) -> Generator[Result[Any], None, None]:
        """A result for each document, in their order. Inputs are taken as the batch has room.

        A folder stands for its files, and each attachment is a document; with `split`, so is each
        invoice or letter within one. A mapping's keys are the ids. A document that fails does not
        stop the rest: its result has `error`, and its `data` raises that.
        """
        if (sources is None) == (texts is None):
            raise TypeError("give either paths or bytes, or texts=")
        inputs = load_sources(sources) if texts is None else load_texts(texts)
        grouping: Grouping = "parts" if split else "attachments"
        return self._start(inputs, grouping, schema_of(schema, fields), options)

    def _start(
        self, inputs: Iterator[Input], grouping: Grouping, schema: JsonSchema, options: Options
    ) -> Generator[Result[Any], None, None]:
        """Mistakes in the schema and the options are raised now, and not by the first result."""
        task = Task(schema, options, self._path, self._has_tower)
        return self._results(inputs, grouping, schema, task)

    def _results(
        self, inputs: Iterator[Input], grouping: Grouping, schema: JsonSchema, task: Task
    ) -> Generator[Result[Any], None, None]:
        job = self._model.take_job(task) or Job(self._model, task, self._threads)
        try:
            for record in _records_of(self._model, job, Intake(inputs, job.readers, grouping)):
                yield _result_of(record, schema)
        except BaseException as cause:
            self._model.start(job.close)
            if isinstance(cause, ModelError):  # the device may lack the memory that they hold
                self._model.start(self._model.close_idle_jobs)
            raise
        self._model.keep_job(job)
