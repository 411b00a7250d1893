"""Every file in tests/cases/documents gives the text that its case asks for."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[1] / "cases" / "documents"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.unsanitized
def test_case(read, case):
    documents = read(FOLDER / case["file"])
    if not case["or_flagged"]:
        assert [document["error"] for document in documents] == [None] * len(documents)
    text = squeezed("".join(document["text"] for document in documents))
    assert [wanted for wanted in case["must_read"] if squeezed(wanted) not in text] == []
    assert [unwanted for unwanted in case["must_not_read"] if squeezed(unwanted) in text] == []
