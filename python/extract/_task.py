"""A call's schema and options, checked and converted to the library's structures."""

import ctypes
import os
import warnings
from collections.abc import Sequence
from typing import Literal, TypedDict

from . import _library as library
from ._errors import UsageError
from ._library import Owned, attempt, call, decode, encode, number_option, text_option
from ._schema import JsonSchema, read_json_file

DRAW_AHEAD_MIB = 32  # of each file; the model waits for its other images


class Options(TypedDict, total=False):
    """Each means what the command's option of that name does."""

    instructions: str | None
    examples: Sequence[tuple[str, object]]  # a document's text, and its right value
    checks: Sequence[str]
    profile: str | os.PathLike[str] | None
    plain: bool
    locale: str | None
    encoding: str | None
    ocr: bool
    ocr_language: str | None
    pages: Literal["text", "image", "both"] | None
    image_tokens: int | None
    min_confidence: float | None
    timeout: float | None
    batch: int | None
    ctx_size: int | None
    max_tokens: int | None


def _choose_pages(options: Options, has_tower: bool) -> int:
    asked = options.get("pages")
    if asked not in (None, "text", "image", "both"):
        raise UsageError("option", f"pages must be 'text', 'image' or 'both', and is {asked!r}")
    default = "scans" if has_tower and options.get("ocr", True) else "text"
    return library.PAGES.index(asked or default)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=6)  # at the call of the Extractor's method


class Task:
    """Tasks with equal keys can use one job."""

    def __init__(
        self, schema: JsonSchema, options: Options, model_path: bytes, has_tower: bool
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"there is no option {min(unknown)!r}")
        path = options.get("profile")
        if path and options.get("plain"):
            raise UsageError("option", "give profile= or plain=True, not both")
        profile = read_json_file(path, "profile") if path else None
        examples = [(encode(text), schema.dump(data)) for text, data in options.get("examples", ())]
        checks = options.get("checks", ())
        checks = [checks] if isinstance(checks, str) else list(checks)
        self.key = (schema.text, dict(options, profile=profile, examples=examples, checks=checks))

        self.schema = self._compile(schema.text)
        self.profile = None if profile is None else self._parse_profile(profile, model_path)
        self.job = library.JobOptions(
            batch=number_option("batch", options.get("batch")),
            context_tokens=number_option("ctx_size", options.get("ctx_size")),
            max_tokens=number_option("max_tokens", options.get("max_tokens")),
            instructions=text_option("instructions", options.get("instructions")),
            examples=(library.Example * len(examples))(
                *(library.Example(text, data, len(text), len(data)) for text, data in examples)
            ),
            example_count=len(examples),
            locale=text_option("locale", options.get("locale")),
            plain=options.get("plain", False),
            min_confidence=number_option("min_confidence", options.get("min_confidence"), 1),
            timeout_seconds=number_option("timeout", options.get("timeout")),
            checks=(ctypes.c_char_p * len(checks))(*(text_option("a check", c) for c in checks)),
            check_count=len(checks),
            profile=self.profile and self.profile.pointer,
            pages=_choose_pages(options, has_tower),
            image_tokens=number_option("image_tokens", options.get("image_tokens")),
        )
        self.reading = library.ReadOptions(
            encoding=text_option("encoding", options.get("encoding")),
            ocr_language=text_option("ocr_language", options.get("ocr_language")),
            no_ocr=not options.get("ocr", True),
            timeout_seconds=self.job.timeout_seconds,
            pages=self.job.pages,
            draw_ahead_mib=DRAW_AHEAD_MIB,
        )
        attempt("job_check", self.schema, self.job, usage="option")

    @staticmethod
    def _compile(text: bytes) -> Owned:
        schema = Owned(attempt("schema_compile", text, len(text), 0, usage="schema"), "schema_free")
        for note in decode(call("schema_notes", schema)).splitlines():
            _warn(f"schema: {note}")
        return schema

    @staticmethod
    def _parse_profile(text: bytes, model_path: bytes) -> Owned:
        profile = Owned(attempt("profile_parse", text, len(text), usage="profile"), "profile_free")
        fitted, used = ctypes.c_uint64(), ctypes.c_uint64()
        if name := call("profile_model", profile, fitted):
            attempt("model_fingerprint", model_path, used)
        if fitted.value != used.value and name:
            _warn(
                f"the profile was calibrated with another model, {decode(name)}, so its "
                "confidences may not be probabilities; run 'extract learn' with this one"
            )
        return profile
