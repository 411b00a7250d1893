"""Writes starting corpora for fuzzers, under the given folder."""

import json
import lzma
import sys
from pathlib import Path

from request_bodies import BODIES, WITH_IMAGES

CASES = Path(__file__).resolve().parent.parent / "cases" / "cases.jsonl"
PROFILE = CASES.parent.parent / "extraction" / "profile" / "version-1.json"
GRAPH = CASES.parent.parent / "fixtures" / "openvino" / "llama-rows" / "openvino_model.xml.xz"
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
TABLES = [
    "Date        Description   Paid out   Paid in\n2025-03-01  Tea               3.50\n"
    "            Leeds\nPage 1\n\f2025-03-02  Jam                         4.00\nTotal 0.50\n",
    'Date,Description,Quantity,Amount\r\n2025-03-01,"Tea",1,3.50\r\n2025-03-02,Jam,2,4.00\r\n',
    "Date: 2025-03-01\nDescription: Tea\nAmount: 3.50\n\n"
    "Date: 2025-03-02\nDescription: Jam\nAmount: 4.00\n",
    "1 Tea 3.50\nJam\n2 x 2.00 4.00\nSubtotal 7.50\nCash 10.00\n",
]
ITEMS = """{"date": "2025-03-01", "description": "1 Tea", "quantity": 1, "amount": -3.50}
{"date": "2025-03-02", "description": "Jam", "quantity": 2, "amount": 4.00}
{}
"""
TEMPLATE = """{%- macro show(c, end='\\n') %}{{ c | trim if c is string else c[-1].text }}{{ end }}
{% endmacro %}{% set ns = namespace(n=n // 2) %}{# a note #}
{% for m in messages[::-1] if m.role in ('user', 'system') %}{% set ns.n = ns.n + loop.index %}
  {{ m['role'].upper() ~ show(m.content) }}{% else %}{{ raise_exception('none') }}{% endfor -%}
{{ messages | selectattr('role', 'eq', 'user') | map(attribute='content') | list | tojson }}
{{ strftime_now('%d %b').split()[0].replace('0', '') * 2 }}{{ {'a': range(3) | last}.get('a') }}"""


def main(corpus: Path) -> None:
    (corpus / "jinja").mkdir(parents=True, exist_ok=True)
    (corpus / "jinja" / "seed").write_text(TEMPLATE)
    (corpus / "rows").mkdir(parents=True, exist_ok=True)
    for number, table in enumerate(TABLES):
        (corpus / "rows" / str(number)).write_bytes((table + ITEMS).encode())
    (corpus / "profile").mkdir(parents=True, exist_ok=True)
    (corpus / "profile" / "seed").write_bytes(PROFILE.read_bytes())
    (corpus / "openvino").mkdir(parents=True, exist_ok=True)
    (corpus / "openvino" / "seed").write_bytes(lzma.decompress(GRAPH.read_bytes()))
    (corpus / "e_invoice").mkdir(parents=True, exist_ok=True)
    (corpus / "e_invoice" / "seed").write_text(E_INVOICE)
    (corpus / "check").mkdir(parents=True, exist_ok=True)
    for number, check in enumerate(CHECKS):
        (corpus / "check" / str(number)).write_text(check)
    (corpus / "request").mkdir(parents=True, exist_ok=True)
    for number, body in enumerate([*BODIES.values(), *WITH_IMAGES]):
        (corpus / "request" / str(number)).write_text(json.dumps(body))
    for line in CASES.read_bytes().splitlines():
        case = json.loads(line)
        schema = json.dumps(case["schema"])
        texts = {"json": schema, "schema": schema, "matcher": f"{schema}\n{case['accept'][0]}"}
        for target, text in texts.items():
            (corpus / target).mkdir(parents=True, exist_ok=True)
            (corpus / target / case["name"]).write_bytes(text.encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
