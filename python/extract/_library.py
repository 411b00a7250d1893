"""The part of extract.h that the package uses. ctypes releases the GIL for each call."""

import ctypes
import functools
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from ._errors import ExtractError, ModelError, UsageError

NATIVE = Path(__file__).absolute().with_name("native")
COMMAND = str(NATIVE / "extract")

# ExtractErrorCode and ExtractPages, in their order.
ERROR_CODES = [
    "other",
    "out_of_memory",
    "device",
    "damaged_model",
    "memory_limit",
    "memory_lock",
    "context_size",
    "token_limit",
    "time_limit",
    "encoding",
]
PAGES = ["text", "scans", "image", "both"]


class Error(ctypes.Structure):
    _fields_ = [("message", ctypes.c_char * 1020), ("code", c_int)]


class ModelOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("device", c_char_p),
        ("cache_dir", c_char_p),
        ("threads", c_int),
        ("threads_batch", c_int),
        ("progress", c_void_p),
        ("progress_context", c_void_p),
        ("activity", c_void_p),
        ("memory", c_size_t),
        ("mlock", c_bool),
        ("kv_cache", c_char_p),
        ("batch_invariant", c_bool),
        ("draft", c_char_p),
    ]


class ModelInfo(ctypes.Structure):
    _fields_ = [
        ("family", c_char_p),
        ("device", c_char_p),
        ("kernels", c_char_p),
        ("notice", c_char_p),
        ("threads", c_int),
        ("threads_batch", c_int),
        ("context_tokens", c_size_t),
        ("weight_bytes", c_size_t),
        ("load_seconds", c_double),
        ("has_tower", c_bool),
    ]


class ReadOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("encoding", c_char_p),
        ("ocr_language", c_char_p),
        ("no_ocr", c_bool),
        ("timeout_seconds", c_double),
        ("max_result_mib", c_size_t),
        ("pages", c_int),
        ("draw_ahead_mib", c_size_t),
    ]


class ImageSource(ctypes.Structure):
    _fields_ = [
        ("bytes", c_void_p),
        ("length", c_size_t),
        ("name", c_char_p),
        ("encoding", c_char_p),
        ("digest", ctypes.c_uint64),
        ("page", c_uint32),
        ("quarter_turns", c_uint32),
    ]


class Image(ctypes.Structure):
    _fields_ = [
        ("start", c_uint32),
        ("end", c_uint32),
        ("width", c_uint32),
        ("height", c_uint32),
        ("is_scan", c_bool),
        ("pixels", c_void_p),
        ("source", ImageSource),
    ]


class Document(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("text", c_char_p),
        ("length", c_size_t),
        ("pages", c_void_p),
        ("page_count", c_size_t),
        ("words", c_void_p),
        ("word_count", c_size_t),
        ("warnings", c_void_p),
        ("warning_count", c_size_t),
        ("invoice", c_void_p),
        ("invoice_length", c_size_t),
        ("error_code", c_char_p),
        ("error", POINTER(Error)),
        ("images", POINTER(Image)),
        ("image_count", c_size_t),
    ]


class File(ctypes.Structure):
    _fields_ = [("documents", POINTER(POINTER(Document))), ("count", c_size_t)]


class Place(ctypes.Structure):
    _fields_ = [
        ("start", c_size_t),
        ("first_line", c_size_t),
        ("first_page", c_size_t),
        ("last_page", c_size_t),
    ]


class Part(ctypes.Structure):
    _fields_ = [
        ("document", Document),
        ("start_byte", c_size_t),
        ("place", Place),
        ("is_distinct_bill", c_bool),
    ]


class Split(ctypes.Structure):
    _fields_ = [("parts", POINTER(Part)), ("count", c_size_t)]


class Example(ctypes.Structure):
    _fields_ = [
        ("text", c_char_p),
        ("json", c_char_p),
        ("text_length", c_size_t),
        ("json_length", c_size_t),
    ]


class JobOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("batch", c_int),
        ("context_tokens", c_size_t),
        ("max_tokens", c_size_t),
        ("instructions", c_char_p),
        ("examples", POINTER(Example)),
        ("example_count", c_size_t),
        ("locale", c_char_p),
        ("plain", c_bool),
        ("min_confidence", c_double),
        ("no_draft", c_bool),
        ("no_prefix_cache", c_bool),
        ("bare_prompt", c_bool),
        ("timeout_seconds", c_double),
        ("checks", POINTER(c_char_p)),
        ("check_count", c_size_t),
        ("profile", c_void_p),
        ("pages", c_int),
        ("image_tokens", c_size_t),
    ]


class Result(ctypes.Structure):
    _fields_ = [
        ("json", c_char_p),
        ("json_length", c_size_t),
        ("error_code", c_char_p),
        ("error_message", c_char_p),
        ("prompt_tokens", c_size_t),
        ("answer_tokens", c_size_t),
        ("leaves", c_void_p),
        ("leaf_count", c_size_t),
        ("error_cause", c_int),
        ("warnings", c_void_p),
        ("warning_count", c_size_t),
    ]


ERROR, DOCUMENT, RESULT, PLACE = (POINTER(kind) for kind in (Error, Document, Result, Place))

# Each function's result, then its arguments.
SIGNATURES: dict[str, list[Any]] = {
    "free": [None, c_void_p],
    "model_open": [c_void_p, c_char_p, POINTER(ModelOptions), ERROR],
    "model_info": [POINTER(ModelInfo), c_void_p],
    "model_fingerprint": [c_bool, c_char_p, POINTER(ctypes.c_uint64), ERROR],
    "model_close": [None, c_void_p],
    "schema_from_fields": [c_void_p, c_char_p, ERROR],
    "schema_compile": [c_void_p, c_char_p, c_size_t, c_uint32, ERROR],
    "schema_notes": [c_char_p, c_void_p],
    "schema_free": [None, c_void_p],
    "profile_parse": [c_void_p, c_char_p, c_size_t, ERROR],
    "profile_model": [c_char_p, c_void_p, POINTER(ctypes.c_uint64)],
    "profile_free": [None, c_void_p],
    "is_plain_text": [c_bool, c_char_p, c_size_t],
    "reader_open": [c_void_p, ERROR],
    "reader_read": [POINTER(File), c_void_p, c_char_p, c_size_t, POINTER(ReadOptions), ERROR],
    "reader_cancel": [None, c_void_p],
    "reader_close": [None, c_void_p],
    "file_join": [DOCUMENT, POINTER(File), c_char_p, ERROR],
    "file_free": [None, POINTER(File)],
    "split": [POINTER(Split), DOCUMENT, ERROR],
    "split_free": [None, POINTER(Split)],
    "job_check": [c_bool, c_void_p, POINTER(JobOptions), ERROR],
    "job_open": [c_void_p, c_void_p, c_void_p, POINTER(JobOptions), ERROR],
    "job_has_room": [c_bool, c_void_p],
    "job_add_document": [c_bool, c_void_p, DOCUMENT, ERROR],
    "job_step": [c_bool, c_void_p, ERROR],
    "job_take": [RESULT, c_void_p],
    "job_close": [None, c_void_p],
    "result_warnings": [c_void_p, RESULT, DOCUMENT, PLACE, c_char_p, ERROR],
    "result_evidence": [c_void_p, RESULT, DOCUMENT, PLACE, ERROR],
}


@functools.cache
def load() -> dict[str, Callable[..., Any]]:
    try:
        library = ctypes.CDLL(str(NATIVE / "libextract.so.1"))
    except OSError as cause:
        remedy = "install that library, or build the package on this system"
        raise ImportError(f"libextract cannot be loaded: {cause}; {remedy}") from cause
    return {
        name: ctypes.CFUNCTYPE(*types)((f"extract_{name}", library))
        for name, types in SIGNATURES.items()
    }


def call(name: str, *arguments: object) -> Any:
    """Calls a function that cannot fail."""
    return load()[name](*arguments)


def attempt(name: str, *arguments: object, usage: str = "") -> Any:
    """Calls one that takes an ExtractError. With `usage`, it fails as a UsageError of that code."""
    error = Error()
    if result := call(name, *arguments, error):
        return result
    code = ERROR_CODES[error.code] if error.code else usage or "model"
    kind: type[ExtractError] = UsageError if usage and code != "out_of_memory" else ModelError
    raise kind(code, decode(error.message))


def take_text(address: int) -> bytes:
    """Copies and frees a text that the library allocated."""
    text = ctypes.string_at(address)
    call("free", address)
    return text


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def encode(text: str) -> bytes:
    """The library refuses a lone surrogate, and says where it is."""
    return text.encode(errors="surrogatepass")


def text_option(name: str, value: str | None) -> bytes | None:
    if value is not None and (not isinstance(value, str) or "\0" in value):
        raise UsageError("option", f"{name} must be a string without NUL")
    return None if value is None else encode(value)


def number_option(name: str, value: float | None, most: float = 2**31 - 1) -> Any:
    """ctypes would wrap a number that is out of range."""
    if value is not None and not 0 <= value <= most:
        raise UsageError("option", f"{name} must be from 0 to {most}, and is {value}")
    return value or 0


class Owned:
    """A pointer that is freed with this object. It keeps alive what it points into."""

    def __init__(self, pointer: Any, free: str, *needs: object) -> None:
        self.pointer = self._as_parameter_ = pointer
        self._needs = needs
        # A daemon thread may still use it while the interpreter exits.
        weakref.finalize(self, call, free, pointer).atexit = False
