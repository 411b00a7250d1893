"""--split, and the warning that is given without it."""

import csv
import io
import json
import re

import pytest
from document.containers import zipped
from invoice_files import MODEL, TOTALS, schema_for, several_invoices


def invoice(number, total="7.00"):
    answer = json.dumps({"text": str(number)})
    return f"Café Acme\nINVOICE\nInvoice no: {number}\nTotal {total}\nanswer: {answer}\n" + (
        f"leaf: /text 0.5 - {number}\n"
    )


SCAN = "\f".join([invoice(1001), "Thank you\n", "", invoice(1002), invoice(1003)])
IDS = ["scan.txt", "scan.txt#page=4", "scan.txt#page=5"]


@pytest.fixture
def scan(shell):
    return shell.write("scan.txt", SCAN)


def test_each_document_has_a_record_with_its_pages(shell, scan):
    records = shell.extract("--split", scan, shell.write("one.txt", invoice(7) + "\f")).records
    assert records == [
        {"id": id_, "data": {"text": text}, "pages": pages}
        for id_, text, pages in zip(
            [*IDS, "one.txt"], ["1001", "1002", "1003", "7"], [[1, 2], [4], [5], [1]], strict=True
        )
    ]


def test_stdin_rows_and_attachments_are_split_too(shell):
    def ids(*words, **options):
        return [record["id"] for record in shell.extract("--split", *words, **options).records]

    assert ids(stdin=SCAN) == ["-", "-#page=4", "-#page=5"]
    row = json.dumps({"id": 7, "text": SCAN})
    assert ids("--input", "jsonl", stdin=row) == [7, "7#page=4", "7#page=5"]
    assert ids(shell.write("a.zip", zipped({"scan.txt": SCAN}))) == [f"a.zip/{id_}" for id_ in IDS]


def test_without_the_option_several_invoices_warn(shell, scan):
    message = (
        "3 documents were read as one, on pages 1-2, 4 and 5; --split gives each its own record"
    )
    (record,) = shell.extract(scan).records
    assert record["warnings"] == [{"pointer": "", "code": "several_documents", "message": message}]
    assert "pages" not in record
    bare = shell.extract("--fail-on-warning", stdin=SCAN)
    assert (bare.status, bare.json) == (4, {"text": "1001"}) and message in bare.err
    assert "from lines 1 and 7;" in shell.extract(stdin=invoice(1001) + invoice(1002)).err


@pytest.mark.parametrize(
    "second",
    [
        "Fjord GmbH\nHafenstraße 4\nPurchase Order\nTotal 9.00\n",
        "Café Acme\nRECEIPT\nReceipt no: 555\nPays 1001\nTotal 5.00\n",
        "Café Acme\nRECEIPT\nReceipt no: 555\nTotal 7.00\n",
    ],
)
def test_an_invoice_with_its_own_papers_does_not_warn(shell, second):
    text = invoice(1001) + "\f" + second
    assert len(shell.extract("--split", stdin=text).records) == 2
    assert "warnings" not in shell.extract("--records", stdin=text).json


def test_evidence_refers_to_the_whole_text(shell, scan):
    for record in shell.extract("--split", "--evidence", scan).records:
        found = record["evidence"]["/text"]
        start = SCAN.index(record["data"]["text"])
        assert found["span"] == [start, start + 4] and found["text"] == record["data"]["text"]
        assert found["page"] == SCAN[:start].count("\f") + 1
        assert found["line"] == SCAN[:start].count("\n") + 1


def test_a_part_fails_alone_and_the_output_can_be_replaced(shell):
    shell.write("scan.txt", SCAN + "error: incomplete\n")
    for name, words in [("a.jsonl", []), ("a.csv", ["--format", "csv", "--evidence"])] * 2:
        assert shell.extract("--split", "scan.txt", "--output", name, *words).status == 1
    last = json.loads((shell.folder / "a.jsonl").read_text().splitlines()[2])
    assert (last["error"]["code"], last["pages"]) == ("incomplete", [5])


def test_resume_does_only_the_appended_documents(shell, scan):
    words = ["--split", "--resume", "--stats", "--output", "out.jsonl", scan]
    shell.extract(*words)
    first = (shell.folder / "out.jsonl").read_text()
    assert "0 documents" in (again := shell.extract(*words).err) and "3 more resumed" in again
    shell.write(scan, SCAN + "\f" + invoice(1004))
    assert re.search(r" 2 documents.* 2 more resumed", shell.extract(*words).err)
    assert (shell.folder / "out.jsonl").read_text().startswith(first)
    shell.write(scan, "More\n" + SCAN)
    assert " 3 documents" in shell.extract(*words).err
    assert shell.extract(*words[1:]).status == 2


def test_a_shard_takes_whole_files(shell, scan):
    result = shell.extract("--split", "--shard", "2/2", shell.write("a.txt", "a"), scan)
    assert [record["id"] for record in result.records] == IDS


def test_csv_has_the_pages_and_serves_as_a_golden_file(shell, scan):
    shell.write("schema.json", {"properties": {"text": {"type": "string"}, "pages": {}}})
    out = shell.extract("--split", "--format", "csv", scan).out
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [(row["pages"], row["data.pages"]) for row in rows[:2]] == [("[1,2]", ""), ("[4]", "")]
    words = ["--schema", "schema.json", "--split", "--json", "--golden", shell.write("g.csv", out)]
    assert shell.run("eval", *words, scan).json["field_accuracy"] == 1


def test_golden_ids_and_review_pages(shell, scan):
    shell.write("g.jsonl", [{"id": "scan#page=4", "data": {"text": "1002"}}])
    words = ["--schema", "schema.json", "--split", "--golden", "g.jsonl", scan]
    assert shell.run("eval", *words, "--json").json["field_accuracy"] == 1
    shell.write("r.jsonl", shell.extract("--split", "--evidence", scan).out)
    for page in [
        shell.run("eval", *words, "--format", "html").out,
        shell.run("score", "--golden", "g.jsonl", "--format", "html", "r.jsonl").out,
        shell.extract("--split", "--format", "html", scan).out,
    ]:
        assert ">1002</mark>" in page and ">page 4</small>" in page and "has changed" not in page


def test_an_example_can_name_a_part(shell, scan):
    shell.write("e.jsonl", [{"file": "scan.txt#page=5", "data": {"text": "x"}}])
    shown = shell.extract("--examples", "e.jsonl", stdin="a").err
    assert "1003" in shown and "1002" not in shown


def test_boxes_lines_and_the_e_invoice_of_a_pdf(shell, program):
    shell.program = program
    shell.write("schema.json", schema_for(TOTALS))
    words = ["--model", MODEL, "--split", "--check", "total < 1", "--plain"]
    words.append(shell.write("a.pdf", several_invoices()))
    _, second = shell.extract(*words, "--evidence").records
    found, whole = second["evidence"]["/total"], shell.run("read", "a.pdf").out
    assert (second["id"], second["pages"], found["page"]) == ("a.pdf#page=2", [2, 3], 3)
    assert whole[slice(*found["span"])] == "191,50"
    assert found["box"] == pytest.approx([300 / 595, 434 / 842, 336 / 595, 444 / 842], abs=0.003)
    warnings = {warning["code"]: warning for warning in second["warnings"]}
    assert warnings["check_failed"]["lines"] == [found["line"]]
    assert "191,50" in whole.split("\n")[found["line"] - 1]
    parts = shell.run("read", "--split", "--format", "json", "a.pdf").records
    assert [part["invoice"] is not None for part in parts] == [False, True]
    assert "Page 3 of 3</figcaption>" in shell.extract(*words, "--format", "html").out
