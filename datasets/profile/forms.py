"""Documents whose fields have no role: forms, prose, check boxes and stated options."""

from made_up import (
    Document,
    Fields,
    chance,
    day,
    digits,
    field,
    maybe,
    name,
    number,
    person,
    pick,
    prose,
    sentence,
    shuffled,
    spell_day,
    word,
)


def value_of(kind: str, is_prose: bool = False) -> tuple[str, object]:
    """As it is printed, and as it is answered."""
    if kind == "number":
        cents = number(1, 99999)
        return (f"{cents / 100:.2f}", cents / 100) if chance(0.5) else (str(cents), cents)
    if kind == "date":
        date = day()
        return spell_day(date, "%d %B %Y"), str(date)
    texts = [
        person(),
        name(3),
        name(3),
        f"The {name(2)}",
        f"{name(2)} {name(2)}",
        f"{pick('AB|X|LT')}-{digits(5)}",
        digits(6),
        f"{word()} {word()}",
        f"{number(1, 99)} {name(2)},\n{name(2)}",
        sentence().rstrip("."),
        f"{name()} of {name()}",
    ]
    text = name(3) if is_prose and chance(0.7) else texts[number(0, len(texts) - 1)]
    return text, text


def form() -> Document:
    """A field's name may be its value's label, a part of it or of another's, or nowhere."""
    fields: Fields = {}
    values: Fields = {}
    lines, shared, is_prose = [], word(), chance(0.45)
    for _ in range(number(4, 8)):
        kind, words, hint = pick("string|string|number|date"), [word(), *maybe(0.5, shared)], word()
        printed, value = value_of(kind, is_prose)
        key = "_".join(words)
        fields[key], values[key] = (
            field(kind, "", f"The {hint}, as printed" if kind == "string" else f"The {hint}"),
            value,
        )
        own = " ".join(words)
        label = pick(
            f"{own}|{own}|{own}|{words[0]}|{own} {word()}|{hint}|{word()}|{word()} {word()}"
        )
        if is_prose:
            lines.append(
                pick(
                    f"The {label} is {printed}.|It has {label} {printed} and is {word()}.|"
                    f"{printed} is a {word()} {word()}.|"
                    f"{printed} has {word()} {name()} {word()}.|"
                    f"The {word()} called {printed} {word()} {word()}.|"
                    f"A {word()} {label} {pick('the |')}{printed}, which is {word()}."
                )
                if kind == "string"
                else f"The {label} {pick('is|of|was')} {printed}."
            )
        else:
            lines.append(
                label.title() + pick(": |: |:   |    |\n| ") + printed if chance(0.9) else printed
            )
        lines += maybe(0.25, sentence()) + maybe(
            0.1, f"{word().title()} {own}: {value_of(kind)[0]}"
        )
    return fields, (" " if is_prose else pick("\n|\n|\n\n")).join(shuffled(lines)), values


def mention(option: str, key: str) -> str:
    """Now and then in other words, which only a model can follow."""
    said = (
        option
        if chance(0.75)
        else option + "ly"
        if chance(0.25)
        else f"{option.split()[0]} {word()}"
        if chance(0.8)
        else word()
    )
    return pick(
        f"It is {said}.|It has a {said} {key}.|Its {key} is {said}.|A {said} {word()} is there."
    )


def stated_option(key: str, is_stated: bool) -> tuple[Fields, list[str], object]:
    options = [" ".join(word() for _ in range(int(pick("1|1|2")))) for _ in range(number(2, 5))]
    value = options[0] if chance(0.6) or not is_stated and chance(0.8) else None
    lines = [mention(value, key)] if value and (is_stated or chance(0.3)) else []
    decoy = pick(
        f"It is not {options[1]}.|It is by the {name()} {options[1].title()} {name()}.|"
        f"Its {word()} is {options[1]}."
    )
    lines += (
        maybe(0.12, decoy)
        + maybe(0.15, f"Its {word()} is {options[-1]}.")
        + maybe(0.1, f"It is {options[1].split()[-1]} {word()}." if " " in options[1] else "")
    )
    if value and chance(0.15):
        lines = [
            "\n"
            + pick("\n|  ").join(
                f"[{'x' if option == value else ' '}] {option}" for option in shuffled(options)
            )
            + "\n"
        ]
    return {"enum": [*options, None]}, lines, value


def stated_boolean(words: str, is_stated: bool) -> tuple[Fields, list[str], object]:
    value = chance(0.55)
    said = words if chance(0.7) else f"{word()} {words.split()[-1]}" if chance(0.75) else word()
    yes, box = (
        pick("Yes|yes") if value else pick("No|no"),
        pick("[x]|☒") if value else pick("[ ]|☐"),
    )
    # Prose may deny a thing in words that no list has.
    denial = "" if value else pick("not |not |no |not very |non-|" + word() + " ")
    line = pick(
        f"It is {denial}{said}.|It is {denial}{said}.|A {denial}{said} {word()} is there.|"
        f"\n{said}: {yes}\n|\n{box} {said}\n|\n{said} {box}\n"
    )
    if chance(0.35):
        return (
            {"type": ["boolean", "null"] if is_stated else "boolean"},
            [],
            None if is_stated else value,
        )
    return {"type": ["boolean", "null"] if is_stated else "boolean"}, [line], value


def options() -> Document:
    fields: Fields = {}
    values: Fields = {}
    lines = [prose(2)]
    for _ in range(5):
        is_stated, words = chance(0.6), " ".join(word() for _ in range(number(1, 2)))
        rule, said, value = (stated_option if chance(0.6) else stated_boolean)(words, is_stated)
        key = words.replace(" ", "_")
        fields[key], values[key] = rule | {"description": "Null if not stated" * is_stated}, value
        lines += said
    if chance(0.3):
        signs = {"EUR": "€", "GBP": "£", "INR": "₹", "CHF": "CHF "}
        fields["currency"], values["currency"] = {"enum": list(signs)}, pick("|".join(signs))
        lines += maybe(0.9, f"It costs {signs[values['currency']]}{number(1, 99)}.00.")
    return fields, " ".join(shuffled(lines)), values
