"""Reads files on several cores, and gives their documents in the order of the files."""

import functools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from queue import LifoQueue
from typing import Literal, NamedTuple, TypeAlias

from . import _library as library
from ._inputs import Document, File, Input
from ._library import Owned, attempt, call, decode
from ._workers import Workers

MAX_READERS = 16
MAX_FILES_AHEAD = 256
MAX_BYTES_AHEAD = 256 << 20

# A file gives one document, one for each attachment too, or one for each part of those.
Grouping: TypeAlias = Literal["file", "attachments", "parts"]


def _split(whole: Document) -> list[Document]:
    if whole.content.error_code or whole.content.length == 0:
        return [whole]
    owner = Owned(attempt("split", whole.content), "split_free", whole)
    split = owner.pointer.contents
    parts = split.parts[: split.count]
    if len(parts) == 1:
        return [Document(whole.id, whole.content, owner, parts[0].place)]
    names = [whole.id]
    for before, part in zip(parts, parts[1:], strict=False):
        place = part.place
        starts_page = place.first_page > before.place.last_page
        fragment = f"page={place.first_page}" if starts_page else f"line={place.first_line}"
        names.append(f"{whole.id}#{fragment}")
    return [
        Document(name, part.document, owner, part.place)
        for name, part in zip(names, parts, strict=True)
    ]


class Readers:
    """A reader starts its process when a file first needs it, and keeps it."""

    def __init__(self, options: library.ReadOptions, threads: int) -> None:
        self._options = options
        self.count = min(threads, MAX_READERS)
        # One more, for plain text on the caller's thread.
        self._all = [Owned(attempt("reader_open"), "reader_close") for _ in range(self.count + 1)]
        self._free: LifoQueue[Owned] = LifoQueue()
        for reader in self._all:
            self._free.put(reader)

    @functools.cached_property
    def workers(self) -> Workers:
        return Workers("extract-reader", self.count)

    def _read(self, file: File, grouping: Grouping) -> list[Document]:
        reader = self._free.get()
        try:
            read = attempt("reader_read", reader, file.content, len(file.content), self._options)
        finally:
            self._free.put(reader)
        members = [each.contents for each in read.contents.documents[: read.contents.count]]
        images = [image for member in members for image in member.images[: member.image_count]]
        owner = Owned(read, "file_free", file.content if images else None)
        file.size += sum(member.length for member in members)
        file.size += sum(3 * image.width * image.height for image in images if image.pixels)
        if grouping == "file":
            return [Document(file.id, attempt("file_join", read, b"extract_many").contents, owner)]
        return [
            Document(f"{file.id}/{decode(member.name)}" if member.name else file.id, member, owner)
            for member in members
        ]

    def documents_of(self, given: Input, grouping: Grouping) -> list[Document]:
        documents = self._read(given, grouping) if isinstance(given, File) else [given]
        if grouping == "parts":
            return [part for document in documents for part in _split(document)]
        return documents

    def cancel(self) -> None:
        for reader in self._all:
            call("reader_cancel", reader)


class _Reading(NamedTuple):
    documents: Future[list[Document]]
    given: Input


class Intake:
    """Takes inputs only as documents are asked for, until one needs a reader's process."""

    def __init__(self, inputs: Iterator[Input], readers: Readers, grouping: Grouping) -> None:
        self._inputs = inputs
        self._readers = readers
        self._grouping = grouping
        self._reads_ahead = False
        self._files: deque[_Reading] = deque()
        self._ready: deque[Document] = deque()
        self._inputs_ended = False
        self.failure: Exception | None = None  # of the caller's iterator, which it ended

    def _fetch(self) -> bool:
        try:
            given = None if self._inputs_ended else next(self._inputs, None)
        except Exception as error:
            given, self.failure = None, error
        if given is None:
            self._inputs_ended = True
            return False
        content = given.content if isinstance(given, File) else b""
        read = functools.partial(self._readers.documents_of, given, self._grouping)
        if content and not call("is_plain_text", content, len(content)):
            self._reads_ahead = True
            future = self._readers.workers.submit(read)
        else:
            future = Future()
            future.set_result(read())
        self._files.append(_Reading(future, given))
        return True

    def read_ahead(self) -> None:
        if not self._reads_ahead or self._inputs_ended or len(self._files) >= MAX_FILES_AHEAD:
            return
        unread = sum(not file.documents.done() for file in self._files)
        held = sum(file.given.size for file in self._files)
        while (
            unread < 2 * self._readers.count
            and held < MAX_BYTES_AHEAD
            and len(self._files) < MAX_FILES_AHEAD
            and self._fetch()
        ):
            unread += not self._files[-1].documents.done()
            held += self._files[-1].given.size

    def take(self, may_wait: bool) -> Document | None:
        """None at the end, and without `may_wait` if the next file is still being read."""
        if not self._ready:
            if not self._files and not self._fetch():
                return None
            if not self._files[0].documents.done():
                self.read_ahead()
                if not may_wait:
                    return None
            self._ready.extend(self._files.popleft().documents.result())
        return self._ready.popleft()
