"""What a failed check changes, and what it must leave alone."""

from decimal import Decimal

import pytest
from check_cases import INVOICE, ITEM, NUMBER, ROW, TOTAL, fields, listed

NET = "total = subtotal + tax"
SURE = {}


def table(*rows):
    """Each row is its text, with marks such as <amount|4.00>, and the answer's numbers."""
    text, items = "", []
    for n, (line, numbers) in enumerate(rows):
        text += line.replace("<", f"</items/{n}/") + "\n"
        names = ["quantity", "price", "amount"][-len(numbers.split()) :]
        values = [None if word == "null" else Decimal(word) for word in numbers.split()]
        items.append(dict(zip(names, values, strict=True)))
    return text, items


def good_row(n):
    price = Decimal(1000 + 37 * n % 8191) / 100 + Decimal("0.00")
    return f"Bolt  <quantity|3>  <price|{price}>  <amount|{3 * price}>", f"3 {price} {3 * price}"


@pytest.mark.parametrize(
    ("text", "numbers", "changes"),
    [
        ("Net </subtotal|1.250>\nVAT </tax|250>\nTotal </total|1500>", "1.25 250 1500", "1250"),
        ("Net </subtotal|(45.00)>\nVAT </tax|-5.00>\nTotal </total|-50.00>", "45 -5 -50", "-45.00"),
        ("Net </subtotal|\xad45.00>\nVAT </tax|5.00>\nTotal </total|-40.00>", "45 5 -40", "-45.00"),
        ("Credit </subtotal|45.00>\nVAT </tax|5.00>\nTotal </total|-40.00>", "45 5 -40", "-45.00"),
        ("</subtotal|$2.5 million>\n</tax|$7>\n</total|$2,500,007>", "2.5 7 2500007", "2500000"),
        ("Sub-total 45.00\nVAT </tax|5.00>\nTotal </total|50.00>", "46 5 50", "45.00"),
        ("Sub total 45.00\nVAT </tax|5.00>\nTotal </total|50.00>", "null 5 50", "45.00"),
        ("Subtotal 45.00\n</tax|5.00>\nTotal </total /subtotal|50.00>", "50 5 50", "45.00"),
    ],
)
def test_the_document_overrules_even_a_sure_model(apply, text, numbers, changes):
    value = '{{"subtotal":{},"tax":{},"total":{}}}'.format(*numbers.split())
    outcome = apply(NET, value, text, confidence=SURE)
    assert (outcome.changes, outcome.failed) == ({"/subtotal": changes}, [])
    plain = apply(NET, value, text, confidence=SURE, plain=True)
    assert (plain.changes, plain.failed) == ({}, ["/total"])


def test_a_changed_leaf_has_new_evidence(apply):
    text = "é Net </subtotal|100.00>\fVAT 20%  20.00\nTotal </total|120.00>"
    value = '{"vendor":"é\\n","subtotal":100.00,"tax":21,"total":1.2e2}'
    outcome = apply(NET, value, text, warnings={"/tax": "not_in_document"})
    assert outcome.data == {"vendor": "é\n", "subtotal": 100, "tax": 20, "total": 120}
    leaf = outcome.leaves["/tax"]
    assert 0.5 < leaf.pop("confidence") < 0.9
    assert leaf == {
        "bytes": [23, 28],
        "span": [22, 27],
        "page": 2,
        "line": 1,
        "warnings": ["overruled"],
    }


@pytest.mark.parametrize(
    ("ending", "tax", "total", "unsure", "sure"),
    [
        ("VAT 20.00\nTotal </total|120.00>", "null", 120, {"/tax": "20.00"}, {"/tax": "20.00"}),
        (
            "VAT </tax|25>% 20.00\nTotal </total|120.00>",
            25,
            120,
            {"/tax": "20.00"},
            {"/tax": "20.00"},
        ),
        ("Shipping 20.00\nTotal </total|120.00>", "null", 120, {}, {}),
        ("VAT </tax|20.00>\nTotal </total|130.00>\nPaid 120.00", 20, 130, {}, {}),
        ("VAT </tax|20.00>\nTotal </total|130.00>\nRef 120.00  Box 30.00", 20, 130, {}, {}),
        ("VAT </tax|20.00>\nTotal </total|130.00>\nTotal carried forward 120.00", 20, 130, {}, {}),
        ("VAT </tax|20.00>\nGrand total </total|130.00>\nTotal 120.00", 20, 130, {}, {}),
        (
            "VAT </tax|20.00>\nTotal </total|130.00>\nTotal 120.00",
            20,
            130,
            {"/total": "120.00"},
            {},
        ),
        ("VAT </tax|20.00>\nTotal </total|80.00>", 20, 80, {"/tax": "-20.00"}, {}),
        ("VAT </tax|-20.00>\nTotal </total|120.00>", -20, 120, {"/tax": "20.00"}, {}),
        (
            "VAT </tax|20.00>\nTotal 120.00\nCash </total|150.00>",
            *(20, 150, {"/total": "120.00"}, {"/total": "120.00"}),
        ),
        ("VAT </tax|20.00>\nVAT 30.00\nTotal </total|130.00>\nTotal 120.00", 20, 130, {}, {}),
    ],
)
def test_other_lines_count_by_their_labels(apply, ending, tax, total, unsure, sure):
    text = f"Subtotal </subtotal|100.00>\n{ending}"
    value = f'{{"subtotal":100,"tax":{tax},"total":{total}}}'
    for confidence, changes in [(0.6, unsure), (0.99, sure)]:
        outcome = apply(NET, value, text, confidence=confidence)
        assert (outcome.changes, bool(outcome.failed)) == (changes, not changes), confidence


@pytest.mark.parametrize(
    ("line", "numbers", "changes"),
    [
        ("Nut  <quantity|2>  <price|4.00>  8.00", "2 4.00 8.60", {"amount": "8.00"}),
        ("Nut  <quantity|2>  4.00  <amount|8.00>", "2 8.00 8.00", {"price": "4.00"}),
        ("Nut M<quantity|6>  2  <price|4.00>  <amount|8.00>", "6 4.00 8.00", {"quantity": "2"}),
        ("Nut  <quantity|2>  <price|4.00>  <amount|9.00>", "2 4.00 9.00", {}),
        ("Nut, 8.00 mm  <quantity|2>  <price|4.00>  <amount|9.00>", "2 4.00 9.00", {}),
        ("Nut  <quantity|2>  <price|4.00>  <amount|9.00>\nPacked 8.00", "2 4.00 9.00", {}),
    ],
)
@pytest.mark.parametrize("confidence", [0.6, 0.99])
def test_a_row_is_mended_from_its_own_columns(apply, line, numbers, changes, confidence):
    text, items = table(good_row(1), (line, numbers), good_row(2))
    outcome = apply(ROW, {"items": items}, text, confidence=confidence)
    assert outcome.changes == {f"/items/1/{key}": value for key, value in changes.items()}
    assert outcome.failed == ([] if changes else ["/items/1/amount"])


def test_a_sum_decides_between_the_remedies_of_a_row(apply):
    text, items = table(("Nut  <quantity|2>  <price|4.00>  <amount|-8.00>", "2 4.00 -8.00"))
    value, text = {"items": items, "total": 8}, text + "Total </total|8.00>"
    assert apply(ROW, value, text).failed == ["/items/0/amount"]
    outcome = apply([ROW, TOTAL], value, text, confidence={f"/items/0/{k}": 0.6 for k in items[0]})
    assert (outcome.changes, outcome.failed) == ({"/items/0/amount": "8.00"}, [])
    assert outcome.leaves["/items/0/amount"]["warnings"] == ["overruled", "sign_changed"]


def test_a_value_is_as_well_placed_as_its_best_mention(apply):
    text = "Bar </total|130.00>\nNetto </subtotal|120.00>\nSumme 120.00\nGesamt 130.00"
    outcome = apply(NET, {"subtotal": 120, "total": 130}, text, confidence=SURE)
    assert outcome.failed == ["/total"]


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("1  Rent  <quantity /items/0/price|1>  <amount|950.00>", "1 1 950.00"),
        ("Ice  <price|4,500>  <amount|4,500>\nTip 0.50", "0.001 4500 4500"),
    ],
)
def test_a_good_value_is_not_made_to_fit_a_bad_one(apply, line, numbers):
    text, items = table((line, numbers))
    assert not apply(ROW, {"items": items}, text).changes


def test_a_change_breaks_no_other_check(apply):
    text = "Net </subtotal|100.00>\nVAT 20.00\nTotal </total|120.00>"
    value = {"subtotal": 100, "tax": None, "total": 120}
    outcome = apply([NET, "tax < 10"], value, text)
    assert (outcome.data, outcome.failed) == (value, ["/total"])


@pytest.mark.parametrize(
    ("rule", "tax"),
    [
        ({"properties": {"tax": {"type": ["number", "null"], "maximum": 10}}}, None),
        ({"if": {"required": ["total"]}, "then": {"properties": {"tax": {"maximum": 10}}}}, None),
        ({"properties": {"tax": {"type": ["integer", "null"]}}}, "20"),
        ({"properties": {"tax": {"type": ["string", "null"], "pattern": r"^[\d.]+$"}}}, "'20.00'"),
    ],
)
def test_a_change_fits_the_schema(apply, rule, tax):
    schema = INVOICE | rule | {"properties": INVOICE["properties"] | rule.get("properties", {})}
    text = "Net </subtotal|100.00>\nVAT 20.00\nTotal </total|120.00>"
    outcome = apply(NET, {"subtotal": 100, "tax": None, "total": 120}, text, schema=schema)
    assert repr(outcome.data["tax"]) == str(tax)
    assert (bool(outcome.changes), bool(outcome.failed)) == (tax is not None, tax is None)


def test_an_inequality_changes_only_what_is_in_doubt(apply):
    assert apply("total >= 0", {"total": -5}, "Total </total|-5.00>").failed == ["/total"]
    text = "Date </date|1 April 2025>\nDue </due_date|03/05/2025>"
    value = {"date": "2025-04-01", "due_date": "2025-03-05"}
    outcome = apply("due_date >= date", value, text)
    assert outcome.changes == {"/due_date": "2025-05-03"}
    assert outcome.leaves["/due_date"]["warnings"] == ["overruled", "ambiguous_date"]
    [warning] = apply("due_date >= date", value, text, confidence=SURE).warnings
    assert warning["message"].endswith("left side is 2025-03-05 and the right side is 2025-04-01")


@pytest.mark.parametrize(("count", "is_changed"), [(5, True), (100, False)])
def test_no_number_is_picked_out_of_many(apply, count, is_changed):
    text, items = table(*[(f"Bolt  <amount|{n + 10}.00>", f"{n + 10}") for n in range(count)])
    total = sum(item["amount"] for item in items) - 24
    outcome = apply(TOTAL, {"items": items, "total": total}, f"{text}Total </total|{total}.00>")
    assert outcome.changes == ({"/items/2/amount": "-12.00"} if is_changed else {})


def test_missing_rows_explain_a_sum(apply):
    text = "Bolt </items/0/amount|100.00>\nNut 20.00\nVAT 20.00\nTotal </total|120.00>"
    value = {"items": [{"amount": 100}], "tax": None, "total": 120}
    assert apply(TOTAL, value, text).changes
    assert apply(TOTAL, value, text, rows_missing=True).failed == ["/total"]


def test_thousands_of_rows(apply):
    rows = [good_row(n) for n in range(1500)]
    text, right = table(*rows)
    total = sum(item["amount"] for item in right)
    wrong = range(0, len(rows), 7)
    for n in wrong:
        rows[n] = rows[n][0].replace("<amount|", "")[:-1], "3 {0} {0}".format(right[n]["price"])
    text, items = table(*rows)
    text += f"VAT 1.00\nTotal </total|{total + 1}>"
    schema = fields(
        items=listed(ITEM | {"x-checks": ["amount = quantity * price"]}), tax=NUMBER, total=NUMBER
    )
    value = {"items": items, "tax": None, "total": total + 1}
    outcome = apply(TOTAL, value, text, schema=schema, confidence=SURE)
    assert outcome.data == {"items": right, "tax": 1, "total": total + 1}
    assert (len(outcome.changes), outcome.failed) == (len(wrong) + 1, [])
