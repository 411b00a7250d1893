"""A schema as the library takes it, and the conversion of values to and from its Python type."""

import functools
import inspect
import json
import os
from collections.abc import Collection, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from ._errors import DocumentError, UsageError
from ._library import attempt, encode, take_text, text_option


def read_json_file(path: str | os.PathLike[str], code: str) -> bytes:
    """In UTF-8 without a byte-order mark, however it was saved."""
    try:
        content = Path(path).read_bytes()
        return content.decode(json.detect_encoding(content)).encode()
    except (OSError, UnicodeError) as cause:
        raise UsageError(code, f"cannot read the {code}'s file: {cause}") from cause


def _parse_exactly(number: str) -> float | Decimal:
    rounded, exact = float(number), Decimal(number)
    return rounded if Decimal(repr(rounded)) == exact else exact


def _with_numbers(plain: object, written: object) -> object:
    """`written` is the JSON form of `plain`, in which Pydantic makes each Decimal a string."""
    if isinstance(plain, Decimal):
        return float(plain)
    if isinstance(plain, dict) and isinstance(written, dict):
        return dict(zip(written, map(_with_numbers, plain.values(), written.values()), strict=True))
    if isinstance(plain, Collection) and isinstance(written, list):
        return list(map(_with_numbers, plain, written))
    return written


def _is_path(alias: object) -> bool:
    """Whether it is an AliasPath, or choices of which none is a plain key."""
    return isinstance(alias, list) and not any(
        isinstance(choice, list) and len(choice) == 1 for choice in alias
    )


def _schema_generator(paths: list[object]) -> Any:
    """`paths` gets the aliases that a schema cannot show, so that it has their fields' names."""
    from pydantic.json_schema import GenerateJsonSchema

    class Generator(GenerateJsonSchema):
        def generate_inner(self, schema: Any) -> Any:
            if _is_path(schema.get("validation_alias")):
                paths.append(schema["validation_alias"])
            return super().generate_inner(schema)

        def decimal_schema(self, schema: Any) -> Any:
            """Pydantic also allows a string, in which the amount 1.250 of a German document would
            stay unconverted, and be read as 1.25."""
            return super().decimal_schema(schema)["anyOf"][0]

    return Generator


class JsonSchema:
    """Gives values as json.loads does."""

    def __init__(self, text: bytes) -> None:
        self.text = text

    def dump(self, value: object) -> bytes:
        return encode(json.dumps(value, ensure_ascii=False))

    def load(self, text: str) -> tuple[object, object]:
        """The value, and the same in dicts and lists."""
        value = json.loads(text)
        return value, value


class TypeSchema(JsonSchema):
    """A Pydantic model, or any other type that Pydantic can validate."""

    def __init__(self, kind: Any) -> None:
        import pydantic

        self._refusal = pydantic.ValidationError
        paths: list[object] = []
        try:
            self._adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(kind)
            schema = self._adapter.json_schema(schema_generator=_schema_generator(paths))
        except pydantic.PydanticUserError as cause:
            raise UsageError("schema", f"{kind!r} has no JSON Schema: {cause}") from cause
        self._lookup: dict[str, Any] = {"by_name": True} if paths else {}
        if paths and "by_name" not in inspect.signature(self._adapter.validate_json).parameters:
            raise UsageError("schema", f"the AliasPath {paths[0]} needs Pydantic 2.11; upgrade it")
        super().__init__(super().dump(schema))

    def dump(self, value: object) -> bytes:
        dump = functools.partial(
            self._adapter.dump_python, value, by_alias=True, round_trip=True, warnings=False
        )
        return super().dump(_with_numbers(dump(), dump(mode="json")))

    def load(self, text: str) -> tuple[object, object]:
        exact = json.loads(text, parse_float=_parse_exactly)
        try:
            if exact == json.loads(text):
                value = self._adapter.validate_json(text, **self._lookup)
            else:  # Pydantic's parser would round to a float, even for a field of type Decimal
                value = self._adapter.validate_python(exact, strict=False, **self._lookup)
        except self._refusal as cause:
            raise DocumentError("invalid", str(cause)) from cause
        return value, self._adapter.dump_python(value, warnings=False)


def schema_of(schema: object, fields: str | None) -> JsonSchema:
    if (schema is None) == (fields is None):
        raise UsageError("schema", "give either schema= or fields=")
    if fields is not None:
        made = attempt("schema_from_fields", text_option("fields", fields), usage="schema")
        return JsonSchema(take_text(made))
    if isinstance(schema, str | os.PathLike):
        return JsonSchema(read_json_file(schema, "schema"))
    if isinstance(schema, Mapping):
        return JsonSchema(encode(json.dumps(dict(schema), ensure_ascii=False)))
    return TypeSchema(schema)
