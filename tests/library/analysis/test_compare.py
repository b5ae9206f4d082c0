import numpy as np
import pytest
from scipy.stats import binomtest, bootstrap

from labelscore.analysis.verdicts.compare import compare
from labelscore.errors import InputError
from labelscore.models.results import Filters
from tests.support.analysis import (
    analyse,
    mixed_project,
    rows_project,
    shuffled,
    spans_project,
)

ALL = Filters()


def duel(both, only_x, only_y, neither=10):
    """How many rows each has right."""
    x = "A" * (both + only_x) + "B" * (only_y + neither)
    y = "A" * both + "B" * only_x + "A" * only_y + "B" * neither
    return rows_project("A" * len(x), x=x, y=y)


@pytest.mark.parametrize("counts", [(80, 4, 0), (80, 20, 10), (80, 25, 5), (3000, 120, 100)])
def test_the_p_value_of_accuracy_is_the_exact_sign_tests(evaluated, counts):
    _, only_x, only_y = counts
    exact = binomtest(only_x, only_x + only_y).pvalue

    found = compare(evaluated(duel(*counts)), ALL, "x", "y", metric="accuracy")

    assert found.differences["accuracy"].p_value == pytest.approx(exact, abs=0.03)
    assert found.outcome == ("a_better" if exact < 0.05 else "not_distinguishable")
    assert (found.a.only_right.total, found.b.only_right.total) == (only_x, only_y)


def test_the_paired_interval_is_scipys(evaluated):
    gains = np.repeat([0, 1, -1], [310, 40, 20])
    theirs = bootstrap((gains,), np.mean, method="percentile", rng=0).confidence_interval

    found = compare(evaluated(duel(300, 40, 20)), ALL, "x", "y").differences["accuracy"]

    assert found.difference == pytest.approx(20 / 370)
    assert found.interval == pytest.approx(tuple(theirs), abs=0.005)


def test_only_the_items_that_both_had_count(evaluated):
    project = mixed_project(documents=60)
    shared = [one["id"] for one in project["documents"] if {"x", "y"} <= one["labelers"].keys()]
    scored_run = evaluated(project, block_bytes=9000)

    found = compare(scored_run, ALL, "x", "y")

    x, y = scored_run.result(Filters(document=shared, labeler=["x", "y"])).by_labeler
    assert found.rows == 4 * len(shared) < 240
    assert dict(found.a.scores) == pytest.approx(dict(x.scores))
    assert dict(found.b.scores) == pytest.approx(dict(y.scores))
    assert found.verdict.startswith("x is better than y: it leads by")


def test_swapping_the_two_and_shuffling_the_input_only_flips_the_sign(evaluated):
    project = mixed_project()

    forth = compare(evaluated(project), ALL, "y", "z")
    back = compare(evaluated(shuffled(project), block_bytes=5000), ALL, "z", "y")

    for metric, one in forth.differences.items():
        other = back.differences[metric]
        assert other.p_value == one.p_value
        assert other.interval == pytest.approx((-one.interval[1], -one.interval[0]))
    assert forth.a.only_right.total == back.b.only_right.total > 0


def test_a_span_is_got_right_by_finding_it_or_by_not_inventing_it(evaluated):
    document = {
        "reviewer": [[0, 3, "A"], [10, 13, "A"], [20, 23, "A"]],
        "x": [[0, 3, "A"], [10, 13, "A"], [30, 33, "B"], [40, 43, "B"]],
        "y": [[0, 3, "A"], [10, 13, "B"], [30, 33, "C"]],
    }

    found = compare(evaluated(spans_project([document])), ALL, "x", "y")

    assert [(one.labeler.id, one.position.start) for one in found.a.only_right.items] == [("y", 10)]
    assert [(one.labeler.id, one.position.start) for one in found.b.only_right.items] == [("x", 40)]
    assert [(one.id, one.a_f1, one.b_f1) for one in found.classes] == [("A", 0.8, 0.5)]
    assert found.outcome == "too_little_data"
    assert found.differences["f1"].p_value is None


@pytest.mark.parametrize(
    ("x", "y", "credited"),
    [
        ([[0, 5, "A"]], [[0, 6, "A"]], (1, 0)),
        ([[0, 4, "A"]], [[0, 6, "A"]], (0, 0)),
        ([], [[0, 6, "A"]], (0, 0)),
        ([[10, 14, "A"]], [[12, 16, "B"]], (0, 0)),
        ([], [[0, 2, "A"], [3, 5, "A"], [12, 16, "B"]], (1, 0)),
    ],
    ids=["one slip", "two slips", "a miss and a slip", "both invent", "a split and an invention"],
)
def test_where_both_are_wrong_neither_is_credited(evaluated, x, y, credited):
    project = spans_project([{"reviewer": [[0, 5, "A"]], "x": x, "y": y}])

    found = compare(evaluated(project), ALL, "x", "y")

    assert (found.a.only_right.total, found.b.only_right.total) == credited
    assert all(one.predicted_span for one in found.a.only_right.items)


def test_a_labeler_who_found_nothing_can_be_compared(evaluated):
    documents = [{"reviewer": [[0, 3, "A"]], "x": [[0, 3, "A"]], "y": []}] * 25

    assert compare(evaluated(spans_project(documents)), ALL, "y", "x").outcome == "b_better"


def test_labelers_with_nothing_in_common_are_not_compared(evaluated):
    project = rows_project("AB" * 30, per_document=30, x="AB" * 30, y="AA" * 30)
    del project["documents"][0]["labelers"]["x"], project["documents"][1]["labelers"]["y"]

    found = compare(evaluated(project), ALL, "x", "y")

    assert found.differences["f1"].difference is None
    assert "no scored item in common" in found.verdict


def test_a_labeler_is_not_compared_with_itself(evaluated):
    with pytest.raises(InputError, match="the same labeler"):
        compare(evaluated(duel(1, 1, 1)), ALL, "x", "X")


def test_a_verdict_says_so_when_the_interval_of_a_real_lead_reaches_zero(evaluated):
    # A resample without x's one use of an option has a class fewer, and a far higher macro score.
    project = rows_project("AB" * 30, x="CB" + "AB" * 29, y="BA" + "CC" * 6 + "AB" * 23)
    project["questions"][0]["options"] = list("ABC")

    found = compare(evaluated(project), ALL, "x", "y", metric="f1")

    assert found.outcome == "a_better"
    assert found.differences["f1"].interval[0] <= 0
    assert "reaches zero" in found.verdict


def test_one_refusal_does_not_make_the_weaker_labeler_lead(evaluated):
    project = rows_project("AB" * 100, llm="CB" + "AB" * 99, weak="BA" * 20 + "AB" * 80)

    found = compare(evaluated(project), ALL, "weak", "llm")

    assert (found.metric, found.outcome) == ("f1", "b_better")


def test_a_mixed_project_gets_the_verdict_of_the_part_that_has_enough(evaluated):
    project = rows_project("AB" * 50, per_document=10, x="AB" * 50, y="AA" * 50)
    project["label_sets"] = [{"id": "ner"}]
    for document in project["documents"]:
        document["reviewer"]["spans"] = {"ner": [[0, 3, "A"]]}

    found = compare(evaluated(project), ALL, "x", "y")

    assert (found.outcome, found.only, found.a.scores.f1) == ("a_better", "rows", 1)
    assert "on the 100 rows alone: 10 documents with spans cannot be tested" in found.verdict


def test_an_open_comparison_estimates_how_much_more_to_review(evaluated):
    # By the usual formula, 2.8 squared times 30 over 10 squared is 2.35 times the 120 rows.
    open_, even, few = (
        compare(evaluated(duel(*counts)), ALL, "x", "y", metric="accuracy")
        for counts in [(80, 20, 10), (80, 10, 10), (1, 1, 0)]
    )

    assert open_.more_to_review.rows == pytest.approx(162, rel=0.15)
    assert "As a rough estimate" in open_.verdict
    assert even.more_to_review is None
    assert few.more_to_review.rows == 8


def test_the_report_has_every_class_for_files_and_ten_for_people(evaluated):
    truth = [f"class {number}" for number in range(15)]

    _, report = analyse(
        "compare", evaluated(rows_project(truth, x=truth, y=truth[::-1])), a="x", b="y"
    )

    classes = report.tables["classes"]
    assert (len(classes.rows), len(classes.shown_rows())) == (14, 10)
