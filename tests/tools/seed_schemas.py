"""Writes starting corpora for five fuzzers, under the given folder."""

import json
import sys
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "cases" / "cases.jsonl"
CHECKS = [
    "total = sum(r[].v[] * 1.5) / count(r) + tax\n12.50 VAT 2.00\nTotal 1.250 Rounding 0.50",
    "abs(d - t) <= -('s' - 1) * r[].a\n12,50 x 03/04/2025 x (1) 3 1 9\nDiscount 0",
    "total = tax + 10.5\n12.50 VAT 2.00",
    "d > 2025-03-31\n12.50 Date 03/04/2025",
]
E_INVOICE = """Invoice number: R-17
Invoice date: 2025-01-31
Total with VAT: 119.00
Total VAT in GBP: 16.10
VAT breakdown: rate 19; amount 19.00
Line item: name Rope; quantity 2 pieces; unit price 50.00; net amount 100.00; VAT rate 19
"""


def main(corpus: Path) -> None:
    (corpus / "e_invoice").mkdir(parents=True, exist_ok=True)
    (corpus / "e_invoice" / "seed").write_text(E_INVOICE)
    (corpus / "check").mkdir(parents=True, exist_ok=True)
    for number, check in enumerate(CHECKS):
        (corpus / "check" / str(number)).write_text(check)
    for line in CASES.read_bytes().splitlines():
        case = json.loads(line)
        schema = json.dumps(case["schema"])
        texts = {"json": schema, "schema": schema, "matcher": f"{schema}\n{case['accept'][0]}"}
        for target, text in texts.items():
            (corpus / target).mkdir(parents=True, exist_ok=True)
            (corpus / target / case["name"]).write_bytes(text.encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
