"""What a check means, and the mistakes that are refused."""

import pytest
from check_cases import DATE, INVOICE, ITEM, NUMBER, ROW, TOTAL, fields, listed, printed


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("", "character 1: expected a field, a number or '('"),
        ("total", "character 6: expected one of = != < <= > >="),
        ("total = ", "character 9: expected a field"),
        ("total = (tax + 1", "character 17: expected ')'"),
        ("total = tax)", "character 12: expected one of + - * / or the end"),
        ("0 < tax < total", "character 9: a check is one comparison"),
        ("net total = 1", "character 5: expected one of = != < <= > >=, as in 'total = net + tax'"),
        ('"é = 1', "character 1: this quote is never closed"),
        ('"é" = 1,5', "character 8: write a number like 1250.50"),
        ("tax = total * 19%", "19% as 0.19"),
        ("total = max(tax)", "character 9: 'max' is no function"),
        ("items[0].amount = 1", "character 7: expected ']'"),
        ("date > 2100-02-29", "there is no such day"),
        ("date > 2025-12-32", "there is no such day"),
        ("date > 2025-02-30", "character 8: there is no such day"),
        ("total = 1" + "0" * 72, "too many digits"),
        ("total = " + "(" * 40 + "1" + ")" * 40, "nested more than 32 deep"),
        ("total = 1" + " + 1" * 600, "the limit is 2000"),
        ("totl = 1", 'character 1: the schema has no field "totl" there; it has "vendor", "date"'),
        ("total = sum(items[].cost)", 'character 21: the schema has no field "cost" there; it h'),
        ("total = sum(items.amount)", "put [] before it, as in items[].amount"),
        ("total[] = 1", "character 6: the schema has no list"),
        ("total.net = 1", "end the path earlier"),
        ("vendor = 1", 'vendor is text; give it the type "number"'),
        ("items = 1", "items is a list; write items[]"),
        ("sum(items[]) = 1", 'items[] is an object; name one of its fields: "name"'),
        ("sum(total) = 1", "character 5: total is in no list"),
        ("count(total + 1) = 1", "count takes a list"),
        ("sum(items[].amount / count(items)) = 1", "character 22: sum and count cannot be nested"),
        ("date = total", "character 8: a date is compared with a number"),
        ("date + due_date = date", "date + due_date has no meaning for a date"),
        ("1 - date = date", "has no meaning for a date"),
        ("date * 2 = date", "has no meaning for a date"),
    ],
)
def test_mistakes_have_their_place_and_remedy(apply, check, message):
    error = apply([TOTAL, check], {}).error
    assert error.startswith("check 2 cannot be used: ") and message in error


def test_fields_of_two_lists_are_refused(apply):
    schema = fields(a=listed(NUMBER), b=listed(NUMBER))
    assert "character 7: b[] is in another list" in apply("a[] = b[]", {}, schema=schema).error
    assert apply("a[] < sum(b[])", {"a": [1, 9], "b": [2, 3]}, schema=schema).failed == ["/a/1"]


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ("amount = 1", '"x-checks" at /properties/items/items/x-checks: expected a list of str'),
        (["amount = 1", "total = 1"], "at /properties/items/items/x-checks/1: 'total = 1', char"),
        (["amount\0 = 1"], "byte 7 is NUL"),
        ([f"amount = {n}" for n in range(101)], "more than 100 checks"),
    ],
)
def test_mistakes_in_the_schema_have_their_pointer(apply, checks, message):
    schema = fields(items=listed(ITEM | {"x-checks": checks}), total=NUMBER)
    assert message in apply([], {}, schema=schema).error


def verdict(apply, check, value, text=None, **options):
    outcome = apply(check, value, printed(value) if text is None else text, plain=True, **options)
    assert not outcome.error, outcome.error
    raised = any(float(leaf["confidence"]) > 0.61 for leaf in outcome.leaves.values())
    return "fails" if outcome.failed else "holds" if raised else "skipped"


@pytest.mark.parametrize(
    ("check", "value", "expected"),
    [
        (TOTAL, '{"items":[{"amount":0.10},{"amount":0.20}],"tax":null,"total":0.30}', "holds"),
        (TOTAL, '{"items":[{"amount":0.10},{"amount":null},{}],"total":0.10}', "holds"),
        (TOTAL, '{"items":[{"amount":1}],"tax":null,"total":2}', "fails"),
        (TOTAL, '{"items":[{"amount":1}],"tax":1,"total":null}', "skipped"),
        (TOTAL, '{"items":[],"tax":null,"total":2}', "fails"),
        (TOTAL, '{"items":null,"tax":null,"total":2}', "fails"),
        ("total = subtotal + tax", '{"subtotal":null,"total":2}', "skipped"),
        ("total = subtotal * rate - tax", '{"subtotal":5,"tax":1,"total":2}', "skipped"),
        (ROW, '{"items":[{"quantity":null,"price":2,"amount":5}]}', "skipped"),
        ("total = sum(items[].quantity * 2)", '{"items":[{"quantity":1},{}],"total":7}', "skipped"),
        ("total = count(items)", '{"items":[{},{}],"total":2}', "holds"),
        (
            "total = count(items[].price)",
            '{"items":[{"price":0},{"price":null}],"total":1}',
            "holds",
        ),
        ("total = tax / rate", '{"total":0,"tax":0,"rate":0}', "fails"),
        ("total = tax", '{"total":1e80,"tax":1e80}', "fails"),
        ("abs(total - tax) <= 0.05", '{"total":1.00,"tax":1.05}', "holds"),
        ("abs(total - tax) <= 0.05", '{"total":1.00,"tax":1.06}', "fails"),
        ("total / 3 * 3 < total", '{"total":1}', "fails"),
        ("due_date >= date", '{"date":"2025-12-31","due_date":"2026-01-01"}', "holds"),
        ("due_date > date", '{"date":"2025-12-31","due_date":"2025-12-31"}', "fails"),
        ("due_date > date", '{"date":null,"due_date":"2025-12-31"}', "skipped"),
        ("due_date = date + 30", '{"date":"2024-02-01","due_date":"2024-03-02"}', "holds"),
        ("due_date = date + rate", '{"date":"2024-02-01","due_date":"2024-03-02"}', "skipped"),
        ("due_date - date = 29", '{"date":"2024-02-01","due_date":"2024-03-02"}', "fails"),
        ("date < 1970-01-01", '{"date":"1969-12-31"}', "holds"),
    ],
)
def test_nulls_counts_and_dates(apply, check, value, expected):
    assert verdict(apply, check, value) == expected


def test_times_count_as_days_only_beside_a_date(apply):
    time = {"type": "string", "format": "date-time"}
    schema = fields(a=time, b=time, day=DATE)
    value = {"a": "2025-01-01T23:30:00.5-02:00", "b": "2025-01-02t01:30:00z", "day": "2025-01-01"}
    for check in ["a > b", "a = day", "(a - b) * 86400 = 0.5"]:
        assert verdict(apply, check, value, schema=schema) == "holds"
    [warning] = apply("a < b", value, schema=schema).warnings
    assert warning["message"].endswith("the right side is 2025-01-02T01:30:00Z")


def marked(**shown):
    return "".join(
        f"</{key}|{text.rstrip('%')}>{'%' * ('%' in text)}\n" for key, text in shown.items()
    )


@pytest.mark.parametrize(
    ("check", "shown", "expected"),
    [
        ("c = a + b", "60.01 40.00 100.00", "fails"),
        ("c = a + b", "60.01 40.00 100", "fails"),
        ("c = a + b", "60.01 40.5 100.5", "fails"),
        ("c = a + b", "60 40 101", "fails"),
        ("c = a + b", "1.250 0.125 1.376", "fails"),
        ("c = a + b", "0.333 0.333 0.67", "holds"),
        ("c = a + b", "0.333 0.333 0.66", "fails"),
        ("a + b + c = 100", "33.3% 33.3% 33.3%", "holds"),
        ("a + b + c = 100", "33.3% 33.3% 33.2%", "fails"),
        ("c = a * b", "3 33.33 100.00", "holds"),
        ("c = a * b", "3 33.33 100.01", "fails"),
        ("c = a * b", "1 12.50 12.51", "fails"),
        ("c = a * b", "1000 0.04 43.00", "holds"),
        ("c = a * b", "1.5 0.33 0.50", "holds"),
        ("c = a * b", "1.25 80.00 100.02", "fails"),
        ("c = a * b", "3 33.50 100", "fails"),
        ("c = a * b", "42.37 1.759 74.54", "holds"),
        ("c = a * b", "12.5 165.3 2066", "holds"),
        ("c = a * b", "1000.00 0.19 190.01", "fails"),
        ("c = a * 0.1", "1235 0 124", "holds"),
        ("c = a * 0.1", "1235 0 123", "holds"),
        ("c = a * 0.1", "1236 0 123", "fails"),
        ("c = a * b / 100", "1000 8.25% 82.52", "fails"),
        ("c = a * b / 100", "19.99 8.25% 1.65", "holds"),
        ("c = a / b", "100.00 3 33.33", "holds"),
        ("c = a / b", "100.00 3 33.34", "fails"),
        ("c = a / b * 100", "19.40 100.00 19%", "holds"),
        ("c = a / b * 100", "19.80 100.00 19%", "fails"),
        ("c <= a * b", "3 33.33 100.00", "holds"),
        ("c != a * b", "3 33.33 100.00", "fails"),
        ("c > a * b", "3 33.33 100.00", "holds"),
    ],
)
def test_rounding(apply, check, shown, expected):
    shown = dict(zip("abc", shown.split(), strict=True))
    value = "{" + ",".join(f'"{key}":{text.rstrip("%")}' for key, text in shown.items()) + "}"
    schema = fields(a=NUMBER, b=NUMBER, c=NUMBER)
    assert verdict(apply, check, value, marked(**shown), schema=schema) == expected


def test_the_digits_are_the_documents_and_not_the_answers(apply):
    check, value = "total = subtotal * 0.1", '{"subtotal":1234,"total":123}'
    assert verdict(apply, check, value, marked(subtotal="1234", total="123")) == "holds"
    assert verdict(apply, check, value, marked(subtotal="1.234", total="١٢٣,٠٠")) == "fails"
    check, value = "total = subtotal + tax", '{"subtotal":2500000,"tax":1200000,"total":3800000}'
    scaled = marked(subtotal="2.5 million", tax="1.2 million", total="3.8 million")
    assert verdict(apply, check, value, scaled) == "holds"
    assert verdict(apply, check, value) == "fails"


@pytest.mark.parametrize(
    ("checks", "total", "expected"),
    [
        ([TOTAL], "4.47", "holds"),
        ([TOTAL], "4.48", "fails"),
        ([TOTAL, ROW], "4.47", "holds"),
        ([TOTAL, ROW], "4.48", "holds"),
        ([TOTAL, ROW], "4.46", "fails"),
        ([TOTAL, ROW], "4.49", "fails"),
    ],
)
def test_a_sum_may_be_that_of_its_terms_before_rounding(apply, checks, total, expected):
    row = '{"quantity":0.6,"price":2.49,"amount":1.49}'  # 1.494
    assert verdict(apply, checks, f'{{"items":[{row},{row},{row}],"total":{total}}}') == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [("Rounding -0.02", "holds"), ("Rounding -0.01", "fails"), ("Round trip 0.02", "fails")],
)
def test_a_line_of_rounding_explains_its_own_amount(apply, line, expected):
    text = f"Net </subtotal|9.92>\n{line}\nTotal </total|9.90>"
    assert verdict(apply, "total = subtotal", '{"subtotal":9.92,"total":9.90}', text) == expected


def test_a_warning_has_both_sides_and_the_lines(apply):
    text = "Acme\nA </items/0/amount|1.50>\nB </items/1/amount|2.50>\n\nTotal </total|5.00>"
    value = '{"items":[{"amount":1.5},{"amount":2.5}],"tax":null,"total":5}'
    assert apply([TOTAL, TOTAL], value, text).warnings == [
        {
            "code": "check_failed",
            "pointer": "/total",
            "message": f"{TOTAL}: the left side is 5.00 and the right side is 4.00, with tax null",
            "lines": [2, 3, 5],
        }
    ]


def test_a_check_warns_a_hundred_times_at_most(apply):
    outcome = apply("1 > items[].amount + 0", {"items": [{"amount": 1}] * 150})
    assert outcome.failed == [f"/items/{n}" for n in range(100)]
    assert outcome.warnings[-1]["message"].endswith("it fails for 50 later items too")


def test_keys_that_are_no_plain_words(apply):
    keys = ["Net total", 'a"/~b', "2nd", "größe", "sum", ""]
    schema = {"type": "object", "properties": dict.fromkeys(keys, NUMBER)}
    check = """"a""/~b" = 'Net total' + `2nd` + größe + sum + ''"""
    assert apply(check, dict.fromkeys(keys, 1), schema=schema).failed == ['/a"~1~0b']
    value = dict.fromkeys(keys, 1) | {'a"/~b': 5}
    outcome = apply(check, value, printed(value).replace("</Net total|1>", ""), schema=schema)
    assert not outcome.failed


def test_amounts_in_strings(apply):
    amount = {"type": "string", "pattern": r"^-?\d+\.\d\d$"}
    schema = fields(a=amount, b={"anyOf": [{"type": "number"}, {"type": "string"}]})
    assert verdict(apply, "a = b", {"a": "1.50", "b": "1.5"}, schema=schema) == "holds"
    [warning] = apply("a = b", {"a": "1.50", "b": "n/a"}, schema=schema).warnings
    assert warning["message"].endswith("the right side has a value of another type")


def test_lists_within_lists(apply):
    schema = listed(fields(total=NUMBER, rows=listed(fields(amount=NUMBER, share=NUMBER))))
    rows = [{"amount": 1, "share": 25}, {"amount": 3, "share": 75}]
    value = [{"total": 4, "rows": rows}, {"total": 5, "rows": rows}]
    for check, failed in {
        "[].total = sum([].rows[].amount)": ["/1/total"],
        "[].rows[].share = 100 * [].rows[].amount / sum([].rows[].amount)": [],
        "[].rows[].amount + 2 <= [].total": ["/0/rows/1"],
        "sum([].total) = sum([].rows[].amount)": [""],
        "count([].rows) = 2 * count([])": [],
    }.items():
        assert apply(check, value, schema=schema).failed == failed, check


def test_checks_of_the_schema_go_where_their_subschema_applies(apply):
    def kind(name, check):
        return fields(kind={"const": name}, a=NUMBER) | {"x-checks": [check]}

    node = fields(a=NUMBER, next={"anyOf": [{"$ref": "#/$defs/node"}, {"type": "null"}]})
    schema = fields(
        chain={"$ref": "#/$defs/node"},
        either=listed({"oneOf": [kind("in", "a > 0"), kind("out", "a < 0")]}),
        named={"type": "object", "additionalProperties": fields(a=NUMBER) | {"x-checks": ["a=1"]}},
        a=NUMBER,
    ) | {
        "$defs": {"node": node | {"x-checks": ["a < next.a"]}},
        "if": {"required": ["named"]},
        "then": {"x-checks": ["a = 1"]},
        "else": {"x-checks": ["a = 2"]},
    }
    value = {
        "chain": {"a": 1, "next": {"a": 3, "next": {"a": 2, "next": None}}},
        "either": [{"kind": "in", "a": 1}, {"kind": "out", "a": 1}],
        "named": {"x": {"a": 1}, "y": {"a": 2}},
        "a": 2,
    }
    failed = apply([], value, schema=schema).failed
    assert failed == ["/a", "/chain/next/a", "/either/1/a", "/named/y/a"]


def test_a_check_that_holds_raises_confidence(apply):
    value = '{"vendor":"A","subtotal":5,"tax":1,"total":6,"discount":3}'
    checks = ["total = subtotal + tax", "discount > 0"]
    leaves = apply(checks, value, printed(value), schema=INVOICE).leaves
    assert [round(float(leaf["confidence"]), 2) for leaf in leaves.values()] == [
        *[0.6, 0.94, 0.94, 0.94, 0.69]
    ]


def test_a_computed_or_contradicted_value_gains_nothing(apply):
    value = '{"subtotal":5,"tax":1,"total":6}'
    text = marked(subtotal="5", tax="1")
    assert verdict(apply, "total = subtotal + tax", value, text) == "skipped"
    leaves = apply(["total = subtotal + tax", "total = 7"], value, printed(value)).leaves
    assert [float(leaf["confidence"]) > 0.61 for leaf in leaves.values()] == [True, True, False]
