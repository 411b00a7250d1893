"""Writes the cases as starting corpora for three fuzzers, under the given folder."""

import json
import sys
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "cases" / "cases.jsonl"


def main(corpus: Path) -> None:
    for line in CASES.read_bytes().splitlines():
        case = json.loads(line)
        schema = json.dumps(case["schema"])
        texts = {"json": schema, "schema": schema, "matcher": f"{schema}\n{case['accept'][0]}"}
        for target, text in texts.items():
            (corpus / target).mkdir(parents=True, exist_ok=True)
            (corpus / target / case["name"]).write_bytes(text.encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
