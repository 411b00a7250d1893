"""Writes bank statements in several layouts, with a schema and golden values."""

import argparse
import datetime
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROWS_A_PAGE = 38
KINDS = ["CARD PAYMENT", "DIRECT DEBIT", "TRANSFER TO", "STANDING ORDER", "POS", "ONLINE"]
PAYEES = [
    "Harbour Grocers",
    "Northline Rail",
    "Elm Street Pharmacy",
    "City Water",
    "Bright & Sons Hardware",
    "Cafe 21",
    "Parkway Fuel",
    "Oak Insurance Ltd",
    "Metro Telecom",
    "The Corner Bakery",
    "Lakeside Gym",
    "Books-R-Us",
]
INCOME = ["SALARY Fenwick Mills", "REFUND Metro Telecom", "INTEREST", "TRANSFER FROM Savings"]
SCHEMA = {
    "type": "object",
    "properties": {
        "account_number": {"type": "string"},
        "transactions": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {
                    "date": {"type": "string", "format": "date"},
                    "description": {"type": "string"},
                    "amount": {"type": "number", "description": "Negative for money paid out"},
                },
                "required": ["date", "description", "amount"],
            },
        },
        "closing_balance": {"type": "number"},
    },
    "required": ["account_number", "transactions", "closing_balance"],
}


@dataclass(frozen=True)
class Entry:
    day: datetime.date
    description: str
    cents: int
    balance: int


def english(cents: int) -> str:
    return f"{cents / 100:,.2f}"


def german(cents: int) -> str:
    return english(cents).translate(str.maketrans(",.", ".,"))


def aligned(date: str, text: str, amount: str, balance: str) -> str:
    return f"{date:<12}{text:<46}{amount:>12}{balance:>14}"


def two_columns(date: str, text: str, out: str, paid_in: str, balance: str) -> str:
    return f"{date:<13}{text:<46}{out:>11}{paid_in:>11}{balance:>13}"


@dataclass(frozen=True)
class Layout:
    header: str
    row: Callable[[Entry], str]
    money: Callable[[int], str] = english
    has_pages: bool = True


LAYOUTS = {
    "aligned": Layout(
        aligned("Date", "Description", "Amount", "Balance"),
        lambda e: aligned(f"{e.day:%d/%m/%Y}", e.description, english(e.cents), english(e.balance)),
    ),
    "columns": Layout(
        two_columns("Date", "Description", "Paid out", "Paid in", "Balance"),
        lambda e: two_columns(
            f"{e.day:%d %b %Y}",
            e.description,
            english(-e.cents) if e.cents < 0 else "",
            english(e.cents) if e.cents > 0 else "",
            english(e.balance),
        ),
    ),
    "markdown": Layout(
        "| Date | Description | Amount |\n| --- | --- | --- |",
        lambda e: f"| {e.day} | {e.description} | {e.cents / 100:.2f} |",
        has_pages=False,
    ),
    "semicolons": Layout(
        "Date;Description;Amount;Balance",
        lambda e: f"{e.day:%d.%m.%Y};{e.description};{german(e.cents)};{german(e.balance)}",
        german,
        has_pages=False,
    ),
    "plain": Layout(
        "Date Description Amount",
        lambda e: f"{e.day:%m/%d/%Y} {e.description} {english(e.cents)}",
    ),
    "blocks": Layout(
        "Transactions",
        lambda e: f"\nDate: {e.day}\nDescription: {e.description}\nAmount: {english(e.cents)}",
    ),
}


def make_entries(chance: random.Random, count: int, balance: int) -> list[Entry]:
    """One entry in thirty is the same as the one before it."""
    day = datetime.date(2025, chance.randint(1, 12), chance.randint(1, 28))
    entries: list[Entry] = []
    for _ in range(count):
        if entries and chance.randrange(30) == 0:
            description, cents = entries[-1].description, entries[-1].cents
        else:
            day += datetime.timedelta(chance.choice([0, 0, 1, 1, 2]))
            is_income = chance.randrange(6) == 0
            description = f"{chance.choice(KINDS)} {chance.choice(PAYEES)}"
            description = chance.choice(INCOME) if is_income else description
            description += chance.choice(["", "", f" {chance.randint(1000, 99999)}"])
            cents = chance.randint(500, 250000) if is_income else -chance.randint(150, 45000)
        balance += cents
        entries.append(Entry(day, description, cents, balance))
    return entries


def make_statement(layout: Layout, count: int, seed: str) -> tuple[str, dict[str, Any]]:
    """The text, and its golden value."""
    chance = random.Random(seed)
    account, opening = str(chance.randint(10**7, 10**8 - 1)), chance.randint(10**5, 10**6)
    entries = make_entries(chance, count, opening)
    pages = -(-count // ROWS_A_PAGE)
    lines = ["Tarnwick Savings Bank", "Statement of account", f"Account number: {account}"]
    lines += [f"Statement date: {entries[-1].day:%d %B %Y}"]
    lines += [f"Opening balance: {layout.money(opening)}", "", layout.header]
    for index, entry in enumerate(entries):
        if layout.has_pages and index > 0 and index % ROWS_A_PAGE == 0:
            carried = layout.money(entries[index - 1].balance)
            lines += ["", f"Balance carried forward {carried}"]
            lines += [f"Page {index // ROWS_A_PAGE} of {pages}", "\fTarnwick Savings Bank", ""]
            lines += [layout.header, f"Balance brought forward {carried}"]
        lines.append(layout.row(entry))
    lines += ["", f"Closing balance: {layout.money(entries[-1].balance)}", ""]
    rows = [
        {"date": str(entry.day), "description": entry.description, "amount": entry.cents / 100}
        for entry in entries
    ]
    closing = entries[-1].balance / 100
    return "\n".join(lines), {
        "account_number": account,
        "transactions": rows,
        "closing_balance": closing,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[15, 150, 1500])
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    (options.folder / "docs").mkdir(parents=True)
    (options.folder / "schema.json").write_text(json.dumps(SCHEMA, indent=2) + "\n")
    with (options.folder / "golden.jsonl").open("w") as golden:
        for layout in options.layouts:
            for count in options.rows:
                name = f"{layout}-{count}"
                text, data = make_statement(LAYOUTS[layout], count, f"{options.seed} {name}")
                (options.folder / "docs" / f"{name}.txt").write_text(text)
                print(json.dumps({"id": name, "data": data}), file=golden)


if __name__ == "__main__":
    main()
