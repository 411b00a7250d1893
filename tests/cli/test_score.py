"""`score`: how values compare, what is counted, the gates and the reports."""

import itertools
import random
import re
import statistics
import xml.etree.ElementTree as ElementTree

import pytest


def lines(values):
    return [{"id": str(number), "data": value} for number, value in enumerate(values)]


def score(shell, golden, results, *words):
    shell.write("golden", lines(golden) if isinstance(golden, list) else golden)
    return shell.run("score", "--golden", "golden", shell.write("results", lines(results)), *words)


def wrong_pairs(shell, pairs, *words):
    """Each pair has a field of its own, so that none tells the conventions of another."""
    golden, results = ({str(i): pair[side] for i, pair in enumerate(pairs)} for side in (0, 1))
    report = score(shell, [golden], [results], "--json", *words).json
    return [pairs[int(mistake["field"])] for mistake in report["mistakes"]]


def counts(tally):
    return {k: tally[k] for k in ["right", "wrong", "invented", "missed", "failed"] if tally[k]}


SPELLED_OTHERWISE = [
    ("Acme, Inc.", "ACME  inc"),
    ("Straße", "STRASSE"),
    ("Cafe\u0301", "Café"),
    ("67,JLN MEWAH", "67, Jln. Mewah"),
    ("SDN BHD", "SDNBHD"),
    ("SDN. BHD.", "SDN BHD"),
    ("12, Main St.", "12 Main St"),
    ("NO.53, JALAN 7/4,KAWASAN", "No. 53 Jalan 7 / 4, Kawasan."),
    ("LOT 38, 39", "Lot 38 39"),
    ("SS21/39,47400 PETALING", "SS21/39, 47400 Petaling"),
    ("BOOK CO. (M) SDN BHD", "Book Co M Sdn Bhd"),
    ("Foo Co.,Ltd.", "Foo Co Ltd"),
    ("Tel: 5", "Tel 5"),
    ("“Studio 54”", "Studio 54"),
    ("¿Qué?", "qué"),
    ("東京都、港区。", "東京都港区"),
    ("# 1042", "#1042."),
    ("5 %", "5%"),
    ("10 – 20", "10-20"),
    ("−5", "-5"),
    ("\u00ad5", "-5"),
    ("Rech\u00adnung", "Rechnung"),
    ("1\u00a0045", "1 045"),
    ("1½", "1 1/2"),
    ("5′ 3″", "5'3\""),
    ("ＡＢ１２ ﬁn", "ab12 fin"),
    ("M²", "m²"),
    ("5/3/18", "05/03/18"),
    ("2010-02-01", "1.02.10"),
    (45, "45,-"),
    ("kr 45,-", "kr 45"),
    ("(555) 123-4567", "555 123-4567"),
    ("EUR -45.00", "eur-45.00"),
    ("O’Neil – Sons", "O'Neil Sons"),
    ("2025-01-31", "31/01/2025"),
    ("2025-01-31", "1/31/25"),
    ("2025-01-31", "Friday, 31st January 2025"),
    ("2025-09-03", "Sept. 3, 2025"),
    ("2025-04-03", "03.04.2025"),
    ("2025-04-03", "03-Apr-25"),
    ("2025-04-03", "2025-04-03T00:00:00Z"),
    ("03/04/2025", "3-4-2025"),
    (1234.5, "1.234,50"),
    (-45, "($45.00)"),
    (1234567, "12,34,567"),
    ("12.5", 12.5),
    (True, "TRUE"),
    (1200000, "1.2E+06"),
    (0.00001, "1e-05"),
    ("5 -3", "5  −3"),
    ("- 5", "-5"),
    ("5 + 3", "5+3"),
]
DIFFERENT = [
    *[(f"{sign}1042", "1042") for sign in "#№§@*~<±+-'.,/_"],
    *[(f"5{sign}", "5") for sign in "%‰°'\"*†+-!?²"],
    *[(f"C{sign}", "C") for sign in "#-*'/_™"],
    ("$5", "€5"),
    ("A+", "A-"),
    ("5%", "5‰"),
    ("5'", '5"'),
    ("5′", "5″"),
    ("1 1/2", "11/2"),
    ("1½", "11/2"),
    ("1 1/16", "1/1/16"),
    ("10 - 20", "1020"),
    ("10 - 20", "10 20"),
    ("10 / 20", "10 - 20"),
    ("1 : 2", "1 2"),
    ("12 34", "1234"),
    ("1, 2", "12"),
    ("1, 5", "1,5"),
    ("1. 5", "1.5"),
    ("3,14159", "3, 14159"),
    ("10²", "102"),
    ("10⁻³", "10-3"),
    ("H₂", "H²"),
    ("①2", "12"),
    ("⒈5", "1.5"),
    ("\u00ad5", "5"),
    ("1.2.10", "1.02.10"),
    ("10-11-12", "10.11.12"),
    ("1,2,2010", "1.2.2010"),
    ("007", "7"),
    ("$.50", "$50"),
    ("EUR ,75", "EUR 75"),
    ("from -5 to 10", "from 5 to 10"),
    ("loss (45) in 2024", "loss 45 in 2024"),
    ("[0, 1)", "(0, 1]"),
    ("(a + b) * c", "a + b * c"),
    ("a != b", "a = b"),
    (".NET", "NET"),
    ("A & B", "A / B"),
    ("ann.lee@x.org", "annlee@x.org"),
    ("2025-04-03T10:30:00Z", "2025-04-03"),
    ("2025-04-03T00:00:00Z", "2025-04-03T10:30:00Z"),
    (102, "10²"),
    *[(1200000, code) for code in ["12E5", "12e+5", "120E4"]],
    (100000, "1E5"),
    *[(f"5 {sign} 3", f"5 {sign}3") for sign in "-+−"],
    ("5-3", "5 -3"),
    ("5% - .3%", "5% -.3%"),
    ("Discount - $3", "Discount -$3"),
    (1850, "18€50"),
    (5, "5¢"),
    (5, "5%"),
    (5, "\u00ad5"),
    (-45, "45,-"),
    ("INV-001", "INV001"),
    ("12.50", "1250"),
    ("12,50", "1250"),
    ("12.50", "12 50"),
    ("-5", "5"),
    (".5", "5"),
    ("(45.00)", "45.00"),
    ("45.00-", "45.00"),
    ("-$45.00", "$45.00"),
    ("EUR -45.00", "EUR 45.00"),
    ("- EUR 1 045,00", "EUR 1 045,00"),
    ("45,00 €", "45,00- €"),
    ("45,00 EUR", "45,00- EUR"),
    ("USD (45)", "USD 45"),
    ("Café", "Cafe"),
    ("C++", "C"),
    ("-", "?"),
    ("2025-01-31", "2025-01-30"),
    ("2025-03-02", "30/02/2025"),
    ("2025-04-03T10:30:00Z", "2025-04-03T11:30:00Z"),
    ("2025-04-03", "2025-04-03 or later"),
    (7, "007"),
    (12.5, 12.51),
    (5, -5),
    (2**53, 2**53 + 1),
    (1, True),
    (0, None),
    (None, ""),
    ("a", ["a"]),
]


def test_spelling_is_set_aside_unless_strict(shell):
    assert wrong_pairs(shell, SPELLED_OTHERWISE) == []
    assert wrong_pairs(shell, SPELLED_OTHERWISE, "--strict") == SPELLED_OTHERWISE
    assert wrong_pairs(shell, [(100, 1e2), (None, None), ([], None)], "--strict") == []


def test_other_values_are_wrong(shell):
    assert wrong_pairs(shell, DIFFERENT) == DIFFERENT
    swapped = [(b, a) for a, b in DIFFERENT]
    assert wrong_pairs(shell, swapped) == swapped


def test_ambiguous_spelling_is_not_guessed(shell):
    pairs = [("03/04/2025", "2025-04-03"), ("1,234", 1234)]
    assert wrong_pairs(shell, pairs) == pairs
    assert "--locale" in score(shell, ["03/04/2025"], ["2025-04-03"]).err
    assert wrong_pairs(shell, pairs, "--locale", "en-GB") == []
    assert wrong_pairs(shell, pairs, "--locale", "en_US") == pairs[:1]
    assert (
        wrong_pairs(shell, [*pairs, ("3. März 2025", "2025-03-03")], "--locale", "de") == pairs[1:]
    )
    assert score(shell, [1], [1], "--locale", "xx").status == 2


def test_csv_golden_shows_its_own_conventions(shell):
    golden = "Labels\r\nID;Due Date;total;paid;to.city;\r\n0;3/4/2025;1.234;TRUE;Oslo;\r\n;;;;;\r\n"
    golden += "1;1/31/2025;12,50;false;;\r\n"
    results = [
        {"due_date": "2025-03-04", "total": 1234, "paid": True, "to": {"city": "Oslo"}},
        {"due_date": "2025-01-31", "total": 12.5, "paid": False, "to": None},
    ]
    assert counts(score(shell, golden, results, "--json").json["values"]) == {"right": 8}


def test_outcomes_are_counted_apart(shell):
    golden = [{"a": 1, "b": None}, {"a": 1, "b": 2}, {"a": 1}, {"a": 1, "b": None}]
    results = [{"a": 1, "b": 5}, {"a": 2}, {"a": 1, "b": 5}, {"a": 1, "unlabelled": 3}]
    report = score(shell, golden, results, "--json").json
    assert counts(report["fields"]["a"]) == {"right": 3, "wrong": 1}
    assert counts(report["fields"]["b"]) == {"right": 1, "invented": 2, "missed": 1}
    assert (report["documents"], report["field_accuracy"], report["document_accuracy"]) == (
        4,
        0.5,
        0.25,
    )


def test_failed_and_missing_documents_are_wrong_even_where_null_is_right(shell):
    shell.write("golden", lines([{"a": None}] * 3))
    records = [
        {"id": "in/0.txt", "data": {"a": None}},
        {"id": 1, "error": {"code": "empty", "message": "m"}},
        {"id": "other", "data": {}},
    ]
    result = shell.run("score", "--golden", "golden", "--json", shell.write("results", records))
    assert result.status == 0
    assert counts(result.json["values"]) == {"right": 1, "failed": 2}
    assert [result.json[key] for key in ["failed", "missing", "unlabelled"]] == [1, 1, 1]


def test_arrays(shell):
    def item(name, price):
        return {"name": name, "price": price}

    golden = {"tags": ["a", "b", "b"], "items": [item("x", 1), item("y", 2), item("z", None)]}
    result = {"tags": ["b", "c", "a", "b"], "items": [item("y", 9), item("x", 1)]}
    fields = score(shell, [golden], [result], "--json").json["fields"]
    assert {name: counts(tally) for name, tally in fields.items()} == {
        "tags": {"right": 3, "invented": 1},
        "items[].name": {"right": 2, "missed": 1},
        "items[].price": {"right": 1, "wrong": 1},
    }


def test_pairing_equals_a_search_of_all_orders(shell):
    chance = random.Random(1)

    def items():
        return [{key: chance.randrange(3) for key in "abcd"} for _ in range(5)]

    def most_right(want, got):
        return max(
            sum(a[key] == b[key] for a, b in zip(want, order, strict=True) for key in a)
            for order in itertools.permutations(got)
        )

    golden, results = [items() for _ in range(60)], [items() for _ in range(60)]
    report = score(shell, golden, results, "--json").json
    assert report["values"]["right"] == sum(map(most_right, golden, results))


def test_strict_minds_the_order_of_an_array(shell):
    def tally(*words):
        return counts(score(shell, [[1, 2, 3, 4]], [[2, 1, 3]], "--json", *words).json["values"])

    assert tally() == {"right": 3, "missed": 1}
    assert tally("--strict") == {"right": 1, "wrong": 2, "missed": 1}


def long_array_counts(shell, want, got, *words):
    random.Random(1).shuffle(got)
    return counts(score(shell, [want], [got], "--json", *words).json["values"])


def test_long_array_of_scalars_is_scored(shell):
    numbers = list(range(10_000))
    spelled = [f"${number}" for number in numbers[3:]]
    assert long_array_counts(shell, numbers, spelled) == {"right": 9997, "missed": 3}
    assert long_array_counts(shell, numbers, [-1] * 10_002) == {"wrong": 10_000, "invented": 2}
    alike = ["".join(marks) for marks in itertools.product("1a .,-()/'", repeat=4)]
    assert long_array_counts(shell, alike, [text.upper() for text in alike]) == {"right": 10_000}
    backwards = score(shell, [numbers], [numbers[::-1]], "--json", "--strict").json
    assert counts(backwards["values"]) == {"wrong": 10_000}


@pytest.mark.unsanitized
@pytest.mark.unsanitized
def test_long_array_with_a_mistake_in_every_row_is_scored(shell):
    want = [{"name": f"Part {i}", "size": i % 7, "price": i} for i in range(10_000)]
    got = [{**row, "name": row["name"].upper(), "price": -1, "unlabelled": 1} for row in want[5:]]
    shell.write("before", lines([want]))
    assert long_array_counts(shell, want, got, "--baseline", "before") == {
        "right": 2 * 9995,
        "wrong": 9995,
        "missed": 3 * 5,
    }


def test_long_array_of_common_values_is_scored(shell):
    want = [dict(zip("abcd", f"{i:04}", strict=True)) for i in range(3000)]
    got = [{**row, "d": "x"} for row in want]
    assert long_array_counts(shell, want, got) == {"right": 9000, "wrong": 3000}


def wilson(share, size):
    z = statistics.NormalDist().inv_cdf(0.975)
    reach = z * (share * (1 - share) / size + z * z / (4 * size * size)) ** 0.5
    return [(share + z * z / (2 * size) + sign * reach) / (1 + z * z / size) for sign in (-1, 1)]


def test_interval_knows_that_mistakes_come_in_clusters(shell):
    right, wrong = {"a": 1, "b": 1}, {"a": 0, "b": 0}
    report = score(shell, [right] * 20, [right] * 15 + [wrong] * 5, "--json").json
    for interval in [report["fields"]["a"]["interval"], report["field_interval"]]:
        assert interval == pytest.approx(wilson(0.75, 20), abs=1e-5)


@pytest.mark.parametrize(
    ("golden", "message"),
    [
        ("", "no documents"),
        ('{"id":"0","data":1}\n{"id":', "line 2"),
        ('{"id":"0"}', "no data"),
        ('{"data":1}', "no id"),
        ('{"id":"0","data":1}\n{"id":0,"data":1}', "lines 1 and 2"),
        ("name,total\na,1", "'id'"),
        ("id,total\n0,1,5", "more cells"),
        ("id,a,a\n0,1,1", "same name"),
    ],
)
def test_unusable_golden_file(shell, golden, message):
    result = score(shell, golden, [1])
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_unusable_records(shell):
    shell.write("golden", lines([1]))
    for records in [[{"total": 1}], [{"id": "a/0.txt", "data": 1}, {"id": "b/0.pdf", "data": 1}]]:
        assert shell.run("score", "--golden", "golden", shell.write("r", records)).status == 2


def test_records_may_be_one_array(shell):
    shell.write("golden", lines([1]))
    result = shell.run("score", "--golden", "golden", stdin='[\n{"id":"0",\n"data":1}\n]')
    assert "1 of 1 fields right" in result.out


def test_min_accuracy(shell):
    for minimum, status in [("0.7", 0), ("0.71", 4), ("70", 2)]:
        assert score(shell, [1] * 10, [1] * 7 + [0] * 3, "--min-accuracy", minimum).status == status


def against_baseline(shell, before, now, *words):
    shell.write("before", lines(before))
    golden = [dict.fromkeys(before[0], 1)] * len(before)
    return score(shell, golden, now, "--baseline", "before", "--json", *words)


def test_baseline_lists_changes(shell):
    result = against_baseline(shell, [{"a": 1, "b": 0, "c": 2}], [{"a": 5, "b": 1, "c": 3}])
    assert result.status == 0
    changes = result.json["baseline"]
    assert [(c["field"], c["before"], c["now"]) for c in changes["worse"]] == [("a", 1, 5)]
    assert [(c["field"], c["before"], c["now"]) for c in changes["better"]] == [("b", 0, 1)]


def test_baseline_fails_on_a_real_drop_only(shell):
    def status(documents, worse, *words):
        now = [{"a": 0}] * worse + [{"a": 1}] * (documents - worse)
        return against_baseline(shell, [{"a": 1}] * documents, now, *words).status

    assert [status(400, worse) for worse in (0, 4, 5)] == [0, 0, 4]
    assert status(4, 1) == status(400, 1, "--max-drop", "0") == 4


def test_field_that_clearly_fell_fails_the_gate(shell):
    def status(worse, *words):
        right = dict.fromkeys(["total", *"abcdefg"], 1)
        now = [{**right, "total": 0}] * worse + [right] * (30 - worse)
        return against_baseline(shell, [right] * 30, now, *words).status

    assert [status(worse) for worse in (1, 2, 4)] == [0, 4, 4]
    assert [status(worse, "--max-drop", "0.1") for worse in (3, 4)] == [0, 4]


def test_right_nulls_do_not_hide_the_fall_of_a_rare_field(shell):
    golden = [{"tax": 1}] * 3 + [{"tax": None}] * 197
    before = shell.write("before", lines(golden))
    assert score(shell, golden, [{"tax": None}] * 200, "--baseline", before).status == 4


@pytest.mark.parametrize("rest", [[], [{"id": "199", "error": {"code": "empty"}}]])
def test_lost_record_always_fails_the_gate(shell, rest):
    shell.write("golden", lines([1] * 200))
    shell.write("before", lines([0] * 50 + [1] * 150))
    now = shell.write("now", lines([1] * 199) + rest)
    for words in [[], ["--max-drop", "1"]]:
        result = shell.run("score", "--golden", "golden", "--baseline", "before", now, *words)
        assert result.status == 4
        assert "gone or have failed, such as '199'" in result.err


def test_lost_row_always_fails_the_gate(shell):
    rows = [{"n": number} for number in range(200)]

    def against(before, now):
        return score(shell, [rows], [now], "--baseline", shell.write("before", lines([before])))

    assert against(rows[1:], rows[1:]).status == against(rows[2:], rows[1:]).status == 0
    result = against(rows, rows[:90] + rows[94:])
    assert result.status == 4
    assert "4 rows" in result.err


def gate_on_one_of_200(shell, golden, before, now):
    """The status when only the last of 200 documents changes."""
    shell.write("before", lines([golden] * 199 + [before]))
    return score(shell, [golden] * 200, [golden] * 199 + [now], "--baseline", "before").status


@pytest.mark.parametrize(
    "now", [{"a": None, "b": None, "c": None}, {}, None, {"a": "", "b": ""}, {"a": "z", "b": "z"}]
)
def test_record_without_its_right_values_fails_the_gate(shell, now):
    golden = {"a": "x", "b": "y", "c": None}
    assert gate_on_one_of_200(shell, golden, golden, now) == 4
    assert gate_on_one_of_200(shell, golden, {"a": "wrong"}, now) == 0


def test_only_value_of_a_record_may_go_wrong_but_not_away(shell):
    statuses = [gate_on_one_of_200(shell, {"a": 1}, {"a": 1}, {"a": a}) for a in [2, None, " "]]
    assert statuses == [0, 4, 4]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        *[({"tags": tags}, 4) for tags in [[], None, ["a"], ["a", ""], ["a", None]]],
        ({"tags": [], "sizes": [1, 2, 3]}, 4),
        ({"rows": [{"n": 1}, {"n": None}]}, 4),
        ({"rows": [{"n": 1}, {}]}, 4),
        ({"tags": ["b", "x"]}, 0),
        ({"sizes": []}, 0),
    ],
)
def test_lost_item_of_any_array_fails_the_gate(shell, change, status):
    golden = {"id": 1, "tags": ["a", "b"], "sizes": [1, 2, 3], "rows": [{"n": 1}, {"n": 2}]}
    before = golden | {"sizes": [9]}
    assert gate_on_one_of_200(shell, golden, before, before | change) == status


def test_number_in_our_own_csv_may_have_any_exponent(shell):
    shell.write("golden", "id,n,error_message\n0,12e5,\n")
    result = shell.run("score", "--golden", "golden", stdin='{"id":0,"data":{"n":12e5}}')
    assert "1 of 1 fields right" in result.out


def test_baseline_is_scored_by_the_same_rules_as_the_run(shell):
    def against(golden, before, now):
        shell.write("before", lines([before]))
        return score(shell, [golden], [now], "--baseline", "before", "--json")

    assert against("#1042", "#1042", "1042").status == 4
    unchanged = against("#1042", "1042", "1042")
    assert (unchanged.status, unchanged.err, unchanged.json["baseline"]["changed"]) == (0, "", [])
    result = against("1042", "#1042", "7")
    changes = result.json["baseline"]["changed"]
    assert [(change["before"], change["now"]) for change in changes] == [("#1042", "7")]
    assert "correct the golden file" in result.err


def test_gains_elsewhere_do_not_hide_a_collapsed_field(shell):
    result = against_baseline(shell, [{"a": 1, "b": 0}] * 8, [{"a": 0, "b": 1}] * 8)
    assert result.status == 4
    assert "a got worse in 8" in result.err


def test_unrelated_baseline_is_refused(shell):
    assert score(shell, [1], [1], "--baseline", shell.write("before", "")).status == 2


def test_gaps_in_the_baseline_hide_no_drop(shell):
    def against(before):
        return score(shell, [1] * 4, [0, 1, 1, 1], "--baseline", shell.write("before", before))

    errors = [{"id": number, "error": {"code": "empty"}} for number in range(4)]
    assert against(errors).status == against(lines([1])).status == 2
    result = against(lines([1, 1]) + errors[3:])
    assert result.status == 4
    assert "2 of 4 golden ids" in result.err and "from 100.0% to 50.0%" in result.err


def test_page_marks_each_mistake(shell):
    golden = {"z": 11, "m": [12, 13], "a": 14, "k": 15}
    page = score(shell, [golden], [{"z": 0, "m": [13], "a": 0, "k": 15}], "--format", "html").out
    marked = re.findall(r"(\w+)</span> expected \D*(\d+)", page)
    assert sorted(marked) == [("missed", "12"), ("wrong", "11"), ("wrong", "14")]


def test_junit(shell):
    score(shell, [1, "<a>&\x01", 1], [1, "]]>"], "--junit", "out.xml", "--min-accuracy", "1")
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(key) for key in ["tests", "failures", "errors"]] == ["4", "2", "1"]
    cases = {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")}
    assert cases == {"min-accuracy": ["failure"], "0": [], "1": ["failure"], "2": ["error"]}


def test_spreadsheet_serial_is_a_date_in_csv_only(shell):
    assert score(shell, "id,d\n0,45688", [{"d": "2025-01-31"}], "--json").json["mistakes"] == []
    assert wrong_pairs(shell, [("45688", "2025-01-31")]) != []


def test_golden_field_that_no_record_has_is_pointed_out(shell):
    result = score(shell, "id,total,remark\n0,1,checked", [{"total": None}])
    assert "'remark'" in result.err
    assert "'total'" not in result.err
