"""The review page in a real browser, from the first key to the golden file that `score` reads.

The cases are subtests of one test, so that parallel workers do not each start a browser.
"""

import json
import os
import random
from pathlib import Path

import pytest
from browser import find_driver, start_browser, wait_for
from document.pdf_writer import Pdf, text

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / os.environ.get("EXTRACT_BROWSER", "build/browser") / "bin"
FIELDS = "vendor, date:date, total:number"
INVOICE = """😀 Fjord Marine AS\r
Issued 14 March 2025, due 03/04/2025
Net 1 000,40  Total 1 250,50 NOK
answer: {"vendor":"Fjord","date":"2025-04-03","total":1000.40}
leaf: /vendor 0.95 - Fjord
leaf: /date 0.6 - 03/04/2025
leaf: /total 0.3 - 1 000,40"""
SURE = """Birch Ltd
answer: {"vendor":"Birch Ltd","date":null,"total":12345678901234567890.10}
leaf: /vendor 0.99 - Birch Ltd"""
SURE_LINE = (
    '{"id":"b.txt","data":{"vendor":"Birch Ltd","date":null,"total":12345678901234567890.10}}\n'
)
FIND_TEXT = """
const walker = document.createTreeWalker(document.getElementById("source"), NodeFilter.SHOW_TEXT);
while (!walker.nextNode().data.includes(arguments[0]));
const [range, at] = [new Range(), walker.currentNode.data.indexOf(arguments[0])];
range.setStart(walker.currentNode, at);
range.setEnd(walker.currentNode, at + arguments[0].length);
return range.getBoundingClientRect().toJSON();"""


class Person:
    """A person with a shell and a browser."""

    def __init__(self, shell, browser):
        self.shell, self.browser, self.press = shell, browser, browser.press
        shell.write("a.txt", INVOICE)
        shell.write("b.txt", SURE)

    def visit(self, name):
        self.browser.send("/url", url=(self.shell.folder / name).as_uri())
        assert self.browser.run("return document.documentElement.className") == "editing"

    def open(self, *words, name="page.html"):
        self.visit(self.shell.write(name, self.shell.run(*words, "--format", "html").out))

    def text(self, selector):
        return " | ".join(self.browser.texts(selector))

    @property
    def place(self):
        return self.text("#name, .row.current .name")

    @property
    def typed(self):
        return self.browser.run("return document.getElementById('field').value")

    def ends_of(self, words):
        box = self.browser.run(FIND_TEXT, words)
        return [(x, box["top"] + box["height"] / 2) for x in [box["left"] + 1, box["right"] - 1]]

    def save(self):
        self.press("Ctrl+s")
        return self.browser.take_download("golden.jsonl")

    def mistakes(self, golden, records):
        words = ["score", "--json", "--golden", self.shell.write("saved", golden), records]
        report = self.shell.run(*words).json
        assert report["missing"] == 0
        return [(one["field"], one["expected"]) for one in report["mistakes"]]


def keys_lead_from_the_least_certain_value_to_a_file_that_score_reads(person):
    person.open("--fields", FIELDS, "b.txt", "a.txt")
    assert (person.place, person.text("mark.current")) == ("a.txt | total", "1 000,40")
    person.press("1.250,50", "Enter")
    assert person.place == "a.txt | date"
    person.press("Del", "Enter", "Ctrl+s")
    assert "nothing to save" in person.text("#status")
    person.press("Enter")
    assert (person.place, person.text("#count")) == ("b.txt | vendor", "1 of 2 documents reviewed")
    person.press("Enter")
    first = '{"id":"a.txt","data":{"vendor":"Fjord","date":null,"total":1250.50}}\n'
    assert person.save() == first and "Left out" in person.text("#status")
    person.press("Ctrl+Enter")
    golden = person.save()
    assert golden == SURE_LINE + first
    records = person.shell.write(
        "records", person.shell.run("--fields", FIELDS, "a.txt", "b.txt").out
    )
    assert person.mistakes(golden, records) == [("date", None), ("total", 1250.5)]


def unclear_values_are_asked_about(person):
    person.open("--fields", FIELDS, "a.txt")
    person.press("12x", "Enter", "Ctrl+Enter")
    assert person.place == "a.txt | total" and "takes a number" in person.text(".refusal")
    person.press("Esc", "1.250", "Enter")
    assert person.text(".choice bdi") == "1.250 | 1250"
    person.press("Down", "Down", "Enter", "3/4/25", "Enter")
    assert person.text(".choice small") == "3 April 2025 | 4 March 2025"
    person.press("Down", "Down", "Ctrl+Enter")
    assert '"date":"2025-03-04","total":1250}' in person.save()


NUMBER, DATE = {"type": "number"}, {"type": "string", "format": "date"}
# The schema, the locale, what is typed, and the value; a list is a question with those choices.
READINGS = [
    (NUMBER, None, "1.234,56", "1234.56"),
    (NUMBER, None, "$1,234,567.80", "1234567.80"),
    (NUMBER, None, "1'250.50 CHF", "1250.50"),
    (NUMBER, None, "12,34,567", "1234567"),
    (NUMBER, None, "(45.00)", "-45.00"),
    (NUMBER, None, "45,00-", "-45.00"),
    (NUMBER, None, "kr 45,-", "45"),
    (NUMBER, None, "Rs.45", "45"),
    (NUMBER, None, "\u2212,5", "-0.5"),
    (NUMBER, None, "0,125", "0.125"),
    (NUMBER, None, "9007199254740993.10", "9007199254740993.10"),
    (NUMBER, None, "1,250", ["1250", "1.250"]),
    (NUMBER, "de-DE", "1.250", "1250"),
    (NUMBER, "en_GB", "1.250", "1.250"),
    *[(NUMBER, None, bad, []) for bad in ["1.2.3", "2.5 million", "12 34", "5-3", "45 CR", "-"]],
    (NUMBER | {"minimum": 0}, None, "-1", ["-1"]),
    ({"type": "integer"}, None, "3,00", "3"),
    ({"type": "integer"}, None, "3.5", []),
    (DATE, None, "March 1st, 2025", '"2025-03-01"'),
    (DATE, None, "1. März 2025", '"2025-03-01"'),
    (DATE, None, "14-Mar-25", '"2025-03-14"'),
    (DATE, None, "03.04.2025", '"2025-04-03"'),
    (DATE, None, "12/31/2025", '"2025-12-31"'),
    (DATE, None, "2025年3月4日", '"2025-03-04"'),
    (DATE, "en-US", "03/04/2025", '"2025-03-04"'),
    *[(DATE, None, bad, []) for bad in ["2025-02-29", "31/04/2025", "14 March", "1/2/202"]],
    ({"type": "string"}, None, "007", '"007"'),
    ({"type": "string", "pattern": "^A"}, None, "B", ['"B"']),
    ({"type": "boolean"}, None, "y", "true"),
    ({"type": "string", "enum": ["NOK", "SEK"]}, None, "k", ['"NOK"', '"SEK"']),
    ({"type": "string", "enum": ["NOK", "SEK"]}, None, "EUR", ['"NOK"', '"SEK"']),
    (
        {
            "anyOf": [{"$ref": "#/$defs/a"}, {"type": "null"}],
            "$defs": {"a": {"type": "string", "enum": ["NOK"]}},
        },
        None,
        "n",
        '"NOK"',
    ),
]


def typed_text_is_read_by_the_fields_type(person):
    person.open("--fields", FIELDS, "a.txt")
    script = """return arguments[0].map(([schema, locale, typed]) => {
        const page = describePage({ records: [], schema: JSON.stringify(schema), locale });
        const { choices, chosen } = readTyped(typed, page.shape, page.locale);
        return [typed, choices[chosen]?.json ?? choices.map((choice) => choice.json)]; })"""
    assert person.browser.run(script, READINGS) == [list(case[2:]) for case in READINGS]


def words_are_clicked_and_selected(person):
    person.open("--fields", FIELDS, "a.txt")
    for clicked, picked in [("250", "1 250,50"), ("March", "14 March 2025")]:
        person.browser.drag(person.ends_of(clicked)[1])
        assert person.typed == person.text("mark.current") == picked
        person.press("Enter")
    x, y = person.ends_of("AS")[1]
    person.browser.drag((x + 100, y))
    assert person.typed == "Fjord"
    person.browser.drag(*person.ends_of("Marine AS"))
    person.press("Enter")
    assert '{"vendor":"Marine AS","date":"2025-03-14","total":1250.50}' in person.save()


def words_are_picked_on_the_image_of_a_failed_document(person):
    lines = [
        text(60, 780, "Fjord Marine AS"),
        text(60, 740, "77.50"),
        text(60, 700, "error: invalid"),
    ]
    person.open(
        "--fields",
        "vendor, total:number",
        person.shell.write("c.pdf", Pdf().page("".join(lines)).bytes()),
    )
    person.press("Ctrl+Enter")
    assert "has no values" in person.text("#status")
    wait_for(lambda: person.browser.run("return document.querySelector('.paper img').complete"))
    box = person.browser.send(person.browser.element(".paper") + "/rect", method="GET")

    def at(x, y):
        return box["x"] + x / 595 * box["width"], box["y"] + (1 - y / 842) * box["height"]

    person.browser.drag(at(50, 795), at(200, 775))
    person.press("Enter")
    person.browser.drag(at(70, 744))
    person.press("Enter")
    assert person.save() == '{"id":"c.pdf","data":{"vendor":"Fjord Marine AS","total":77.50}}\n'


def items_are_added_deleted_and_brought_back(person):
    items = [{"name": name, "paid": False} for name in "ab"]
    name = person.shell.write("items", f"answer: {json.dumps({'items': items, 'buyer': None})}")
    person.open("--fields", "items[]:{name, paid:boolean}, buyer:{city}", name)
    person.press("Alt+x", "Alt+x", "Ctrl+z", "Alt+n", "new", "Enter", "y", "Enter", "Alt+n")
    person.press(*["Down"] * 5, "Alt+n", "Oslo", "Ctrl+Enter")
    items = [items[1], {"name": "new", "paid": True}]
    assert json.loads(person.save())["data"] == {"items": items, "buyer": {"city": "Oslo"}}


def work_survives_a_reload_and_stays_with_its_page(person):
    person.open("--fields", FIELDS, "a.txt", name="first.html")
    person.press("7", "Enter", "Enter")
    person.open("--fields", FIELDS, "a.txt", "b.txt")
    assert person.text("#open-count") == "3 of 3 values to check"
    person.visit("first.html")
    assert person.place == "a.txt | vendor"
    person.press("Ctrl+z")
    person.browser.send("/refresh")
    assert person.place == "a.txt | date"
    person.press("Ctrl+Enter")
    assert '"total":7}' in person.save()


def full_storage_is_said(person):
    person.open("--fields", FIELDS, "a.txt")
    shown = "return document.getElementById('refused').checkVisibility()"
    assert not person.browser.run(shown)
    person.browser.run("""for (let size = 1 << 23, n = 0; size >= 1; )
        try { localStorage.setItem(n++, "x".repeat(size)); } catch { size /= 2; }""")
    person.press("Ctrl+Enter")
    assert person.browser.run(shown) and "Fjord" in person.save()


def the_score_page_starts_from_the_golden_file(person):
    kept = '{"id":"gone","note":"by Ann","data":{"total":1.50,"items":[]}}\n'
    data = {"total": 5, "items": [{"n": 2}, {"n": 1}, {"n": 4}]}
    golden = person.shell.write("golden", kept + json.dumps({"id": "a", "note": "x", "data": data}))
    record = {
        "id": "in/a.txt",
        "data": {"total": 6, "other": 0, "items": [{"n": 1}, {"n": 2}, {"n": 4}, {"n": 3}]},
    }
    records = person.shell.write("records", [record])
    person.open("score", "--golden", golden, records)
    person.press("Enter")
    assert (person.place, person.text("#open-count")) == (
        "in/a.txt | total",
        "2 of 6 values to check",
    )
    person.press("Enter")
    assert json.loads(person.save().removeprefix(kept)) == {"id": "a", "note": "x", "data": data}
    person.press("Alt+m")
    saved = person.save().removeprefix(kept)
    assert person.mistakes(saved, records) == [("total", 5)] and "other" not in saved


def random_value(chance, depth=3):
    kind = chance.randrange(4) if depth else 0
    if kind == 0:
        return chance.choice([None, True, 0, -1.5, 1e21, 10**20, "", "1", 'a"\\/ 2', "é\n😀"])
    items = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    keys = chance.sample(["a", "2", "1", "~/", "", "constructor"], len(items))
    return items if kind == 1 else dict(zip(keys, items, strict=True))


def golden_values_that_are_accepted_stay_as_they_are(person):
    chance = random.Random(1)
    golden, records = (
        [{"id": number, "data": {"v": random_value(chance)}} for number in range(300)]
        for _ in range(2)
    )
    write = person.shell.write
    person.open("score", "--golden", write("golden", golden), write("records", records))
    script = """const batch = readBatch();
        for (const review of batch.reviews) review.take({ action: "accept-all" });
        return batch.goldenLines();"""
    lines = [json.dumps(line, separators=(",", ":"), ensure_ascii=False) for line in golden]
    assert person.browser.run(script) == lines


def a_golden_csv_becomes_lines_that_score_the_same(person):
    golden = person.shell.write("golden", 'id,Buyer.City,Due Date,total\na,Oslo,45688,"1.250,50"\n')
    data = {"buyer": {"city": "Bergen"}, "due_date": "2025-01-31", "total": 1250.5}
    person.open(
        "score", "--golden", golden, person.shell.write("records", [{"id": "a", "data": data}])
    )
    person.press("Enter")
    assert (person.place, person.text(".current .note bdi")) == ("a | city", "Bergen")
    line = '{"id":"a","data":{"buyer":{"city":"Oslo"},"due_date":"2025-01-31","total":1250.50}}\n'
    assert person.save() == line


def an_opened_golden_file_keeps_its_lines(person):
    person.open("--fields", FIELDS, "a.txt", "b.txt")
    earlier = '{"id": "z", "data": {"total": 1.0}}\n{"id":"a","data":{"vendor":"Mine"}}\n'
    for content, said in [("id,total\n", "not opened"), (earlier, "with 2 documents")]:
        path = person.shell.folder / person.shell.write(f"earlier{len(content)}", content)
        person.browser.send(person.browser.element("#file") + "/value", text=str(path))
        wait_for(lambda said=said: said in person.text("#status"))
    person.browser.send("/refresh")
    person.press("Ctrl+Enter")
    assert person.save() == earlier + SURE_LINE


def markup_stays_text_and_no_other_script_runs(person):
    markup = '</script><!-- <b id="made">'
    value = {markup: markup, "__proto__": "1", "2": "n"}
    person.shell.write("open.json", {"type": "object", "description": markup})
    name = person.shell.write("<b id=made>", f"{markup}\nanswer: {json.dumps(value)}")
    person.open("--schema", "open.json", name)
    assert person.typed == markup and person.text(".block").startswith(markup)
    script = """const added = document.createElement("script");
        added.textContent = "document.body.id = 'made'";
        document.head.append(added);"""
    person.browser.run(script)
    assert person.browser.texts("#made") == []
    person.press("Ctrl+Enter")
    assert list(json.loads(person.save())["data"].items()) == list(value.items())


def a_long_document_is_drawn_around_the_cursor(person):
    pages = "\f".join(f"Row {number}." for number in range(1000))
    answer = json.dumps({"rows": list(range(1000))})
    name = person.shell.write("long", f"{pages}\nanswer: {answer}\nleaf: /rows/876 0.1 - Row 876.")
    person.open("--fields", "rows[]:integer", name)
    assert person.place == "long | rows 877" and len(person.browser.texts(".row")) <= 120
    script = """const box = document.querySelector("mark.current").getBoundingClientRect();
        return document.elementFromPoint(box.x + 5, box.y + 5)?.textContent"""
    assert wait_for(lambda: person.browser.run(script) == "Row 876.")


CASES = [
    keys_lead_from_the_least_certain_value_to_a_file_that_score_reads,
    unclear_values_are_asked_about,
    typed_text_is_read_by_the_fields_type,
    words_are_clicked_and_selected,
    words_are_picked_on_the_image_of_a_failed_document,
    items_are_added_deleted_and_brought_back,
    work_survives_a_reload_and_stays_with_its_page,
    full_storage_is_said,
    the_score_page_starts_from_the_golden_file,
    golden_values_that_are_accepted_stay_as_they_are,
    a_golden_csv_becomes_lines_that_score_the_same,
    an_opened_golden_file_keeps_its_lines,
    markup_stays_text_and_no_other_script_runs,
    a_long_document_is_drawn_around_the_cursor,
]


@pytest.mark.unsanitized
@pytest.mark.skipif(not find_driver(PROGRAMS), reason="no browser; see .ci/install-browser")
def test_in_a_browser(shell, subtests):
    with start_browser(PROGRAMS, shell.folder) as browser:
        browser.send("/window/rect", width=1280, height=800)
        for case in CASES:
            with subtests.test(case.__name__):
                try:
                    case(Person(shell, browser))
                finally:
                    browser.run("localStorage.clear()")
