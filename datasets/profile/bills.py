"""Invoices and till receipts, in several languages and layouts."""

import datetime

from made_up import (
    Document,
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
    shuffled,
    side_by_side,
    spell_day,
    word,
)

# The last language's labels are unknown to the profile, which must then go by places and sums.
LABELS = {
    "title": [
        "Invoice|INVOICE|Tax Invoice|TAX INVOICE",
        "Rechnung|RECHNUNG",
        "Facture|FACTURE",
        "Factura",
        "Factuur",
        "Lasku",
    ],
    "number": [
        "Invoice No.|Invoice number|Invoice #|Invoice|Inv No|Number|No.",
        "Rechnungsnummer|Rechnungs-Nr.|Rechnung Nr.|Belegnummer",
        "Facture n°|N° de facture|Numéro",
        "Factura nº|Número",
        "Factuurnummer",
        "Laskun tunnus",
    ],
    "date": [
        "Date|Invoice date|Issued|Date of issue",
        "Datum|Rechnungsdatum|Belegdatum",
        "Date|Date de facture",
        "Fecha",
        "Factuurdatum|Datum",
        "Päiväys",
    ],
    "due": [
        "Due date|Due|Payment due|Pay by",
        "Fällig am|Zahlbar bis",
        "Échéance|Date d'échéance",
        "Vencimiento",
        "Vervaldatum",
        "Eräpäivä",
    ],
    "other_date": [
        "Order date|Delivery date|Shipped|Period",
        "Lieferdatum|Leistungsdatum|Bestelldatum",
        "Date de livraison",
        "Fecha del pedido",
        "Orderdatum",
        "Toimitus",
    ],
    "other_number": [
        "Order No.|PO number|Customer No.|Account|Your ref",
        "Kundennummer|Bestellnummer|Auftrag Nr.",
        "N° client|Commande n°",
        "Pedido|Cliente nº",
        "Klantnummer|Ordernummer",
        "Viite",
    ],
    "seller": [
        "From|Seller|Supplier",
        "Verkäufer|Rechnungsersteller",
        "Vendeur",
        "Proveedor",
        "Leverancier",
        "Myyjä",
    ],
    "customer": [
        "Bill to|Billed to|Sold to|Customer|To|Invoice to",
        "Rechnungsempfänger|Käufer|Kunde",
        "Client|Acheteur",
        "Cliente",
        "Klant",
        "Ostaja",
    ],
    "columns": [
        "Description,Qty,Price,Amount|Item,Qty,Unit price,Total",
        "Artikel,Menge,Preis,Gesamt",
        "Désignation,Qté,Prix,Total HT",
        "Concepto,Uds,Precio,Importe",
        "Artikel,Aantal,Prijs,Totaal",
        "Tuote,Kpl,Hinta,Arvo",
    ],
    "net": [
        "Subtotal|Sub total|Net|Total excl. VAT|Total before tax|Net amount|Total net|Total",
        "Zwischensumme|Summe netto|Nettobetrag|Positionssumme|Gesamt netto (zzgl. MwSt.)",
        "Total HT|Sous-total",
        "Base imponible|Subtotal",
        "Subtotaal|Totaal excl. BTW",
        "Veroton",
    ],
    "tax": [
        "VAT|Tax|Sales tax|GST|Total VAT|Total tax|VAT amount",
        "MwSt.|USt.|Umsatzsteuer|Steuerbetrag|Summe MwSt.",
        "TVA|Total TVA",
        "IVA",
        "BTW",
        "Vero",
    ],
    "total": [
        "Total|Total|Grand total|Amount due|Total due|Total incl. VAT|Invoice total|"
        "Total payable|Amount",
        "Gesamtbetrag|Rechnungsbetrag|Summe brutto|Bruttosumme|Gesamt (inkl. MwSt.)|Summe",
        "Total TTC|Net à payer",
        "Total|Total a pagar",
        "Totaal|Totaal incl. BTW|Te betalen",
        "Maksettava",
    ],
    "paid": [
        "Paid|Deposit received|Less payment",
        "Anzahlung",
        "Acompte",
        "Pagado",
        "Betaald",
        "Maksettu",
    ],
    "rest": [
        "Balance due|Balance|Amount due",
        "Zahlbetrag|Restbetrag",
        "Reste à payer",
        "Pendiente",
        "Te betalen",
        "Jäljellä",
    ],
    "party": [
        "ID,Name,Address",
        "Nummer,Name,Anschrift",
        "Identifiant,Nom,Adresse",
        "Código,Nombre,Dirección",
        "Nummer,Naam,Adres",
        "Tunnus,Nimi,Osoite",
    ],
    "reference": [
        "As per your order no. {} of {}|Related invoice {} dated {}|Delivery note {} of {}",
        "Rechnung gemäß Auftrag Nr. {} vom {}|Zu Lieferschein Nr. {} vom {}",
        "Selon commande n° {} du {}|N° de facture d'origine : {} du {}",
        "Según pedido nº {} del {}",
        "Volgens order {} van {}",
        "Tilaus {} {}",
    ],
    "form": [
        "Ltd|Ltd.|Inc.|LLC|Pty Ltd|Limited|& Co.|Pte Ltd|Co. Ltd",
        "GmbH|AG|GmbH & Co. KG",
        "SARL|SAS|S.A.",
        "S.L.|S.A.",
        "B.V.|N.V.",
        "Oy|Tmi",
    ],
    "country": [
        "United Kingdom|USA|Australia",
        "Deutschland",
        "France",
        "España",
        "Nederland",
        "Suomi",
    ],
}
ROLES = {
    "total": "number",
    "tax": "number",
    "date": "date",
    "due_date": "date",
    "document_number": "string",
    "issuer": "string",
    "address": "string",
    "customer": "string",
    "customer_address": "string",
}


def label(key: str, language: int) -> str:
    return pick(LABELS[key][language])


def business(language: int, has_form: float) -> str:
    trade = "Trading|Supplies|Market|Restaurant|Hardware|Cafe|Services|Books|Store|Enterprise"
    parts = [
        *maybe(0.06, pick("The|K J|24|Cafe")),
        name(2),
        *maybe(0.08, f"& {name()}|({name()})".split("|")[number(0, 1)]),
    ]
    parts += maybe(0.35, pick(trade)) + maybe(0.2, name())
    return " ".join(parts + maybe(has_form, label("form", language)))


def address(language: int) -> list[str]:
    house, town = number(1, 240), name(2)
    if language > 0:
        streets = [
            f"{name()}{pick('straße|weg|allee|ring')} {house}",
            f"{house} {pick('rue|avenue|impasse')} {name(2)}",
            f"Calle {name(2)}, {house}",
            f"{name()}{pick('straat|kade')} {house}",
            f"{name()}tie {house}",
        ]
        return [
            streets[language - 1],
            f"{digits(number(4, 5))} {town}",
            *maybe(0.25, label("country", language)),
        ]
    street = f"{name(2)} {pick('Street|Road|Avenue|Lane|St|Rd|Drive|Close|Walk')}"
    street += pick(f" {number(1, 30)}/{number(1, 9)}| {number(1, 9)}-{number(10, 30)}") * chance(
        0.15
    )
    first = pick(
        f"{house} {street}|{house} {street}|No. {house}, {street}|"
        f"{house}, {street} {number(1, 30)}|"
        f"{pick('Unit|Lot|Plot|Suite')} {house}{pick('||A|-2')}, {street}|"
        f"No. {house} & {house + 2}, {name(3)}"
    )
    last = pick(
        f"{town} {pick('LS|BN|G')}{number(1, 20)} {number(1, 9)}AP|"
        f"{town}, {pick('OR|NE|VT')} {digits(5)}|"
        f"{town} {digits(6)}|{digits(5)} {town}|{digits(5)} {town}, {name(2)}|"
        f"{town} NSW {digits(4)}|{town}"
    )
    lines = [
        *maybe(
            0.15,
            pick(f"Level {number(1, 9)}, {name(2)}|{name()} House|Ground Floor, {name()} Mall"),
        ),
        first,
    ]
    lines += [*maybe(0.35, name(3)), *maybe(0.1, f"{name()} {number(1, 12)}"), last]
    lines += maybe(0.25, pick(f"{name(2)}|{label('country', 0)}"))
    if chance(0.4):
        lines = [line + "," * chance(0.8) for line in lines[:-1]] + [lines[-1] + "." * chance(0.5)]
    return lines


def rewrap(lines: list[str], share: float) -> list[str]:
    """Joins some lines to the ones before them."""
    joined = lines[:1]
    for line in lines[1:]:
        if chance(share):
            joined[-1] += pick(" | |" if joined[-1].endswith(",") else ", |, | | - |,") + line
        else:
            joined.append(line)
    return joined


def contacts() -> list[str]:
    key = pick(f"{name()} no.|{name()}nummer|Number|ID|Nr.") + pick(": |:    | ")
    phone = pick(
        f"0{digits(2)}-{digits(7)}|({digits(3)}) {digits(3)}-{digits(4)}|"
        f"+{digits(2)} {digits(4)} {digits(5)}"
    )
    return shuffled(
        maybe(
            0.6, pick("Tel: |Tel. |Phone |Tel : |T |Ph: |") + phone + f" Fax: {phone}" * chance(0.2)
        )
        + maybe(0.2, key + code())
        + maybe(0.25, pick(f"www.{word()}.com|info@{word()}.com|Email: {word()}@{word()}.net"))
        + maybe(
            0.5,
            pick("VAT No: |GST Reg No. |Tax ID: |ABN |USt-IdNr. DE|(VAT ID ")
            + digits(number(8, 11)),
        )
    )


def code() -> str:
    return pick(
        f"{digits(number(3, 9))}|{digits(6)}|INV-{digits(4)}|{digits(4)}/{digits(3)}|R{digits(7)}|"
        f"RE-2024-{digits(4)}|CS {digits(5)}|F{digits(2)}-{digits(2)}|"
        f"{word()}_{digits(number(1, 4))}|"
        f"{pick('inv|bill|' + word())}_{pick('no|' + word())}_{digits(number(1, 3))}"
    )


def money(cents: int, language: int) -> str:
    text = f"{cents / 100:,.2f}"
    return text if language == 0 else text.translate(str.maketrans(",.", ".,"))


def pairs(rows: list[tuple[str, str]], colon: str) -> list[str]:
    """Labels beside their values, or above them."""
    if chance(0.12):
        return ["".join(row[part].ljust(34) for row in rows).rstrip() for part in (0, 1)]
    if chance(0.08):
        return [part for row in rows for part in row]
    width = max(len(key) for key, _ in rows) + number(3, 20) if chance(0.5) else 0
    return [f"{(key + colon).ljust(width)} {value}".strip() for key, value in rows]


def goods(language: int, columns: str, gap: str) -> tuple[list[str], int]:
    lines, net = (
        maybe(0.8, gap.join(part.ljust(12 * len(gap[1:2])) for part in columns.split(","))),
        0,
    )
    for _ in range(number(1, 6)):
        count, price = number(1, 4) if chance(0.5) else 1, number(5, 900) * number(1, 20)
        cells = [name(3), str(count), money(price, language), money(count * price, language)]
        cells = cells if count > 1 or chance(0.6) else [cells[0], cells[3]]
        lines += [
            gap.join(cell.ljust(12 * len(gap[1:2])) for cell in cells).rstrip(),
            *maybe(0.15, f"{digits(number(4, 12))} {name(2)}"),
        ]
        net += count * price
    return lines, net


def totals(net: int, language: int) -> tuple[list[str], int, int | None]:
    rate, sign = int(pick("5|7|10|19|20|21")), pick("||€ |$|EUR ")
    rows = []
    if chance(0.2):
        extra = number(2, 30) * 50
        rows += [(label("net", language), net), (pick("Shipping|Freight|" + name()), extra)]
        net += extra
    tax = net * rate // 100 if chance(0.85) else None
    total = net + (tax or 0)
    rows += [(label("net", language), net)] * (tax is not None or chance(0.3))
    if tax and chance(0.15):
        heads = [label(key, language) for key in ("net", "tax", "total")]
        table = [heads, [money(cents, language) for cents in (net, tax, total)]]
        return ["".join(cell.rjust(30) for cell in row) for row in table], total, tax
    spelled = [(key, sign + money(cents, language)) for key, cents in rows]
    if tax:
        base = money(net, language) + "    " if chance(0.15) else ""
        spelled.append(
            (
                label("tax", language) + pick(f"| {rate}%| ({rate}%)| {rate} %"),
                base + sign + money(tax, language),
            )
        )
    spelled.append((label("total", language), sign + money(total, language)))
    if chance(0.2):
        paid = total if chance(0.4) else total // 300 * 100
        spelled += [
            (label("paid", language), sign + money(paid, language)),
            (label("rest", language), sign + money(total - paid, language)),
        ]
    return pairs(spelled, pick("|:")), total, tax


def answer(text: list[str], values: dict[str, object]) -> Document:
    return {key: field(ROLES[key], key) for key in values}, "\n".join(text), values


def party_rows(heading: str, own: str, lines: list[str], language: int) -> list[str]:
    """A party as a form gives it: a heading, and then labelled rows."""
    keys = label("party", language).split(",")
    rows = [(f"{keys[0]}:", code())] * chance(0.5) + [(f"{keys[1]}:", own)]
    rows += [(pick("Contact:|Attn:|Kontakt:"), person())] * chance(0.25)
    rows += [(f"{keys[2]}:" * (index == 0), line) for index, line in enumerate(lines)]
    return [heading, *(f"{key:20}{value}" for key, value in rows), *contacts()]


def invoice() -> Document:
    language = int(pick("0|0|0|0|1|1|1|2|2|3|4|5"))
    style = pick("%d.%m.%Y|%d/%m/%Y|%Y-%m-%d" + "|%d %B %Y|%B %d, %Y" * (language == 0))
    issuer, customer = (
        business(language, 0.75),
        business(language, 0.8) if chance(0.7) else person(),
    )
    ours, theirs, issued, own = address(language), address(language), day(), code()
    due = issued + datetime.timedelta(number(7, 45)) if chance(0.55) else None
    title = maybe(0.8, label("title", language))
    facts = [(label("date", language) if chance(0.9) else f"{name()},", spell_day(issued, style))]
    facts += [(label("due", language), spell_day(due, style))] if due else []
    others = [(label("other_number", language), code()) for _ in range(number(0, 2))]
    others += [
        (
            label("other_date", language),
            spell_day(issued - datetime.timedelta(number(0, 20)), style),
        )
    ] * chance(0.4)
    others += [
        (pick(f"{name()} no.|{name()}nummer|Nr.|Number|Reference|N° {word()}"), code())
    ] * chance(0.4)
    facts += others
    if chance(0.28):
        title = [
            f"{label('title', language)}{pick(f'||| ({word()})| ({digits(3)})')} "
            f"{pick('No. |Nr. |n° |#|')}{own}"
        ]
        if chance(0.45):
            title[0] += f" {pick('of|dated|vom|du|-')} {spell_day(issued, style)}"
            facts = facts[chance(0.7) :] or others or [(name(), word())]
    else:
        facts.insert(0, (label("number", language), own))
    facts += [(pick("Original invoice|Previous invoice no.|Replaces invoice"), code())] * chance(
        0.06
    )
    facts_block = pairs(shuffled(facts) if chance(0.35) else facts, pick(":|:|"))
    headed = chance(0.2)
    seller = [label("seller", language) + pick(":|")] * headed + [
        issuer,
        *rewrap(ours, pick_share()),
        *contacts(),
    ]
    buyer = maybe(0.7 + headed, label("customer", language) + pick(":|")) + [
        customer,
        *maybe(0.15, pick("Attn: |z. Hd. |") + person()),
        *rewrap(theirs, pick_share()),
    ]
    if len(buyer) > 2 and buyer[0].endswith(":") and chance(0.3):
        buyer[:2] = [" ".join(buyer[:2])]
    if chance(0.12):
        headed = True
        seller = party_rows(label("seller", language), issuer, ours, language)
        buyer = party_rows(label("customer", language), customer, theirs, language)
    earlier = spell_day(issued - datetime.timedelta(number(1, 90)), style)
    remark = maybe(0.25, label("reference", language).format(code(), earlier))
    edition = maybe(
        0.15, f"{name()} {pick('Version|Rev.')} {number(1, 9)}.0 {pick('vom|of|-')} {earlier}"
    )
    layouts = [
        [seller, title, facts_block, buyer],
        [title, seller, buyer, facts_block],
        [seller, buyer, title, facts_block],
        [side_by_side(seller, title + facts_block), buyer],
        [seller, side_by_side(buyer, facts_block), title],
        [title, side_by_side(seller, buyer), facts_block],
        [side_by_side([*title, "", *buyer], seller), facts_block],
        [title, facts_block, seller, buyer],
        [buyer, title, facts_block],
    ]
    layout = number(0, len(layouts) - 1)
    items, net = goods(language, label("columns", language), "   ")
    sums, total, tax = totals(net, language)
    foot = maybe(0.5, prose(2)) + maybe(
        0.5,
        f"{pick('Bank: ' + name() + ' Bank AG|Bank ' + name())}   IBAN DE{digits(2)} {digits(4)} "
        f"{digits(4)} {digits(4)}",
    )
    foot += maybe(0.15, f"{name()} {money(number(1, 90) * 100000, language)} EUR") + maybe(
        0.15, f"{name(2)} {spell_day(day(), style)}"
    )
    foot += rewrap(seller[headed:], 0.6) if layout == len(layouts) - 1 else maybe(0.2, issuer)
    foot += maybe(0.2, pick(f"{label('title', language)} {own} - 1/1|{name(2)}: {own}"))
    blocks = [edition, *layouts[layout], remark, items, sums, foot]
    return answer(
        [line for block in blocks for line in block + maybe(0.75, "")],
        {
            "total": total / 100,
            "tax": tax and tax / 100,
            "date": str(issued),
            "due_date": due and str(due),
            "document_number": own,
            "issuer": issuer,
            "address": " ".join(ours),
            "customer": customer,
            "customer_address": " ".join(theirs),
        },
    )


def pick_share() -> float:
    return float(pick("0|0|0|0.3|1"))


def till_sums(net: int) -> tuple[list[tuple[str, str]], int, int | None]:
    rate, kind = int(pick("5|6|8|10|20")), pick("Tax|VAT|GST")
    rows = [(pick("Total qty|Total items|Items"), str(number(1, 9)))] * chance(0.3)

    def add(labels: str, cents: int) -> None:
        rows.append((pick(labels), money(cents, 0)))

    if chance(0.25):
        add("Subtotal|Total|Gross amount", net)
        cut = net * number(0, 2) // 10
        add("Discount|Total discount|Savings", cut)
        net -= cut
    tax, is_added = net * rate // 100, chance(0.55)
    total = net + tax * is_added
    if is_added:
        add(f"Subtotal|Sub Total|Total (excl. {kind})|Total sales excluding {kind}|Amount", net)
        add(f"{kind}|{kind} {rate}%|Total {kind}|{kind} @ {rate}%|{kind} payable", tax)
    elif chance(0.4):
        add("Subtotal|Sub-total", net)
    final = "Total|Total|Total|Grand Total|Total due|"
    final += f"Total incl. {kind}|Total amount|Net total|Amount due|"
    final += f"Total (inclusive of {kind})|To pay"
    if chance(0.35):
        add(f"Total|Total incl. {kind}|Total amount|Subtotal", total)
        add("Rounding|Round off|Rounding adj", round(total / 5) * 5 - total)
        total, final = (
            round(total / 5) * 5,
            "Total|Rounded total|Total payable|Net total|Grand total|Final total|Total rounded",
        )
    add(final if chance(0.93) else name(), total)
    if chance(0.7):
        given = total if chance(0.25) else (total // 1000 + number(1, 4)) * 1000
        add("Cash|Cash|Cash tendered|Paid|Total paid|Tender|Payment", given)
        add("Change|Change due", given - total)
    elif chance(0.8):
        add("Visa|Card|Mastercard|Debit", total)
    is_stated = is_added or chance(0.6)
    if is_stated and not is_added:
        tax = total * rate // (100 + rate)
        add(f"{kind} included|Includes {kind} {rate}%|{kind} @ {rate}% included in total", tax)
    if is_stated and chance(0.35):
        split = f"{money(total - tax, 0)} {money(tax, 0)}"
        rows += [
            (f"{kind} summary Amount Tax", ""),
            (f"A {rate}%", split),
            *[("Total", split)] * chance(0.5),
        ]
    if chance(0.1):
        add("Total savings|Points balance|You saved", number(1, 9000))
    return rows, total, tax if is_stated else None


def receipt() -> Document:
    issuer, ours, issued, own = business(0, 0.5), address(0) * chance(0.94), day(), code()
    has_number, has_date, has_customer = chance(0.85), chance(0.96), chance(0.1)
    style = pick("%d/%m/%Y|%d/%m/%y|%d-%m-%Y|%d %b %Y|%m/%d/%Y|%Y-%m-%d")
    registration = pick(
        f"({digits(7)})|({digits(6)}-{pick('A|K')})|Co. No. {digits(7)}|Reg No: {digits(8)}|"
        f"(Company No {digits(6)})"
    )
    head = maybe(0.15, pick(f"Welcome|Receipt|*** COPY ***|{digits(4)}|Tax invoice|Thank you"))
    has_brand = any(issuer.endswith(form) for form in LABELS["form"][0].split("|")) and chance(0.25)
    head += [name(2)] * has_brand
    head += [f"{issuer} {registration}"] if chance(0.3) else [issuer, *maybe(0.35, registration)]
    head += maybe(0.1, pick(f"{name(2)} branch|Trading as {name(2)}|{name(3)}")) + maybe(
        0.1, f"VAT No: {digits(9)}"
    )
    head += (
        rewrap(ours, float(pick("0|0.3|0.5")))
        + contacts()
        + maybe(0.5, pick("Tax Invoice|Receipt|Cash Sale|Sales receipt|-------"))
    )
    clock = f"{number(7, 22)}:{number(10, 59)}"
    dated = (
        pick("Date: |Date : |Date ||")
        + spell_day(issued, style)
        + pick(f"| {clock}| Time: {clock}")
    )
    dated = dated if has_date else clock
    facts = [
        *[pick("Receipt No: |Invoice No : |Receipt #|Bill no. |Inv: ") + own] * has_number,
        *maybe(0.5, f"Cashier: {name()}"),
        *maybe(0.3, f"{pick('Table|Till|Order')} {number(1, 40)}"),
    ]
    at_foot = chance(0.25)
    facts = rewrap(shuffled(facts + [dated] * (not at_foot)), 0.15)
    facts += [business(0, 0.9), *address(0)] * (has_customer and bool(ours))
    gap = pick(" | |    ")
    items, net = goods(0, "Item,Qty,Price,Amount", gap)
    rows, total, tax = till_sums(net)
    colon, sign = pick("||:| :"), pick("|||$|£|USD ")
    sums = [f"{key}{colon}{gap}{sign * ('.' in value)}{value}".rstrip() for key, value in rows]
    foot = (
        [dated] * at_foot
        + maybe(0.7, pick("Thank you|Thank you, please come again|Keep this receipt"))
        + maybe(0.3, prose(1))
    )
    foot += maybe(
        0.15,
        f"{pick('Valid until|Return by|Points expire')} "
        f"{spell_day(issued + datetime.timedelta(30), style)}",
    )
    spaced = float(pick("0|0|0.7"))
    lines = [
        line for block in (head, facts, items, sums, foot) for line in block + maybe(spaced, "")
    ]
    return answer(
        [line.upper() for line in lines] if chance(0.55) else lines,
        {
            "total": total / 100,
            "tax": tax and tax / 100,
            "date": str(issued) if has_date else None,
            "document_number": own if has_number else None,
            "issuer": issuer,
            "address": " ".join(ours) or None,
        }
        | (
            {"customer": None, "customer_address": None} if not has_customer and chance(0.2) else {}
        ),
    )
