"""Prints the documents that the built-in profile is fitted to, one a line, always the same."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bills import invoice, receipt
from forms import form, options
from made_up import cluttered
from notices import contract, notice

ROOT = Path(__file__).resolve().parents[2]
COUNTS = {invoice: 500, receipt: 360, notice: 260, contract: 120, form: 120, options: 200}


def documents() -> Iterator[tuple[Any, str, Any]]:
    for name in ("invoices", "receipts"):
        folder = ROOT / "datasets" / name
        schema = json.loads((folder / "schema.json").read_bytes())
        for line in (ROOT / "golden" / f"{name}.jsonl").read_bytes().splitlines():
            row = json.loads(line)
            yield schema, (folder / "docs" / f"{row['id']}.txt").read_text("utf-8"), row["data"]
    for make, count in COUNTS.items():
        for _ in range(count):
            fields, text, data = make()
            yield (
                {"type": "object", "properties": fields},
                text if make is options else cluttered(text),
                data,
            )


if __name__ == "__main__":
    for schema, text, data in documents():
        print(json.dumps({"schema": json.dumps(schema), "text": text, "data": data}))
