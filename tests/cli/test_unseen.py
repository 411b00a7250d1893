"""What `score` and `eval` say of confidence, and of what can pass unseen."""

import itertools
import random
import re
import xml.etree.ElementTree as ElementTree

import pytest


def write(shell, documents):
    """Each document is a list of (confidence, is right), or a record's own members."""
    golden, records = [], []
    for number, values in enumerate(documents):
        if isinstance(values, dict):
            golden.append({"id": number, "data": {"0": 1}})
            records.append({"id": number} | values)
            continue
        golden.append({"id": number, "data": {str(i): 1 for i in range(len(values))}})
        data = {str(i): int(is_right) for i, (_, is_right) in enumerate(values)}
        evidence = {f"/{i}": {"confidence": value[0]} for i, value in enumerate(values)}
        records.append({"id": number, "data": data, "evidence": evidence})
    return ["score", "--golden", shell.write("golden", golden), shell.write("records", records)]


def measure(shell, documents):
    return shell.run(*write(shell, documents), "--json").json["confidence"]


def calibrated(seed, documents, size, digits=2):
    chance = random.Random(seed)
    confidences = [round(chance.random() ** 0.15, digits) for _ in range(documents * size)]
    values = [(confidence, chance.random() < confidence) for confidence in confidences]
    return [values[at : at + size] for at in range(0, len(values), size)]


@pytest.mark.parametrize("seed", range(3))
def test_figures_follow_their_definitions(shell, seed):
    documents = calibrated(seed, 80, 5)
    report, values = measure(shell, documents), list(itertools.chain(*documents))
    right, wrong = ([c for c, is_right in values if is_right == side] for side in (True, False))
    wins = sum((r > w) + (r == w) / 2 for r in right for w in wrong)
    assert report["auroc"] == pytest.approx(wins / len(right) / len(wrong))
    assert report["auroc_interval"][0] < report["auroc"] < report["auroc_interval"][1]
    gaps = [sum(c - r for c, r in values if min(int(c * 10), 9) == i) for i in range(10)]
    assert report["calibration_error"] == pytest.approx(sum(map(abs, gaps)) / len(values))

    records = [(min(c for c, _ in one), all(r for _, r in one)) for one in documents]
    for unit, pairs in [("values", values), ("records", records)]:
        for passing in report[unit]:
            groups = [[r for c, r in pairs if c >= threshold] for threshold, _ in pairs]
            sizes = [len(g) for g in groups if sum(g) >= passing["target"] * len(g) - 1e-9]
            assert passing["share"] == pytest.approx(max(sizes, default=0) / len(pairs))
            if sizes:
                assert sum(c >= passing["min_confidence"] for c, _ in pairs) == max(sizes)


def test_equal_confidences_pass_together(shell):
    report = measure(shell, [[(0.7, number > 9)] for number in range(100)])
    assert report["auroc"] == 0.5 and report["calibration_error"] == pytest.approx(0.2)
    assert [(one["min_confidence"], one["share"]) for one in report["values"]] == [(None, 0)] * 2


def test_the_threshold_has_few_digits(shell):
    report = measure(shell, [[(0.876543, True)], [(0.871, False)]])
    assert report["values"][0]["min_confidence"] == 0.876


def test_too_few_values_are_said_to_be(shell):
    def too_few(documents):
        return [passing["too_few"] for passing in measure(shell, documents)["values"]]

    assert too_few([[(1, True)]] * 72) == [True, True]
    assert too_few([[(1, True)] * 10] * 73) == [False, True]
    assert too_few([[(1, True)]] * 381) == [False, False]
    text = shell.run(*write(shell, [[(0.9, True)]] * 100)).out
    assert "For 95% right values, give --min-confidence 0.9," in text
    assert "For 99% right values, too few pass" in text and "AUROC" not in text


def test_mistakes_that_cluster_widen_the_intervals(shell):
    def widths(is_wrong):
        documents = [[(0.9, not is_wrong(d, v)) for v in range(20)] for d in range(100)]
        low, high = measure(shell, documents)["values"][0]["held_out"]["precision_interval"]
        return high - low

    assert widths(lambda d, v: d < 2) > 3 * widths(lambda d, v: d < 40 and v == 0)


def test_a_threshold_that_is_luck_fails_on_held_out_documents(shell):
    lucky = [[(0.99, True)], [(0.98, False)], [(0.5, True)], [(0.4, False)]]
    passing = measure(shell, lucky)["values"][0]
    assert (passing["precision"], passing["share"]) == (1, 0.25)
    assert (passing["held_out"]["passed"], passing["held_out"]["wrong"]) == (1, 1)
    assert passing["min_confidence_interval"][1] is None


def test_failed_and_warned_records_never_pass(shell):
    sure = {"data": {"0": 1}, "evidence": {"/0": {"confidence": 1}}}
    warned = [sure | {"warnings": [{"code": code}]} for code in ["low_confidence", "check_failed"]]
    report = measure(shell, [sure, *warned, {"error": {"code": "empty"}}])
    assert (report["values"][0]["share"], report["records"][0]["share"]) == (0.75, 0.5)


def test_a_missed_item_counts_against_its_record(shell):
    words = write(shell, [{"data": {"0": [1]}, "evidence": {"/0/0": {"confidence": 1}}}])
    shell.write("golden", [{"id": 0, "data": {"0": [1, 2]}}])
    report = shell.run(*words, "--json").json["confidence"]
    assert [report[unit][0]["share"] for unit in ["values", "records"]] == [1, 0]
    assert report["unranked"] == 1 and "only against records: 1." in shell.run(*words).out


def test_records_without_confidences(shell):
    words = write(shell, [{"data": {"0": 1}}])
    assert shell.run(*words, "--json").json["confidence"] is None
    for form in ["text", "html"]:
        assert "make them with --evidence" in shell.run(*words, "--format", form).out


def test_eval_has_confidences_and_leaves_its_results_as_they_were(shell):
    shell.write("a", 'answer: {"text":"x"}\nleaf: /text 0.75 not_in_document')
    golden = shell.write("golden", [{"id": "a", "data": {"text": "x"}}])
    for more in [[], ["--evidence"]]:
        words = ["--schema", "schema.json", "--golden", golden, "--results", "out", *more, "a"]
        report = shell.run("eval", "--json", *words).json["confidence"]
        assert report["values"][0]["min_confidence"] == 0.75
        assert (shell.folder / "out").read_text() == shell.extract(*more, "a").out


def test_the_plots_show_the_figures(shell):
    documents = calibrated(0, 100, 4, digits=6)
    html = shell.run(*write(shell, documents), "--format", "html").out
    precision, reliability = map(ElementTree.fromstring, re.findall("(?s)<svg.*?</svg>", html))
    report = measure(shell, documents)
    curve = precision.find("g[@class='values']")
    ends = [float(point.split(",")[0]) for point in curve.find("polyline").get("points").split()]
    share = (float(curve.find("circle").get("cx")) - ends[0]) / (ends[-1] - ends[0])
    assert share == pytest.approx(report["values"][0]["share"], abs=0.001)
    filled = [one for one in report["reliability"] if one["count"]]
    assert len(reliability.findall("g/circle")) == len(filled)
