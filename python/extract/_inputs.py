"""Turns what a caller passes into files' bytes and documents, one at a time."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from ctypes import pointer
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeAlias

from . import _library as library

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO
"""A path, a file's bytes, or a file that is open for reading bytes."""

MAX_FILE_MIB = 128


@dataclass
class Document:
    id: str
    content: library.Document
    owner: object = None  # of the memory that `content` points to
    place: library.Place | None = None  # in the whole, with split=True

    @property
    def size(self) -> int:
        return int(self.content.length)


@dataclass
class File:
    id: str
    content: bytes
    size: int  # of the content, and once it is read also of its text and pixels


Input: TypeAlias = Document | File


def _failure(name: str, code: str, message: str) -> Document:
    error = library.Error(library.encode(message)[:1000])
    return Document(
        name, library.Document(b"", b"", error_code=code.encode(), error=pointer(error))
    )


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _read(source: Any) -> bytes:
    """At most one byte more than a file may have."""
    most = (MAX_FILE_MIB << 20) + 1
    if _is_path(source):
        with open(source, "rb") as file:
            return _read(file)
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise TypeError(
            f"a document is a path, bytes or a binary file, not {type(source).__name__}"
        )
    chunks = []
    while most > 0 and (chunk := source.read(min(most, 1 << 20))):
        chunks.append(chunk)
        most -= len(chunk)
    return b"".join(chunks)


def load_source(name: str | None, source: Any) -> Input:
    """Without a name, a path is its own id, and anything else is "-"."""
    name = name if name is not None else os.fsdecode(source) if _is_path(source) else "-"
    try:
        content = _read(source)
    except OSError as cause:
        is_text = isinstance(source, str) and "\n" in source
        hint = "; a string is a path, so give text as text= or texts=" if is_text else ""
        return _failure(
            name, "unreadable", f"cannot open the file: {cause.strerror or cause}{hint}"
        )
    if len(content) > MAX_FILE_MIB << 20:
        return _failure(name, "too_long", f"the file is larger than {MAX_FILE_MIB} MiB; split it")
    return File(name, content, len(content))


def load_text(name: str, text: object) -> Document:
    if not isinstance(text, str):  # as a table's missing cell
        return _failure(name, "unreadable", f"the text is no string, but {type(text).__name__}")
    content = library.encode(text)
    return Document(name, library.Document(b"", content, len(content)))


def _walk(path: str, above: tuple[tuple[int, int], ...]) -> Iterator[Input]:
    """As the command does: by name, through links, and without hidden files."""
    try:
        status = os.stat(path)
        names = os.listdir(path) if stat.S_ISDIR(status.st_mode) else None
    except OSError as cause:
        yield _failure(path, "unreadable", f"cannot read it: {cause.strerror}")
        return
    identity = (status.st_dev, status.st_ino)
    if stat.S_ISREG(status.st_mode):
        yield load_source(None, path)
    elif names is None:
        yield _failure(path, "unreadable", "it is not a plain file")
    elif identity not in above:
        for name in sorted(names, key=os.fsencode):
            if not name.startswith("."):
                yield from _walk(os.path.join(path, name), (*above, identity))


def load_sources(sources: Any) -> Iterator[Input]:
    if isinstance(sources, Mapping):
        yield from (load_source(str(name), source) for name, source in sources.items())
        return
    is_one = _is_path(sources) or isinstance(sources, bytes | bytearray | memoryview)
    for index, source in enumerate([sources] if is_one or hasattr(sources, "read") else sources):
        if not _is_path(source):
            yield load_source(str(index), source)
        elif os.path.isdir(source):
            yield from _walk(os.fsdecode(source), ())
        else:
            yield load_source(None, source)


def load_texts(texts: Iterable[str] | Mapping[Any, str]) -> Iterator[Input]:
    """The ids are a mapping's keys, the index of a pandas Series, or else the positions."""
    if isinstance(texts, str | bytes):
        raise TypeError("texts= takes several texts; give one to extract(text=...)")
    pairs = texts.items() if hasattr(texts, "items") else enumerate(texts)
    return (load_text(str(name), text) for name, text in pairs)
