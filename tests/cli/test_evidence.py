"""Warnings, evidence, what guides the model, and the review page."""

import json
from html.parser import HTMLParser

import pytest

DOCUMENT = """😀 <script>Fjord & Co</script>\f
Total -1 250,50
answer: {"vendor":"Fjord & Co","total":-1250.50,"note":"<img src=x>"}
leaf: /vendor 0.99 - Fjord & Co
leaf: /total 0.75 - -1 250,50
leaf: /note 0.25 not_in_document"""
SURE = 'Acme Ltd\nanswer: {"a":"Acme","b":"Acme Ltd"}\nleaf: /a 1 - Acme\nleaf: /b 0.98 - Acme Ltd'


def test_warnings_are_in_records_or_on_stderr(shell):
    [record] = shell.extract("--records", stdin=DOCUMENT).records
    assert record["warnings"] == [{"pointer": "/note", "code": "not_in_document"}]
    assert "evidence" not in record
    bare = shell.extract(stdin=DOCUMENT)
    assert (bare.status, bare.json) == (0, record["data"])
    assert "not_in_document: /note" in bare.err


def test_warnings_have_a_csv_column(shell):
    shell.write("schema.json", {"type": "object"})
    assert shell.extract("--format", "csv", stdin=DOCUMENT).out.endswith(
        ",/note not_in_document\r\n"
    )


def test_fail_on_warning(shell):
    warned, sure = shell.write("warned", DOCUMENT), shell.write("sure", SURE)
    assert shell.extract("--fail-on-warning", sure).status == 0
    result = shell.extract("--fail-on-warning", warned, sure)
    assert (result.status, len(result.records)) == (4, 2)
    assert shell.extract("--fail-on-warning", warned, "absent").status == 1


def test_evidence(shell):
    [record] = shell.extract("--evidence", stdin=DOCUMENT).records
    start = DOCUMENT.index("-1 250,50")
    assert record["data"] == shell.extract(stdin=DOCUMENT).json
    assert record["evidence"]["/total"] == {
        "confidence": 0.75,
        "span": [start, start + 9],
        "text": "-1 250,50",
        "page": 2,
        "line": 2,
    }
    assert record["evidence"]["/note"]["span"] is None


def test_guidance_reaches_the_engine(shell):
    shell.write("set/b.txt", "second")
    examples = [{"text": "first", "data": {"text": "a"}}, {"file": "b.txt", "data": {"text": "b"}}]
    words = ["--instructions", "be brief", "--locale", "de-DE", "--plain", "--min-confidence", ".8"]
    result = shell.extract(*words, "--examples", shell.write("set/examples", examples), stdin="x")
    assert "instructions=be brief locale=de-DE plain=1 min_confidence=0.8" in result.err
    assert 'example: first -> {"text":"a"}\nexample: second -> {"text":"b"}' in result.err


@pytest.mark.parametrize(
    "examples",
    [[], [{"text": "a"}], [{"file": "absent", "data": {}}], [{"text": "a", "data": {"text": 1}}]],
)
def test_unusable_examples(shell, examples):
    result = shell.extract("--examples", shell.write("examples", examples), stdin="x")
    assert (result.status, result.loaded_model) == (2, False)


class Page(HTMLParser):
    """The text and the attributes of every element, by tag."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.open = [], []
        self.feed(html)
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        self.elements.append({"tag": tag, "text": "", **dict(attrs)})
        if tag not in ("meta", "br", "input"):
            self.open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self.open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self.open:
            element["text"] += data

    def all(self, tag, key="text"):
        return [element[key] for element in self.elements if element["tag"] == tag]


def test_page_highlights_values_and_puts_the_least_certain_first(shell):
    names = [shell.write("sure", SURE), shell.write("<i>", DOCUMENT), "absent"]
    result = shell.extract("--format", "html", *names)
    page = Page(result.out)
    assert result.status == 1
    assert page.all("h2") == ["absent", "<i>", "sure"]
    assert page.all("mark") == ["Fjord & Co", "-1 250,50", "Acme Ltd"]
    assert page.all("bdi")[:3] == ["<img src=x>", "-1250.50", "Fjord & Co"]
    assert page.all("pre")[0] == "\n" + DOCUMENT.replace("\f", "")
    assert set(page.all("a", "href")) == {"#" + name for name in page.all("mark", "id")}
    assert len(page.all("script")) == 2 and page.all("img") == page.all("link") == []


def test_page_from_score_shows_the_differences(shell):
    golden = [{"id": "sure", "data": {"a": "Acme", "b": "Apex", "c": 3}}, {"id": "x", "data": 1}]
    words = ["--golden", shell.write("golden", golden), "--format", "html"]
    records = shell.extract("--evidence", shell.write("sure.txt", SURE)).out
    html = shell.run("score", *words, stdin=records).out
    page = Page(html)
    assert page.all("h2") == ["x", "sure.txt"]
    assert {"Acme Ltdwrong expected Apex", "nullmissed expected 3"} <= set(page.all("td"))
    assert page.all("mark", "class") == ["bad"]
    evaluated = shell.run("eval", "--schema", "schema.json", *words, "sure.txt").out
    assert evaluated.partition("</main>")[0] == html.partition("</main>")[0]

    shell.write("sure.txt", "Edited " + SURE)
    html = shell.run("score", *words, stdin=records).out
    assert Page(html).all("mark") == []
    assert "has changed" in html


@pytest.mark.parametrize("span", [[5, 2], [-1, 2], [0, 1e300], ["a", None], {"a": 0, "b": 1}, 7])
def test_page_survives_damaged_evidence(shell, span):
    record = {"id": shell.write("a", "é text"), "data": {"n": 1}, "warnings": [1, {"pointer": ""}]}
    record["evidence"] = {"/n": {"span": span, "confidence": "high"}}
    words = ["--golden", shell.write("golden", [record]), "--format", "html"]
    assert Page(shell.run("score", *words, stdin=json.dumps(record)).out).all("mark") == []
