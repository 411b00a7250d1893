"""Writes a result for the checks' helper program, and reads what it makes of it."""

import json
import re
from decimal import Decimal

NUMBER = {"type": ["number", "null"]}
DATE = {"type": ["string", "null"], "format": "date"}


def fields(**properties):
    return {"type": "object", "properties": properties}


def listed(item):
    return {"type": ["array", "null"], "items": item}


ITEM = fields(name={"type": "string"}, quantity=NUMBER, price=NUMBER, amount=NUMBER)
INVOICE = fields(
    vendor={"type": "string"},
    date=DATE,
    due_date=DATE,
    items=listed(ITEM),
    **dict.fromkeys(["subtotal", "discount", "rate", "tax", "total"], NUMBER),
)
TOTAL = "total = sum(items[].amount) + tax"
ROW = "items[].amount = items[].quantity * items[].price"


def dumps(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(k)}:{dumps(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dumps, value)) + "]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


def pointers(value, pointer=""):
    if not isinstance(value, dict | list) or not value:
        yield pointer
        return
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        yield from pointers(part, f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}")


def question(checks, value, text="", schema=INVOICE, confidence=0.6, warnings=None, **options):
    """In the text, <pointer|words> marks a leaf's evidence. The value may be JSON text, and the
    confidence a dict by pointer, in which the other leaves are sure."""
    if isinstance(value, str):
        value = json.loads(value, parse_float=Decimal)
    parts, spans, length = re.split(r"<([^|<>]*)\|([^<>]*)>", text), {}, 0
    for i, part in enumerate(parts):
        if i % 3 == 2:
            for pointer in parts[i - 1].split():
                spans[pointer] = [length, length + len(part.encode())]
        length += 0 if i % 3 == 1 else len(part.encode())
    leaves = [
        [
            pointer,
            confidence.get(pointer, 0.99) if isinstance(confidence, dict) else confidence,
            *spans.pop(pointer, [0, 0]),
            (warnings or {}).get(pointer),
        ]
        for pointer in pointers(value)
    ]
    assert not spans
    rest = {
        "checks": [checks] if isinstance(checks, str) else checks,
        "schema": schema,
        "text": "".join(part for i, part in enumerate(parts) if i % 3 != 1),
        "leaves": leaves,
        "plain": False,
        "rows_missing": False,
    }
    return f'{{"value":{dumps(value)},{json.dumps(rest | options)[1:]}'


class Outcome:
    def __init__(self, answer):
        self.error = answer.get("error")
        if self.error:
            return
        self.data, self.leaves = answer["data"], answer["leaves"]
        self.warnings = [w for w in answer["warnings"] if w["code"] == "check_failed"]
        self.failed = [warning["pointer"] for warning in self.warnings]
        self.changes = {
            pointer: str(self.at(pointer))
            for pointer, leaf in self.leaves.items()
            if "overruled" in leaf["warnings"]
        }

    def at(self, pointer):
        value = self.data
        for step in pointer.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            value = value[int(key) if isinstance(value, list) else key]
        return value


def printed(value):
    """A document that has each of the value's numbers, as it is, on a line without a label."""
    value = json.loads(value, parse_float=Decimal) if isinstance(value, str) else value
    whole = Outcome({"data": value, "leaves": {}, "warnings": []})
    leaves = [(pointer, whole.at(pointer)) for pointer in pointers(value)]
    return "".join(f"<{p}|{leaf}>\n" for p, leaf in leaves if isinstance(leaf, int | Decimal | str))
