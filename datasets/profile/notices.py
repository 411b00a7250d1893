"""Announcements of talks, and contracts."""

import textwrap

from bills import address, business
from made_up import (
    Document,
    chance,
    day,
    field,
    maybe,
    name,
    number,
    person,
    pick,
    prose,
    shuffled,
    spell_day,
    word,
)

EVENT_ROLES = ("speaker", "place", "start_time", "end_time")


def clock(minutes: int, style: str) -> str:
    hour, half = (minutes // 60 - 1) % 12 + 1, "am" if minutes < 720 else "pm"
    rest = f":{minutes % 60:02}"
    return {
        "24": f"{minutes // 60}{rest}",
        "bare": f"{hour}{rest}",
        "upper": f"{hour}{rest} {half.upper()}",
        "close": f"{hour}{rest}{half}",
        "dots": f"{hour}{rest} {half[0]}.m.",
        "short": f"{hour}{rest * (minutes % 60 > 0)} {half}",
    }[style]


def room() -> str:
    hall, door = f"{name()} {pick('Hall|Hall|Building|Library|Center')}", number(100, 4999)
    return pick(
        f"{hall} {door}|{hall} {door}|{hall}, Room {door}|Room {door}|{door} {hall}|"
        f"{name()} {door}|{word()[:3].upper()} {door}|"
        f"{name()} Auditorium, {hall}|{name()} Lecture Theatre|Seminar Room {number(1, 9)}|"
        f"Room {door}, {hall}|{hall}|"
        f"{name()} Room in {hall}|{name(2)} Conference Room {hall}|{word()} floor of {name(2)}|"
        f"{word()} auditorium|{name(3)}"
    )


def notice() -> Document:
    speaker = (
        pick("||||Dr. |Prof. |Professor ") + person() + ", Jr." * chance(0.03)
        if chance(0.88)
        else None
    )
    place = room() if chance(0.92) else None
    begins, style = number(18, 38) * 30, pick("24|upper|upper|close|dots|short|bare")
    end = clock(begins + number(2, 4) * 30, style) if chance(0.5) else None
    start = clock(begins, "bare" if end and style != "24" and chance(0.5) else style)
    span = start + (pick(" - | - |-| to | – ") + end if end else "")
    date, weekday = (
        spell_day(day(), pick("%B %d|%d %b %Y|%Y-%m-%d")),
        pick("Monday|Tuesday|Friday|Thu"),
    )
    home = pick(
        f"University of {name()}|{name()} Institute|{name()} Labs|Department of {name()}|{name(2)}"
    )
    posted = f"{spell_day(day(), '%d %b %Y')} {pick('|at ')}{clock(number(400, 1400), '24')}"
    head = maybe(
        0.6, f"From: {person()}", f"{pick('Sent|Date|Posted')}: {posted}", f"Subject: {name(4)}"
    )
    topic = name(6)
    if speaker and chance(0.2):
        topic = pick(f"{speaker} {pick('Lecture|talk')}|{name(2)} Seminar ({speaker.split()[-1]})")
    facts = [(pick("Title|Topic"), topic), (pick("Date|Day"), f"{weekday}, {date}")]
    poster = person()
    facts += [(pick("Posted by|Sent"), f"{poster}{pick(',| on')} {posted}")] * chance(0.35)
    told, kind = [], pick("labels|labels|labels|mixed|mixed|prose|poster")

    def is_labelled() -> bool:
        return kind in ("labels", "poster") or (kind == "mixed" and chance(0.6))

    if speaker and is_labelled():
        facts.append(
            (
                pick("Speaker|Speaker|Who|Presenter"),
                speaker + pick(f"||, {home}| ({home})|\n{' ' * 10}{home}"),
            )
        )
        told += maybe(0.3, f"{speaker} is a member of {home}.")
    elif speaker:
        told.append(
            pick(
                f"{speaker} will speak about {name(3)}.|{speaker} of {home} will present new work.|"
                f"{speaker}, {name(2)} at {home}, will {pick('give a talk|lead the session')}.|"
                f"On {weekday}, {speaker} will talk about {word()} {word()}.|"
                f"We welcome {speaker}, {home}, for a talk.|"
                f"There will be a talk by {speaker} on {name(2)}.|"
                f"Our guest is {speaker} from {home}.|\n\n{speaker}\n{home}\n\n|"
                f"\n\n{name(5)}\nby {speaker}\n\n|"
                f"{home} presents {speaker}, author of {name(2)}.|"
                f"\n\n{name(5)}\n\n{speaker}\n{home}\n\n"
            )
        )
    if is_labelled():
        facts += (
            [("Start", start), ("End", end)]
            if end and chance(0.1)
            else [(pick("Time|Time|When"), pick(f"|||{weekday}, {date}, ") + span)]
        )
        told += maybe(0.3, f"The talk is at {start}.")
    else:
        told.append(
            f"It takes place on {weekday}, {date}{pick(',|')} {'from' if end else 'at'} {span}."
        )
    if place and chance(0.08):
        told.append(
            pick(f"\n\n{weekday}, {date}\n{span}{pick(' |, ')}{place}\n\n|{place} at {start}.")
        )
    elif place and is_labelled():
        facts.append((pick("Place|Location|Where|Venue"), place + pick(f"|||| ({name(2)})")))
    elif place and told and chance(0.6):
        told[-1] = told[-1].rstrip(".") + f" in {pick('|the ')}{place}."
    elif place:
        told.append(
            pick(
                f"It will be held in {place}.|We meet in {place} as usual.|"
                f"Join us at {place}, and bring a friend."
            )
        )
    early = clock(begins - 15, style)
    after = maybe(
        0.35,
        pick(
            f"Refreshments at {early}.|Coffee will be served at {early} in {room()}.|"
            f"Doors open {early}.|Register by {early} on {date}."
        ),
    )
    after += maybe(
        0.5,
        pick(
            f"Host: {person()}|Contact {person()} for appointments.|"
            f"Organised by {person()}, {room()}"
        ),
    )
    after += maybe(0.15, poster)
    width = number(0, 1) * 10
    lines = [
        value if kind == "poster" else f"{key + ':':{width}} {value}"
        for key, value in shuffled(facts)
    ]
    body = " ".join(told + maybe(0.3, f"{person()} has been at {home} since {number(1980, 2020)}."))
    blocks = [
        head,
        maybe(0.5, f"{name(2)} {pick('Seminar|Colloquium|Lecture Series')}"),
        lines,
        [body if "\n" in body else textwrap.fill(body, 72)],
        maybe(0.5, "Abstract"),
        [textwrap.fill(prose(5), 72)],
        after,
    ]
    text = "\n".join(line for block in blocks if block for line in block + maybe(0.8, ""))
    return (
        {role: field("string", role) for role in EVENT_ROLES},
        text,
        dict(zip(EVENT_ROLES, (speaker, place, start, end), strict=True)),
    )


def region() -> str:
    return pick("|||New |North ") + name()


def party(own: str) -> str:
    about = pick(
        f"||, a {region()} corporation|, a company organized under the laws of {region()}|"
        f", with offices at {', '.join(address(0))}"
    )
    return (
        own
        + about
        + pick(f' ("{name()}")| (the "Company")| (“{name()}”)|, hereinafter the Recipient|')
    )


def contract() -> Document:
    style = pick("%B %d, %Y|%d %B %Y|%m/%d/%Y")
    date = day() if chance(0.75) else None
    at_foot = date and chance(0.15)
    spelled = spell_day(date, style) if date and not at_foot else "__________"
    parties = [
        business(0, 0.95).replace(" Inc.", pick(", Inc.| Inc.| Corporation")),
        business(0, 0.95) if chance(0.75) else person(),
    ]
    parties = [own.upper() for own in parties] if chance(0.25) else parties
    law = region() if chance(0.85) else None
    title = pick("Services|License|Confidentiality|Supply|Consulting") + " Agreement"
    dated = pick(
        f'is made as of {spelled}|is entered into on {spelled} (the "Effective Date")|'
        f", dated {spelled}, is|is effective {spelled}|is made and entered into as of {spelled}"
    )
    opening = f"This {title} {dated} {pick('by and between|between')} "
    opening += f"{party(parties[0])}{pick(',|')} and {party(parties[1])}."
    clauses = [prose(3) for _ in range(number(2, 4))] + maybe(0.5, prose(3).upper())
    clauses += maybe(
        0.4,
        pick(
            "It replaces the letter dated |It expires on |This Agreement terminates on |"
            "Reports are due by |The parties met on "
        )
        + spell_day(day(), style)
        + ".",
    )
    clauses += maybe(
        0.4,
        f"The courts of {name()} County, {law or region()} hear all disputes between {name()} and "
        f"{name()}.",
    )
    clauses += maybe(0.4, f"Notices go to {business(0, 1)}, {', '.join(address(0))}.")
    clauses += maybe(
        0.4,
        f"{pick('The|A')} {name()} Agreement {pick('dated|dated as of|of')} "
        f"{spell_day(day(), style)} stays in force.",
    )
    clauses += maybe(
        0.4,
        f"Each party shall obey the laws of {pick('the United States|any place where it works')}.",
    )
    if law:
        clauses.append(
            pick("|Governing Law. ")
            + "This Agreement "
            + pick(
                "is subject to|is governed by|"
                "shall be governed by and construed in accordance with|shall be interpreted under"
            )
            + f" the {pick('|internal ')}laws of "
            f"{pick('|the State of |the State of |the Commonwealth of ')}{law}"
            + pick(
                ".|.|, without regard to its conflict of laws rules.|"
                " applicable to contracts made there."
            )
        )
    signers = (
        parties
        if chance(0.3)
        else [pick("The Company|Recipient|" + name().upper()) for _ in parties]
    )
    foot = [
        own + pick(f"\nBy: {person()}\nTitle: {name(2)}|\nSignature ______\nName\nTitle|")
        for own in signers
    ]
    foot += [f"Date: {spell_day(date, style)}"] if date and at_foot else []
    width = int(pick("80|120|2000"))
    numbered = [f"{index}. {clause}" for index, clause in enumerate(shuffled(clauses), 1)]
    text = pick("\n|\n\n").join(
        [
            *maybe(0.3, f"Schedule {number(1, 9)}"),
            *maybe(0.2, textwrap.fill(prose(2).upper(), width)),
            title.upper(),
            *(textwrap.fill(part, width) for part in [opening, *numbered]),
            *foot,
        ]
    )
    fields = {
        "effective_date": field("date", "effective_date"),
        "jurisdiction": field("string", "jurisdiction"),
        "parties": {"type": "array", "items": {"type": "string"}, "x-role": "party"},
    }
    return (
        fields,
        text,
        {"effective_date": date and str(date), "jurisdiction": law, "parties": parties},
    )
