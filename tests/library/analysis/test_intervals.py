import random

import numpy as np
import pytest
from scipy.stats import bootstrap

from labelscore.analysis.bootstrap.intervals import with_intervals
from labelscore.models.results import Filters
from tests.support.analysis import (
    CLASSES,
    mixed_project,
    noisy_answers,
    rows_project,
    shuffled,
    spans_project,
)
from tests.support.scoring import warned


def width(bounds):
    return bounds[1] - bounds[0]


def macro_f1(truth, predicted, axis=-1):
    scores = [
        2
        * ((truth == c) & (predicted == c)).sum(axis)
        / ((truth == c).sum(axis) + (predicted == c).sum(axis))
        for c in np.unique(truth)
    ]
    return np.mean(scores, axis=0)


@pytest.mark.parametrize("rows", [300, 3000], ids=["each row a bucket", "rows in buckets"])
def test_the_interval_of_rows_is_scipys(evaluated, rows):
    rng = np.random.default_rng(0)
    truth = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
    answers = np.where(rng.random(rows) < 0.3, rng.choice(3, rows), truth)
    theirs = bootstrap(
        (truth, answers), macro_f1, paired=True, method="percentile", n_resamples=3000, rng=rng
    ).confidence_interval

    result = with_intervals(evaluated(rows_project(truth.tolist(), model=answers.tolist())))

    assert result.intervals["f1"] == pytest.approx(tuple(theirs), abs=0.06 * width(theirs))


def test_spans_are_resampled_by_document_as_scipy_does(evaluated):
    # A document's spans are all found or all missed, so single spans would look far too sure.
    found = np.arange(60) % 3 > 0
    spans = [[10 * at, 10 * at + 4, "A"] for at in range(20)]
    project = spans_project([{"reviewer": spans, "model": spans * int(one)} for one in found])
    theirs = bootstrap((found,), np.mean, method="percentile", rng=0).confidence_interval

    ours = with_intervals(evaluated(project)).intervals["micro_recall"]

    assert ours == pytest.approx(tuple(theirs), abs=0.02)


def test_copies_of_a_labeler_add_no_certainty(evaluated):
    rng = random.Random(0)
    truth = rng.choices(CLASSES, k=200)
    answers = noisy_answers(rng, truth, 0.4)

    result = with_intervals(evaluated(rows_project(truth, **dict.fromkeys("vwxyz", answers))))

    assert result.intervals["f1"] == pytest.approx(result.by_labeler[0].intervals["f1"])


@pytest.mark.parametrize("documents", [30, 300])
def test_the_order_of_the_input_and_its_blocks_change_nothing(evaluated, documents):
    project = mixed_project(documents=documents)

    first = with_intervals(evaluated(project))
    second = with_intervals(evaluated(shuffled(project), block_bytes=9000))

    for one, other in zip([first, *first.by_labeler], [second, *second.by_labeler], strict=True):
        for metric, bounds in one.intervals.items():
            assert other.intervals[metric] == pytest.approx(bounds, abs=1e-12)
            assert bounds[0] < getattr(one.scores, metric) < bounds[1]


def test_hundreds_of_rare_classes_give_a_warning_and_an_interval_around_the_score(evaluated):
    rng = random.Random(0)
    truth = [f"class {rng.randrange(400)}" for _ in range(900)]
    answers = [one if rng.random() < 0.7 else rng.choice(truth) for one in truth]

    result = with_intervals(evaluated(rows_project(truth, model=answers)))

    assert result.intervals["f1"][0] < result.scores.f1 < result.intervals["f1"][1]
    assert width(result.intervals["accuracy"]) == pytest.approx(3.92 * (0.21 / 900) ** 0.5, rel=0.1)
    assert warned(result)["rare_classes"] > 256


def test_too_little_data_gives_null_and_says_for_whom(evaluated):
    project = rows_project("AB" * 15, per_document=10, x="AA" * 15, y="BB" * 15)
    for document in project["documents"][1:]:
        del document["labelers"]["y"]

    result = with_intervals(evaluated(project))

    x, y = result.by_labeler
    assert result.intervals["f1"]
    assert x.intervals["f1"]
    assert set(y.intervals.values()) == {None}
    assert [one.message[-4:] for one in result.warnings if one.code == "too_little_data"] == [
        "'y'."
    ]


def test_a_flawless_labeler_is_not_passed_off_as_certain(evaluated):
    result = with_intervals(evaluated(rows_project("AB" * 15, model="AB" * 15)))

    assert result.intervals["accuracy"] == (1, 1)
    assert warned(result) == {"few_errors": 1}


def test_intervals_follow_the_filters_and_leave_the_scores_alone(evaluated):
    scored_run, filters = evaluated(mixed_project()), Filters(labeler=["x"], question=["q"])

    result = with_intervals(scored_run, filters)

    assert result.scores == scored_run.result(filters).scores
    assert sum(result.intervals["accuracy"]) / 2 == pytest.approx(result.scores.accuracy, abs=0.01)
    assert "intervals" not in scored_run.result(filters).model_dump()
