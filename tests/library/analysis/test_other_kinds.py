"""The analyses on ratings and on questions with several answers, and under `where`."""

import numpy as np
import pytest
from scipy.stats import bootstrap, spearmanr

from labelscore.analysis.bootstrap.intervals import with_intervals
from labelscore.analysis.verdicts.compare import compare
from labelscore.errors import InputError
from labelscore.models.results import Filters
from tests.support.analysis import RATING, SEVERAL, analyse, rows_project

ALL = Filters()
RNG = np.random.default_rng(0)
STARS = RNG.integers(1, 6, 200)
# The first is more often just right, but far off when it is not.
WILD, NEAR = STARS + 4 * (RNG.random(200) < 0.3), STARS + (RNG.random(200) < 0.5)


@pytest.fixture
def ratings(evaluated):
    labelers = {"wild": WILD.tolist(), "near": NEAR.tolist()}
    return evaluated(rows_project(STARS.tolist(), question=RATING, **labelers))


@pytest.fixture
def several(evaluated):
    truth = [["joy", "love"], ["joy"], ["fear"]] * 20
    partial = [["joy"], ["joy", "fear"], ["fear"]] * 20
    whole = [["love", "joy"], ["joy"], ["fear"]] * 20
    return evaluated(rows_project(truth, question=SEVERAL, partial=partial, whole=whole))


@pytest.mark.parametrize(
    ("metric", "statistic"),
    [("mae", lambda a, b: abs(a - b).mean()), ("spearman", lambda a, b: spearmanr(a, b).statistic)],
)
def test_the_interval_of_a_rating_is_scipys(ratings, metric, statistic):
    theirs = bootstrap(
        (STARS, WILD), statistic, paired=True, method="percentile", n_resamples=1000, rng=0
    ).confidence_interval

    [question] = with_intervals(ratings, Filters(labeler=["wild"])).ratings

    assert question.intervals[metric] == pytest.approx(theirs, abs=0.08 * (theirs[1] - theirs[0]))


def test_on_a_rating_the_smaller_error_is_better(ratings):
    found, report = analyse("compare", ratings, a="wild", b="near")
    ranking, _ = analyse("ranking", ratings)

    assert (found.metric, found.outcome) == ("mae", "b_better")
    assert found.differences["mae"].difference == pytest.approx((WILD - NEAR).mean())
    assert report.sentences[0].startswith("near is better than wild: it leads by 0.")
    assert [(one.id, one.against_leader) for one in ranking.labelers] == [
        ("near", None),
        ("wild", "b_better"),
    ]


def test_a_threshold_on_an_error_is_the_most_that_it_may_be(ratings):
    gate, _ = analyse("gate", ratings, fail_under=["mae=0.8"])

    assert [one.message for one in gate.shortfalls] == [
        f"'wild' has mean error {(WILD - STARS).mean():.3f}, over 0.8."
    ]
    with pytest.raises(InputError, match="Use one of mae, rmse"):
        analyse("gate", ratings, fail_under=["f1=0.8"])


def test_several_answers_have_intervals_a_verdict_and_a_gate(several):
    [question] = with_intervals(several).multi_answer
    found = compare(several, ALL, "partial", "whole")
    gate, _ = analyse("gate", several, fail_under=["recall:love=0.5", "jaccard=0.6"])

    partial = question.by_labeler[0]
    assert (
        partial.intervals["jaccard"][0] < partial.scores.jaccard < partial.intervals["jaccard"][1]
    )
    assert dict(found.a.scores) == pytest.approx(dict(partial.scores))
    assert (found.outcome, found.b.only_right.total) == ("b_better", 40)
    assert [(one.labeler.id, one.metric) for one in gate.shortfalls] == [("partial", "recall:love")]


@pytest.mark.parametrize(
    ("asked", "total"),
    [
        ({}, 40),
        ({"truth": "joy"}, 0),
        ({"truth": "love"}, 20),
        ({"predicted": "fear"}, 20),
        ({"truth": "joy", "predicted": "joy"}, 40),
    ],
)
def test_the_items_behind_a_class_of_several_answers_can_be_listed(several, asked, total):
    found, _ = analyse("errors", several, Filters(labeler=["partial"]), **asked)

    assert found.total == total


def test_beside_single_answers_a_rating_is_used_when_it_is_asked_for(evaluated):
    project = rows_project("AB" * 15, x="AB" * 15, y="AA" * 15)
    project["questions"].append({"id": "stars"} | RATING)
    [document] = project["documents"]
    for version, stars in zip(
        [document["reviewer"], *document["labelers"].values()], (3, 5, 3), strict=True
    ):
        version["answers"]["stars"] = [stars] * 30
    scored_run = evaluated(project)

    gate, _ = analyse("gate", scored_run, Filters(labeler=["x"]), fail_under=["f1=0.9"])

    assert compare(scored_run, ALL, "x", "y").outcome == "a_better"
    assert compare(scored_run, ALL, "x", "y", metric="mae").outcome == "b_better"
    assert compare(scored_run, Filters(question=["stars"]), "x", "y").outcome == "b_better"
    assert gate.passed
    assert "'stars'" in gate.notes[0]


@pytest.mark.parametrize(
    ("name", "asked", "fields"),
    [
        ("compare", {"a": "x", "b": "y", "limit": 0}, {"a", "b", "verdict", "differences"}),
        ("ranking", {}, {"labelers"}),
        ("gate", {"fail_under": ["f1=0.9", "recall:1=0.9"]}, {"checks"}),
        ("errors", {}, {"total", "summary"}),
        ("suspects", {}, {"total", "summary"}),
        ("feedback", {"of": "x", "examples": 0}, {"sheets", "classes", "confusions"}),
    ],
)
def test_where_gives_what_a_project_of_only_those_rows_would(evaluated, name, asked, fields):
    def project(rows):
        answers = {"x": WILD[rows].tolist(), "y": NEAR[rows].tolist()}
        meta = {"half": (np.arange(200) % 2)[rows].tolist()}
        return rows_project(STARS[rows].tolist(), per_document=30, row_meta=meta, **answers)

    whole = evaluated(project(slice(None)), block_bytes=1000)
    found, _ = analyse(name, whole, Filters(where=["half=1"]), **asked)
    expected, _ = analyse(name, evaluated(project(slice(1, None, 2))), **asked)

    assert found.model_dump(include=fields) == expected.model_dump(include=fields)


def test_resampling_in_batches_changes_nothing(ratings, monkeypatch):
    whole = compare(ratings, ALL, "wild", "near").differences
    monkeypatch.setattr("labelscore.analysis.bootstrap.counters._CELLS_HELD", 3000)

    assert compare(ratings, ALL, "wild", "near").differences == whole


def test_a_gate_on_a_class_of_a_rating_says_that_it_has_no_classes(ratings):
    with pytest.raises(InputError, match="No selected question has classes"):
        analyse("gate", ratings, fail_under=["f1:spam=0.5"])
