"""jinja2 as transformers sets it up for chat templates, on the day that extract gives them."""

import json
from datetime import datetime
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

DAY = datetime(2026, 1, 1)


def raise_exception(message: str) -> None:
    raise jinja2.TemplateError(message)


ENVIRONMENT = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"], optimized=False
)
ENVIRONMENT.filters["tojson"] = lambda value: json.dumps(value, ensure_ascii=False)
ENVIRONMENT.globals |= {"raise_exception": raise_exception, "strftime_now": DAY.strftime}


def render(template: str, variables: dict[str, Any]) -> str:
    return ENVIRONMENT.from_string(template).render(variables)
