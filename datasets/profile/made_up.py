"""Fictional names, places and figures, and the random choices that the generators share."""

import datetime
import random
from typing import Any

RANDOM = random.Random(1)
Fields = dict[str, Any]
Document = tuple[Fields, str, Fields]  # the schema's properties, the text and the answer


def pick(choices: str) -> str:
    """One of a list with bars between its items."""
    return RANDOM.choice(choices.split("|"))


def chance(share: float) -> bool:
    return RANDOM.random() < share


def maybe(share: float, *lines: str) -> list[str]:
    return list(lines) if chance(share) else []


def number(low: int, high: int) -> int:
    return RANDOM.randint(low, high)


def shuffled(items: list[Any]) -> list[Any]:
    return RANDOM.sample(items, len(items))


def digits(count: int) -> str:
    return str(number(10 ** (count - 1), 10**count - 1))


def word() -> str:
    parts = "bar|cor|del|fen|gal|hol|jun|kes|lor|mar|nev|ost|pel|quin|ros|sal|tor|ul|ven|wick|za"
    return "".join(pick(parts) for _ in range(number(2, 3)))


def name(most: int = 1) -> str:
    return " ".join(word().title() for _ in range(number(1, most)))


def person() -> str:
    return f"{name()} {pick('A. |M. |R. ') if chance(0.15) else ''}{name()}"


def sentence() -> str:
    small = "the|a|of|in|to|and|for|with|on|is|are|that|this|at|by|not|from|as|will|no|time"
    words = [
        pick(small) if chance(0.45) else name(2) if chance(0.1) else word() + pick("|||||||,")
        for _ in range(number(5, 18))
    ]
    return pick("The|We|This|It|In|Our") + " " + " ".join(words).rstrip(",") + "."


def prose(most: int) -> str:
    return " ".join(sentence() for _ in range(number(1, most)))


def clutter() -> str:
    """A line that no field wants, such as a link, a message's id or a row of codes."""
    parts = [
        pick(
            f"{digits(number(1, 4))}|{digits(2)}|{word()}|{name()}|{word().upper()}|"
            f"{word()}{digits(1)}"
        )
        for _ in range(number(3, 14))
    ]
    joint = pick(".|.|/|-|_| |, |: ")
    return (
        pick(f"|<|http://|{name()}: |X-{name()}: ")
        + joint.join(parts)
        + pick(f"|>|@{word()}.{word()}.org")
    )


def cluttered(text: str) -> str:
    blocks = text.split("\n\n")
    for _ in range(int(pick("0|0|1|2"))):
        blocks.insert(number(0, len(blocks)), clutter())
    return "\n\n".join(blocks)


def day() -> datetime.date:
    return datetime.date(2021, 1, 1) + datetime.timedelta(number(0, 1600))


def spell_day(date: datetime.date, style: str) -> str:
    months = "January February March April May June July August September October November December"
    month = months.split()[date.month - 1]
    return date.strftime(style.replace("%B", month).replace("%b", month[:3]))


def field(kind: str, role: str = "", description: str = "") -> Fields:
    rule: Fields = {"type": ["string" if kind == "date" else kind, "null"]}
    extras = {"format": "date" * (kind == "date"), "x-role": role, "description": description}
    return rule | {key: value for key, value in extras.items() if value}


def side_by_side(left: list[str], right: list[str]) -> list[str]:
    width = max(map(len, left)) + number(4, 16)
    count = max(len(left), len(right))
    padded = zip(left + [""] * count, right + [""] * count, strict=False)
    return [(a.ljust(width) + b).rstrip() for a, b in padded][:count]
