"""Random checks, against Python's own parser and its exact fractions, decimals and dates."""

import ast
import datetime
import operator
import random
import re
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest
from check_cases import NUMBER, ROW, TOTAL, fields, listed, printed

SCHEMA = fields(a=NUMBER, b=NUMBER, c=NUMBER, rows=listed(NUMBER))
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def number(rng):
    digits = rng.choice([1, 2, 4, 9, 10])
    significand = rng.choice([rng.randrange(10**digits), 10**digits - 1, 10**digits])
    return Decimal(significand).scaleb(-rng.randrange(5))


def expression(rng, depth, in_sum=False):
    """Without regard to precedence, which each parser must settle for itself."""
    choice = rng.randrange(8 if depth else 3)
    if choice == 0:
        return f"{number(rng):f}"
    if choice <= 2:
        return rng.choice(["a", "b", "c", "rows[]" if in_sum else "count(rows)"])
    if choice == 3 and not in_sum:
        return f"sum(rows[] {rng.choice('+-*/')} {expression(rng, depth - 1, True)})"
    if choice == 4:
        return rng.choice(["-{}", "({})", "abs({})"]).format(expression(rng, depth - 1, in_sum))
    sign = rng.choice("+-*/").center(rng.choice([1, 3]))
    both = sign.join(expression(rng, depth - 1, in_sum) for _ in range(2))
    return rng.choice([both, f"({both})"])


def exactly(text, value):
    source = text.replace("rows[]", "row")

    def compute(node, row=None):
        match node:
            case ast.Constant():
                return Fraction(ast.get_source_segment(source, node))
            case ast.Name(id=name):
                return Fraction(row if name == "row" else value[name])
            case ast.UnaryOp():
                return -compute(node.operand, row)
            case ast.BinOp():
                return OPERATORS[type(node.op)](compute(node.left, row), compute(node.right, row))
            case ast.Call(func=ast.Name(id="sum")):
                return sum((compute(node.args[0], each) for each in value["rows"]), Fraction())
            case ast.Call(func=ast.Name(id="abs")):
                return abs(compute(node.args[0], row))
        return Fraction(len(value["rows"]))

    return compute(ast.parse(source, mode="eval").body)


@pytest.mark.parametrize("seed", range(4))
def test_expressions_have_their_exact_values(apply, seed):
    rng = random.Random(seed)
    for _ in range(80):
        value = {key: number(rng) * rng.choice([1, -1]) for key in "abc"}
        value["rows"] = [number(rng) for _ in range(rng.randrange(6))]
        text = expression(rng, 3)
        try:
            exact = exactly(text, value)
        except ZeroDivisionError:
            [warning] = apply(f"{text} = 0", value, schema=SCHEMA).warnings
            assert "divides by zero" in warning["message"]
            continue
        if max(abs(exact.numerator), exact.denominator) >= 10**60:
            continue
        same = f"{exact.numerator} / {exact.denominator}"
        step = f"{Decimal(10) ** (len(str(int(exact))) - 22):f}"
        checks = [f"{text} {sign} {same}" for sign in ["<", ">", "!=", "=", "<=", ">="]]
        checks += [f"{text} < {same} + {step}", f"{text} > {same} - {step}"]
        warnings = apply(checks, value, schema=SCHEMA).warnings
        assert [warning["message"].split(":")[0] for warning in warnings] == checks[:3], value
        shown = re.search(r"left side is (-?\d+(?:\.\d+)?)(\.\.\.)?", warnings[0]["message"])
        assert abs(Fraction(shown[1]) - exact) <= (Fraction(1, 10**12) if shown[2] else 0)


@pytest.mark.parametrize("rounding", [ROUND_HALF_UP, ROUND_HALF_EVEN])
def test_rounded_invoices_hold_and_a_cent_in_their_sum_does_not(apply, rounding):
    rng = random.Random(rounding)

    def cents(amount):
        return amount.quantize(Decimal("0.01"), rounding)

    for _ in range(40):
        items, unrounded = [], 0
        for _ in range(rng.randrange(1, 12)):
            quantity = Decimal(rng.randrange(1, 400)).scaleb(-rng.choice([0, 1, 3]))
            price = Decimal(rng.randrange(1, 99999)).scaleb(-2)
            items.append({"quantity": quantity, "price": price, "amount": cents(quantity * price)})
            unrounded += quantity * price
        total = sum(item["amount"] for item in items)
        for right in [total, cents(unrounded)]:
            value = {"items": items, "total": right}
            assert not apply([TOTAL, ROW], value, printed(value), plain=True).failed, value
        value = {"items": items, "total": total + Decimal(rng.choice(["0.01", "-0.01"]))}
        assert apply(TOTAL, value, printed(value), plain=True).failed, value
        if abs(value["total"] - unrounded) > Decimal("0.005"):
            assert apply([TOTAL, ROW], value, printed(value), plain=True).failed, value


def test_days_between_dates(apply):
    rng = random.Random(1)
    for _ in range(100):
        a, b = (datetime.date.fromordinal(rng.randrange(1, 3652060)) for _ in range(2))
        days = (b - a).days
        checks = [f"due_date - date = {days}", f"date + {days} = {b}", f"date + {days} < due_date"]
        [warning] = apply(checks, {"date": str(a), "due_date": str(b)}).warnings
        assert warning["message"] == f"{checks[2]}: the left side is {b} and the right side is {b}"
