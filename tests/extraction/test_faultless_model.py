"""A model that is sure and right gets its answer back, whatever the table looks like."""

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parent.parent.parent
PROGRAM = ROOT / os.environ.get("EXTRACT_BUILD", "build") / "tests/extraction/faultless_model"
PAYEES = ["Harbour Grocers", "Rail 2 Go", "City Water", "Elm & Oak", "Parkway Fuel"]
HEADER = f"{'Date':<12}{'Description':<34}{'Amount':>10}{'Balance':>12}"
Item = dict[str, Any]


def schema_of(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        properties = {key: schema_of(member) for key, member in value.items()}
        return {"type": "object", "properties": properties, "required": list(value)}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    return {"type": "string" if isinstance(value, str) else "number"}


@dataclass
class Document:
    text: str = "Tarnwick Bank\nStatement of account\n\n"
    known: dict[str, Any] = field(default_factory=dict)
    value: dict[str, Any] = field(default_factory=dict)
    schema: dict[str, Any] | None = None
    ending: str = "\n"
    is_root: bool = False

    def line(self, text: str) -> None:
        self.text += (text + "\n").replace("\n", self.ending)

    def fact(self, text: str, value: Any) -> list[Any]:
        offset = len(self.text.encode()) + len(text) - len(text.lstrip())
        self.line(text)
        return [offset, json.dumps(value, ensure_ascii=False)]

    def single(self, text: str, key: str, value: Any) -> None:
        self.known[key], self.value[key] = self.fact(text, value), value

    def row(self, text: str, item: Item, key: str = "rows") -> None:
        self.known.setdefault(key, {"[]": []})["[]"].append(self.fact(text, item))
        self.value.setdefault(key, []).append(item)

    def entry(self, i: int, text: str = "", shape: str = "", key: str = "rows") -> None:
        """`shape` is a format with d for the date, t the text, a the amount and b the balance."""
        day, amount = f"2025-03-{1 + i // 3 % 28:02}", (105 + 737 * i) / 100
        text = text or PAYEES[i % len(PAYEES)]
        shape = shape or "{d:<12}{t:<34}{a:>10}{b:>12}"
        line = shape.format(d=day, t=text, a=f"{amount:.2f}", b=f"{9000 + i}.50")
        self.row(line, {"date": day, "description": text, "amount": amount}, key)

    def run(self, newest_first: bool = False, context: int = 30000) -> Any:
        value = self.value["rows"] if self.is_root else self.value
        case = {
            "schema": json.dumps(self.schema or schema_of(value)),
            "text": self.text,
            "known": self.known["rows"] if self.is_root else self.known,
            "context": context,
            "newest_first": newest_first,
        }
        line = json.dumps(case) + "\n"
        done = subprocess.run([PROGRAM], input=line, text=True, stdout=subprocess.PIPE, check=True)
        result = json.loads(done.stdout)
        result["data"] = {"rows": result["data"]} if self.is_root else result["data"]
        return result


Layout = Callable[[Document, int], None]
LAYOUTS: dict[str, Layout] = {}


def layout(write: Layout) -> Layout:
    LAYOUTS[write.__name__] = write
    return write


def with_texts(texts: list[str], header: str = HEADER) -> Layout:
    def write(document: Document, count: int) -> None:
        document.line(header)
        for i in range(count):
            document.entry(i, texts[i // 2 % len(texts)] if i % 2 else "")
        document.single("Total 4711.25", "total", 4711.25)

    return write


def with_shapes(header: str, usual: str, *odd: str) -> Layout:
    def write(document: Document, count: int) -> None:
        document.line(header)
        for i in range(count):
            document.entry(i, shape=odd[i // 5 % len(odd)] if odd and i % 5 == 4 else usual)
        document.single("Total 4711.25", "total", 4711.25)

    return write


TENDER = ["Cash", "Card payment", "Service charge", "Balance transfer", "VAT", "Credit"]
LIKE_SUMS = ["TOTAL", "Balance payment", "New Balance", "Sub", "Page", "Total card payment"]
UNPRINTED = ["computed_fields", "amounts_in_words_at_the_end"]
LAYOUTS |= {
    "tender": with_texts(TENDER),
    "tender_unnamed": with_texts(TENDER, "When  What  Money  Purse"),
    "payees_like_sums": with_texts(LIKE_SUMS),
    "payees_like_sums_unnamed": with_texts(LIKE_SUMS, "When  What  Money  Purse"),
    "tabs": with_shapes("Date\tDescription\tAmount", "{d}\t{t}\t{a}"),
    "quoted": with_shapes('"Date","Description","Amount"', '"{d}","{t}","{a}"'),
    "csv": with_shapes("Date,Description,Amount", "{d},{t},{a}", '{d},"{t}",{a}'),
    "notes": with_shapes(HEADER, "", "{d:<12}{t:<34}{a:>10}{b:>12}\n            Ref 4410 fee 1.20"),
    "odd_rows": with_shapes(
        "Date Description Amount",
        "{d} {t} {a}",
        "* {d} {t} {a}",
        "{d} {t} {a} (not yet cleared)",
        "{d} {t}\n{a}",
        "{t} on {d}: {a}",
    ),
    "dated_notes": with_shapes(
        "Date Description Amount", "{d} {t} {a}", "{d} {t} {a}\n    ordered 2025-02-01"
    ),
}


@layout
def crlf(document: Document, count: int) -> None:
    document.ending = "\r\n"
    with_texts(TENDER)(document, count)


@layout
def root_array(document: Document, count: int) -> None:
    document.is_root = True
    for i in range(count):
        document.entry(i)


@layout
def wrapped(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        more = ["", "Leeds branch", "Invoice 4471"][i % 3]
        document.entry(i, shape="{d:<12}{t:<34}{a:>10}{b:>12}" + (more and f"\n{'':12}{more}"))
        item = document.value["rows"][-1]
        item["description"] = f"{item['description']} {more}".strip()
        document.known["rows"]["[]"][-1][1] = json.dumps(item)


@layout
def one_date_a_day(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        document.entry(i, shape=" " * 12 + "{t:<34}{a:>10}{b:>12}" if i % 3 else "")


@layout
def dates_as_headings(document: Document, count: int) -> None:
    for i in range(count):
        if i % 3 == 0:
            document.line(f"\n2025-03-{1 + i // 3 % 28:02}")
        document.entry(i, shape="  {t:<34}{a:>10}")


@layout
def sections(document: Document, count: int) -> None:
    for i in range(count):
        if i % 5 == 0:
            document.line(f"\nCard of {PAYEES[i // 5 % 5]}\n{HEADER}")
        document.entry(i, "Cash" if i % 5 == 0 else "")
        if i % 5 == 4:
            document.line(f"{'Subtotal':<46}{i:>7}.99")
    document.single("Total 4711.25", "total", 4711.25)


@layout
def named_subtotals(document: Document, count: int) -> None:
    for i in range(count):
        document.row(f"{PAYEES[i % 5]:<30}{i + 1:>6}.25", {"name": PAYEES[i % 5], "cost": i + 1.25})
        if i % 5 == 4:
            document.line(f"{'Total for week ' + 'ABCDEFGHIJKLM'[i // 5]:<30}{7 * i:>6}.99\n")


@layout
def plain_sections(document: Document, count: int) -> None:
    for i in range(count):
        name = "Service charge" if i % 10 == 5 else PAYEES[i % 5]
        document.row(f"{name:<30}{i + 1:>6}.25", {"name": name, "cost": i + 1.25})
        if i % 5 == 4:
            document.line(f"{'Subtotal':<30}{7 * i:>6}.99\n")


@layout
def two_tables(document: Document, count: int) -> None:
    for key, start in ("deposits", 0), ("withdrawals", count):
        document.line(f"\n{key.title()}\n{HEADER}")
        for i in range(start, start + count):
            document.entry(i, key=key)
        document.line("Total 99.10")


@layout
def a_table_that_is_not_asked_for(document: Document, count: int) -> None:
    with_texts(TENDER)(document, count)
    document.line("\nInterest rates\nFrom          Tier           Rate")
    for i in range(3):
        document.line(f"2024-0{i + 1}-01    Standard       {i + 1}.25%")


@layout
def equal_rows(document: Document, count: int) -> None:
    document.line("Date Description Amount")
    for i in range(count):
        document.entry(i // 6, shape="{d} {t} {a}")


@layout
def equal_odd_rows(document: Document, count: int) -> None:
    document.line("Date Description Amount")
    for i in range(count):
        is_odd = i % 4 == 3
        document.entry(0 if is_odd else i, shape="* {d} {t} {a}" if is_odd else "{d} {t} {a}")


@layout
def undated_fees_after_subtotals(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        if i % 5 == 4:
            document.line(f"Subtotal {i}.10")
            document.row("Bank fee 5.00", {"date": None, "description": "Bank fee", "amount": 5})
        document.entry(i)
    document.schema = schema_of(document.value)
    document.schema["properties"]["rows"]["items"]["properties"]["date"] = {
        "type": ["string", "null"]
    }


@layout
def long_notes(document: Document, count: int) -> None:
    for i in range(count):
        item = {"day": "2025-03-01", "cost": i + 1.25, "contact": f"Ann {PAYEES[i % 5]}"}
        notes = "    more about it\n" * (7 if i % 20 == 19 else 0)
        document.row(f"2025-03-01  Visit  {i + 1}.25\n{notes}    ask {item['contact']}", item)


@layout
def sorted_by_the_model(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        document.entry(i)
    document.schema = schema_of(document.value)
    if count > 20:
        document.schema["properties"]["rows"]["description"] = "Sorted by amount, descending"
    document.value["rows"].reverse()
    document.known["rows"]["[]"].reverse()


@layout
def two_tables_alike(document: Document, count: int) -> None:
    for key in "ordered", "returned":
        document.line(f"\n{key.title()}\n{HEADER}")
        for i in range(count):
            document.entry(i, key=key)
        document.line("Total 99.10")


@layout
def a_table_and_a_list_of_names(document: Document, count: int) -> None:
    document.known["holders"] = {"[]": [document.fact(f"Holder {n}", n) for n in ("Ann", "Bo")]}
    document.value["holders"] = ["Ann", "Bo"]
    with_texts(TENDER)(document, count)


@layout
def rows_side_by_side(document: Document, count: int) -> None:
    for i in range(count):
        start = len(document.text)
        line = f"A-{100 + i}  {i + 1:>4}.25      B-{300 + i}  {i + 1:>4}.75"
        for code, cost in (f"A-{100 + i}", i + 1.25), (f"B-{300 + i}", i + 1.75):
            document.text = document.text[:start]
            document.row(line, {"code": code, "cost": cost})


@layout
def text_above_its_numbers(document: Document, count: int) -> None:
    for i in range(count):
        document.entry(i, shape="{t}\n{d}    {a}" if i % 4 else "{t}\nby card\n{d}    {a}")


@layout
def pages(document: Document, count: int) -> None:
    for i in range(count):
        if i % 7 == 0:
            document.line(f"Page {1 + i // 7}\n\fTarnwick Bank, 2025-03-31\n{HEADER}")
            document.line(f"2025-03-01  Balance brought forward{i:>30}.50")
        document.entry(i)


@layout
def a_long_list_of_text(document: Document, count: int) -> None:
    document.line("Name | City")
    for i in range(count):
        item = {"name": PAYEES[i % 5], "city": ["Leeds", "York"][i // 10 % 2]}
        document.row(f"{item['name']} | {item['city']}", item)


@layout
def one_line(document: Document, count: int) -> None:
    document.ending = "; "
    for i in range(count):
        document.entry(i, shape="{d} {t} {a}")


@layout
def rows_and_then_prose(document: Document, count: int) -> None:
    with_texts(TENDER)(document, count)
    for i in range(count, count + 4):
        document.entry(i, shape="We will also take {a} for {t} on {d}, as agreed.")


@layout
def amounts_in_words_at_the_end(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        document.entry(i)
    for i, (words, amount) in enumerate([("six", 6), ("ten", 10), ("two", 2), ("one", 1)]):
        item = {"date": "2025-04-01", "description": f"Tip {'ABCD'[i]}", "amount": amount}
        document.row(f"On the first of April, Tip {'ABCD'[i]} of {words} pounds", item)


@layout
def missing_cells(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        if i % 5 == 4:
            item = {"date": None, "description": f"Pending {PAYEES[i % 4]}", "amount": None}
            document.row(f"{'':12}{item['description']}", item)
        else:
            document.entry(i)
    document.schema = schema_of(document.value)
    for member in document.schema["properties"]["rows"]["items"]["properties"].values():
        member["type"] = [member["type"], "null"]


@layout
def optional_keys(document: Document, count: int) -> None:
    document.line("Name,Amount,Note")
    for i in range(count):
        note = {"note": f"late {i}"} if i % 3 == 0 else {}
        item = {"name": PAYEES[i % 5], "amount": i + 0.25, **note}
        document.row(f"{PAYEES[i % 5]},{i}.25,{note.get('note', '')}", item)
    document.schema = schema_of(document.value)
    document.schema["properties"]["rows"]["items"]["required"].remove("note")


@layout
def any_of(document: Document, count: int) -> None:
    with_texts(TENDER)(document, count)
    document.schema = schema_of(document.value)
    properties = document.schema["properties"]
    properties["rows"] = {"anyOf": [properties["rows"], {"type": "null"}]}


@layout
def nested_arrays(document: Document, count: int) -> None:
    for i in range(count // 2):
        lines = [{"name": PAYEES[(i + j) % 5], "cost": i + j + 0.25} for j in range(1 + i % 7)]
        text = "".join(f"\n  {line['name']:<24}{line['cost']:>8}" for line in lines)
        day = f"2025-03-{1 + i % 28:02}"
        document.row(
            f"Order A-{100 + i} of {day}{text}\n",
            {"id": f"A-{100 + i}", "day": day, "lines": lines},
        )


@layout
def computed_fields(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        name = PAYEES[i % 5]
        item = {"payee": name.upper(), "kind": "purchase", "month": "March", "cents": 125 + 100 * i}
        document.row(f"2025-03-{1 + i % 28:02}  {name:<34}{i + 1:>7}.25{9000 + i:>9}.50", item)


@layout
def a_value_between_rows(document: Document, count: int) -> None:
    document.line(HEADER)
    for i in range(count):
        if i == count - 2:
            document.single("    Your new limit is 750.00", "limit", 750)
        document.entry(i)
    document.known = {key: document.known[key] for key in document.value}


@layout
def a_pivot(document: Document, count: int) -> None:
    document.line(f"{'Shop':<20}{'2023':>10}{'2024':>10}")
    for i in range(count):
        name = f"{PAYEES[i % 5]} {'ABCDEFGHIJKL'[i // 5]}"
        start = len(document.text)
        for year, sales in (2023, i + 0.25), (2024, i + (0.25 if i % 4 == 3 else 0.75)):
            document.text = document.text[:start]
            line = f"{name:<20}{i + 0.25:>10}{sales:>10}"
            document.row(line, {"shop": name, "year": year, "sales": sales})


@layout
def a_quantity_in_the_name(document: Document, count: int) -> None:
    for i in range(count):
        name = ["Tea", "2 Minute Noodles", "Jam"][i % 3]
        item = {"description": name, "quantity": 2, "amount": i + 1.25}
        document.row(f"{name:<24}2{i + 1:>6}.25", item)


@layout
def an_invoice_with_notes_and_pages(document: Document, count: int) -> None:
    total = 0
    for i in range(count):
        width = 30 + 4 * (i // 20)
        if i % 20 == 0:
            document.line(f"\f{'':6}{'':{width}}{'Einzel-':>10}{'':>8}{'Gesamt-':>12}")
            document.line(
                f"{'Pos':6}{'Bezeichnung':{width}}{'preis':>10}{'Menge':>8}{'betrag':>12}"
            )
        name, quantity, price = PAYEES[i % 5], 2 + i % 3, 11 + i
        amount = quantity * price - i % 2
        total += amount
        text = f"{i + 1:<6}{name:{width}}{price:>5},0000{quantity:>8}\n{amount:>{width + 33}},00"
        text += f"\n{'':8}Nachlass 1,00 laut Angebot vom 02.03.2025" * (i % 2)
        item = {"description": name, "quantity": quantity, "unit_price": price, "amount": amount}
        document.row(text, item)
    document.single(f"\nPositionssumme    {total},00", "total", total)
    document.line("\nSteuerart    Basis    Satz    Steuer\nRegelsatz    100,00    19    19,00")


@pytest.mark.parametrize("count", [10, 45])
@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.unsanitized
def test_the_answer_comes_back(name: str, count: int) -> None:
    document = Document()
    LAYOUTS[name](document, count)
    result = document.run(newest_first=len(name) % 2 == 0)
    assert result["data"] == document.value
    codes = {warning.split()[0] for warning in result["warnings"] if warning}
    assert codes == ({"not_in_document"} if name in UNPRINTED else set())
