"""Where documents start, as `extract read --split` shows it."""

import json
import random
import subprocess

import pytest

ACME = "Acme Supplies Ltd\n12 Harbour Road, Leeds\nTel 0113 496 0000\n"
FJORD = "Fjord Tools GmbH\nHafenstraße 4, 20457 Hamburg\nwww.fjord.example\n"
ITEMS = "Description   Qty   Amount\nRope   2   25.00\nAnchor   1   80.00\n"
PROSE = "The parties shall keep all of it in confidence, and return it on request.\n" * 8


def invoice(number, head=ACME, date="14.03.2025", end="Total   105.00\n"):
    label = f"Invoice no: {number}\n" if number else ""
    return f"{head}INVOICE\n{label}Date: {date}\n{ITEMS}{end}"


def statement(month, page):
    return f"{ACME}Statement of account\nDate: 28.{month}.2025\n{page}"


def rows(first, count):
    return "".join(f"Invoice {first + i}   03.03.2025   12.00\n" for i in range(count))


def letter(name, day):
    return f"{ACME}{day} May 2025\nDear {name},\n{PROSE}Yours sincerely,\nA. Clerk\n"


def till(total):
    return f"CORNER SHOP\nMilk 1.20\nTOTAL {total}\nCASH 20.00\n"


CONTRACT = f"SUPPLY AGREEMENT\nThis agreement is made between A and B.\n{PROSE}"
SIGNED = f"{PROSE}IN WITNESS WHEREOF\nBy: A. Clerk\n"
BALANCES = "Opening balance   10.00\n" + rows(100, 3) + "Closing balance   46.00\n"

# Each case is a list of documents, and each of those a list of pages.
CASES = {
    "numbers": [[invoice("A-1001")], [invoice("A-1002")], [invoice("A-1003")]],
    "bare headings": [[f"Invoice {n}\n{ITEMS}Total 105.00\n"] for n in (1001, 1002)],
    "number below its label": [
        [f"{FJORD}Rechnungsnummer   Datum\n{n}           01.02.2025\nGesamt 9,00\n"]
        for n in ("R-4711", "R-4712")
    ],
    "total on the second page": [
        [invoice(n, end="Carried forward   105.00\n"), "Brought forward   105.00\nTotal 105.00\n"]
        for n in (1001, 1002)
    ],
    "numbering restarts": [
        [f"{name}\n{PROSE}Seite 1/2\n", f"{PROSE}Seite 2/2\n"] for name in ("Nord", "Süd")
    ],
    "numbered throughout": [[invoice(1000 + n) + f"Page {n} of 3\n"] for n in (1, 2, 3)],
    "issuer changes": [[invoice(None)], [invoice(None, FJORD, end="Total 7.00\n")]],
    "date changes": [[invoice(None)], [invoice(None, date="15.04.2025")]],
    "two issuers use one number": [
        [invoice(1001)],
        [invoice(1001, FJORD, "02.01.2025", "Total 7.00\n")],
    ],
    "label with a gap": [[f"Rechnung  Nr. {n}\n{ITEMS}Gesamt 9,00\n"] for n in (1001, 1002)],
    "one number on two days": [
        [invoice(1001, date=day) + "Page 1 of 1\n"] for day in ("14.03.2025", "15.04.2025")
    ],
    "paragraph ends like a title": [[CONTRACT + SIGNED, "Licence Agreement.\n" + CONTRACT[17:]]],
    "till receipts": [[till("1.20")], [till("7.45")]],
    "separator sheet": [[ACME + PROSE, PROSE, "\n"], [FJORD + PROSE]],
    "blank backs": [[invoice(1001, end=""), "", ITEMS + "Total 9.00\n", ""], [invoice(1002), ""]],
    "terms between invoices": [
        [invoice(1001) + "Page 1 of 1\n", f"{FJORD}Terms and Conditions\n{PROSE}Page 1 of 1\n"],
        [invoice(1002)],
    ],
    "letters": [[letter("Ms Ng", 3)], [letter("Mr Oh", 9)]],
    "statements": [[statement("02", BALANCES)], [statement("03", BALANCES)]],
    "contracts": [[CONTRACT, SIGNED], [CONTRACT.replace("SUPPLY", "LICENCE"), SIGNED]],
    "invoice after a statement": [[statement("02", BALANCES)], [invoice(1001)]],
    "header is repeated": [[invoice(1001, end=""), invoice(1001), invoice(1001)]],
    "header without a number is repeated": [[invoice(None), invoice(None, end="Total 7.00\n")]],
    "OCR misreads the number": [[invoice("R-1050"), invoice("R-1O5O")]],
    "OCR misreads a digit": [[invoice("R-1030", end=""), invoice("R-1080")]],
    "number loses its prefix": [[invoice("INV-1042"), invoice("1042")]],
    "credit note names its invoice first": [
        [
            f"{ACME}CREDIT NOTE\nInvoice no: 1001\nCredit note no: C-2001\nTotal 9.00\n",
            f"{ACME}CREDIT NOTE\nCredit note no: C-2001\nTotal 9.00\n",
        ]
    ],
    "receipt runs over a page": [[till("1.20"), "TAX IN TOTAL 0.20\nNO CASH REFUND\n"]],
    "copy": [[invoice(1001) + "Page 1 of 1\n", "COPY\n" + invoice(1001) + "Page 1 of 1\n"]],
    "footer on a short last page": [[invoice(1001), "Nails   3.00\nTotal   108.00\n" + FJORD]],
    "letterhead only on page two": [
        ["Your bill is here\n" + invoice(None), ACME + ITEMS + "Total 7.00\n"]
    ],
    "page names the number": [[invoice("R-1042"), f"{FJORD}Carrier for R-1042\nTotal 7.00\n"]],
    "attached invoice": [[invoice(1001), "Attachment 1\n" + invoice(77001, FJORD)]],
    "timesheet": [[invoice(1001) + "Page 1 of 1\n", "Timesheet\nTotal 7.50\nPage 1 of 1\n"]],
    "earlier invoice is mentioned": [
        [invoice(1001), f"{ITEMS}Less deposit paid on invoice no 0990\nTotal 5.00\n"]
    ],
    "statement of invoices": [[statement("02", rows(n, k)) for n, k in ((100, 9), (200, 1))]],
    "statement with an invoice a page": [
        [statement("02", f"Invoice no: {n}\n{ITEMS}Total 105.00\n") for n in (1001, 1002, 1003)]
    ],
    "list without a title": [
        [f"Invoice no   Amount\n{n}   1.00\n{n + 1}   2.00\nTotal 3.00\n" for n in (1001, 1003)]
    ],
    "blocks of invoices": [
        ["".join(f"Invoice no: {n + i}\nTotal 1.00\n" for i in range(3)) for n in (1001, 2001)]
    ],
    "report on invoices": [
        [f"Audit Report\n{PROSE}"] + [f"Invoice no: {n}\n{PROSE}Total 9.00\n" for n in (101, 102)]
    ],
    "contract with exhibits": [
        [
            CONTRACT + "Page 1 of 2\n",
            SIGNED + "Page 2 of 2\n",
            "EXHIBIT A\n" + SIGNED + "Page 1 of 1\n",
            CONTRACT.replace("SUPPLY", "GUARANTEE") + "Page 1 of 1\n",
            letter("Sirs", 3),
        ]
    ],
    "cover and contents": [["SUPPLY AGREEMENT\n", "", "Contents\nScope   1\n", CONTRACT + "1\n"]],
}


@pytest.fixture
def split(program, tmp_path):
    def run(*texts):
        for index, text in enumerate(texts):
            (tmp_path / f"{index:04}").write_bytes(text.encode())
        words = [program, "read", "--split", "--format", "json", tmp_path]
        found = [[] for _ in texts]
        for line in subprocess.run(words, capture_output=True, check=True).stdout.splitlines():
            part = json.loads(line)
            found[int(part["id"].rsplit("/")[-1][:4])].append(part)
        return found

    return run


@pytest.mark.parametrize("name", CASES)
def test_pages_are_grouped_into_their_documents(split, name):
    texts = ["".join(page + "\f" for page in pages) for pages in CASES[name]]
    (parts,) = split("".join(texts))
    assert [part["text"] for part in parts] == texts


def test_without_form_feeds_a_heading_and_a_new_number_start_a_document(split):
    several = [invoice(1001), invoice(1002, end="") + invoice(1002), invoice(1003)]
    single = [
        invoice(1001) * 2,
        invoice(None) + invoice(None, date="15.04.2025"),
        "".join(statement("02", f"Invoice no: {n}\nTotal 1.00\n") for n in (1001, 1002)),
        rows(1001, 9),
        "Invoice 1001\nTotal 1.00\nInvoice 1002\nTotal 2.00\n",
    ]
    parts, *rest = split("".join(several), *single)
    assert [part["text"] for part in parts] == several
    assert [part["id"].partition("#")[2] for part in parts] == ["", "line=11", "line=30"]
    assert [len(found) for found in rest] == [1] * len(single)


def test_the_parts_of_any_text_make_up_the_whole_and_know_their_place(split):
    chance = random.Random(1)
    pages = [page for case in CASES.values() for pages in case for page in pages]
    pieces = pages + "".join(pages).split("\n")[::9] + ["\f"] * 80 + ["\r\n", "é€", "#:", "1/"] * 5
    texts = ["x" + "".join(chance.choices(pieces, k=chance.randrange(30))) for _ in range(200)]
    found = split(*texts)
    assert sum(map(len, found)) > 1.5 * len(texts)
    for text, parts in zip(texts, found, strict=True):
        before = ""
        for part in parts:
            place = part["place"]
            assert place["start"] == len(before)
            assert place["first_line"] == before.count("\n") + 1
            assert place["first_page"] == before.count("\f") + 1
            assert 0 <= place["last_page"] - place["first_page"] < len(part["pages"])
            before += part["text"]
        assert before == text
        assert len({part["id"] for part in parts}) == len(parts)
