"""What a document gave."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from ._errors import DocumentError

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Evidence:
    """Of one leaf. If the value is not in the document, all but `confidence` are None."""

    confidence: float
    span: tuple[int, int] | None = None  # in code points of the document's text
    text: str | None = None
    page: int | None = None
    line: int | None = None
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom; from 0 to 1


@dataclass(frozen=True)
class ResultWarning:
    """A reason to look at a value. `pointer` is a JSON pointer, and "" for the whole document."""

    pointer: str
    code: str
    message: str | None = None
    lines: tuple[int, ...] = ()
    page: int | None = None
    xml_value: str | None = None


def _cells(name: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _cells(f"{name}.{key}", inner)
    else:
        yield name, value


@dataclass(frozen=True)
class Result(Generic[T_co]):
    """A document's value, or its `error`."""

    id: str
    json: str | None = None  # the value's text, in which numbers keep their digits
    error: DocumentError | None = None
    warnings: list[ResultWarning] = field(default_factory=list)
    evidence: dict[str, Evidence] = field(default_factory=dict, repr=False)  # by JSON pointer
    pages: list[int] | None = None  # with split=True
    _data: object = field(default=None, repr=False)
    _plain: object = field(default=None, repr=False)  # the same in dicts and lists

    @property
    def data(self) -> T_co:
        """The value. Raises `error` if there is none."""
        if self.error:
            raise self.error
        return cast(T_co, self._data)

    def row(self) -> dict[str, Any]:
        """Flat columns, as for `pandas.DataFrame(result.row() for result in results)`."""
        own: dict[str, Any] = {
            "error": self.error and self.error.code,
            "error_message": self.error and self.error.message,
            "warnings": [f"{each.pointer} {each.code}".lstrip() for each in self.warnings],
        }
        if self.pages is not None:
            own["pages"] = self.pages
        row: dict[str, Any] = {"id": self.id}
        for path, value in () if self.error else _cells("data", self._plain):
            name = path.removeprefix("data.")
            while name in row or name in own:
                name = f"data.{name}"
            row[name] = value
        return row | own
