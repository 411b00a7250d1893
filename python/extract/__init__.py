"""Turns documents into values that fit a schema, offline, on your own CPU or GPU.

>>> Extractor().extract("invoice.pdf", schema=Invoice).data
Invoice(vendor='Fjord AS', total=1250.0)
"""

from ._errors import DocumentError, ExtractError, ModelError, UsageError
from ._extractor import Extractor
from ._inputs import Source
from ._results import Evidence, Result, ResultWarning
from ._task import Options

__all__ = [
    "DocumentError",
    "Evidence",
    "ExtractError",
    "Extractor",
    "ModelError",
    "Options",
    "Result",
    "ResultWarning",
    "Source",
    "UsageError",
]
