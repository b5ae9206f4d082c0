"""Estimates from a review of a part, on generated projects whose whole truth is known."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest

import labelscore
from labelscore.analysis.review.scores import NOT_ESTIMATED
from labelscore.models.metrics import metrics_in
from labelscore.models.results import Filters
from tests.support.analysis import analyse, every_kind_project, spans_project
from tests.support.reviews import GeneratedModel, SimulatedReviews, holds

MODEL = GeneratedModel(4000)


def covers(labeler, accuracy=MODEL.accuracy):
    return labeler.low <= accuracy <= labeler.high


@pytest.mark.parametrize("question", ["tone", "tags", "stars"])
def test_a_whole_review_gives_every_score_with_no_width(evaluated, question):
    scored_run, filters = evaluated(every_kind_project(), 2000), Filters(question=[question])
    reviews = SimulatedReviews(scored_run, filters)
    result = scored_run.result(filters)
    part = next(iter([*result.multi_answer, *result.ratings]), result)
    section = scored_run.targets[reviews.questions[0]].section
    estimator = reviews.estimator(reviews.rows)

    for metric in set(metrics_in(section)) - set(NOT_ESTIMATED):
        expected = [getattr(one.scores, metric) for one in part.by_labeler]
        if None not in expected:
            assert np.allclose(estimator.estimate(metric), expected), metric


def test_a_whole_review_gives_each_class_its_scores():
    evaluation = MODEL.reviewed(range(4000))

    [model] = evaluation.estimate().labelers

    for found, scored in zip(model.classes, evaluation.result.matrices[0].per_class, strict=True):
        assert (found.id, found.reviewed) == (scored.id, scored.support)
        for metric in ("precision", "recall", "f1"):
            bounds = dict(getattr(found, metric)).values()
            assert list(bounds) == pytest.approx([getattr(scored, metric)] * 3)


@pytest.mark.parametrize("errors", [0, 3, 50])
def test_a_random_sample_with_nothing_to_stratify_by_has_nearly_wilsons_interval(errors):
    truth = ["a"] * (100 - errors) + ["b"] * errors + [None] * 20_000
    wilson = binomtest(100 - errors, 100).proportion_ci(method="wilson")

    [model] = labelscore.score_answers(truth, ["a"] * len(truth)).estimate().labelers

    assert model.accuracy == pytest.approx(1 - errors / 100)
    assert (model.low, model.high) == pytest.approx(tuple(wilson), abs=0.005)


def test_reversed_confidences_widen_the_interval_by_under_a_tenth():
    evaluation = labelscore.score_answers(
        MODEL.truth, MODEL.predicted, confidence=1 - MODEL.confidence
    )
    reviews = SimulatedReviews(evaluation._scored_run)
    plain = 2 * 1.96 * np.sqrt(MODEL.accuracy * (1 - MODEL.accuracy) * (1 / 400 - 1 / 4000))

    found = [reviews.estimator(reviews.sample(400, n)).estimate("accuracy") for n in range(30)]

    assert np.mean([one.high - one.low for one in found]) < 1.1 * plain


def test_a_cut_by_confidence_is_found_wherever_it_falls():
    rows = MODEL.doubtful_and_random(137, 300)

    found = MODEL.reviewed(rows).estimate()

    [model] = found.labelers
    assert found.followed == ["confidence"]
    assert (model.items, model.reviewed, model.unknown) == (4000, 437, 0)
    assert covers(model)
    assert model.high - model.low < 0.07


def test_strata_with_no_review_could_hold_anything():
    rows = MODEL.least_confident[:300]
    right = int(MODEL.is_right[rows].sum())

    found = MODEL.reviewed(rows).estimate()

    [model] = found.labelers
    assert (model.accuracy, model.main.value, model.unknown) == (None, None, 3700)
    assert (model.low, model.high) == pytest.approx((right / 4000, (right + 3700) / 4000))
    assert "92.5% of the items of 'model' lie in strata with no review" in " ".join(found.notes)


def test_a_stratum_with_no_error_seen_may_still_hold_some():
    sure = [row for row in MODEL.least_confident[1000::50] if MODEL.is_right[row]]

    [model] = MODEL.reviewed([*MODEL.least_confident[:1000], *sure]).estimate().labelers

    assert model.accuracy - model.low > 0.75 * 2.5 / len(sure)


def test_a_review_of_the_predicted_positives_does_not_give_a_perfect_recall():
    generator = np.random.default_rng(0)
    truth = generator.random(5000) < 0.05
    predicted = np.where(truth, generator.random(5000) < 0.6, generator.random(5000) < 0.01)
    is_seen = predicted | (generator.random(5000) < 0.05)
    seen = [
        int(one) if is_reviewed else None for one, is_reviewed in zip(truth, is_seen, strict=True)
    ]

    found = labelscore.score_answers(seen, predicted * 1, positive="1").estimate()

    positive = found.labelers[0].classes[1]
    assert (found.followed, found.main_metric) == (["predicted class"], "positive_f1")
    assert (
        positive.precision.low == pytest.approx(truth[predicted].mean()) == positive.precision.high
    )
    assert positive.recall.low <= predicted[truth].mean() <= positive.recall.high < 0.9
    assert dict(found.main) == pytest.approx(dict(positive.f1))


def test_people_are_weighed_by_their_disagreement_on_the_rows_that_each_had():
    generator = np.random.default_rng(0)
    truth = generator.choice(list("abc"), 3000)
    answers = {
        name: np.where(generator.random(3000) < error, generator.choice(list("abc"), 3000), truth)
        for name, error in (("ann", 0.05), ("bob", 0.2), ("cy", 0.4))
    }
    is_disputed = (answers["ann"] != answers["bob"]) | (answers["bob"] != answers["cy"])
    is_seen = generator.random(3000) < np.where(is_disputed, 0.5, 0.05)
    given = {name: own.tolist() for name, own in answers.items()}
    given["cy"][1500:] = [None] * 1500
    seen = np.where(is_seen, truth, None).tolist()

    found = labelscore.score_answers(seen, given).estimate()

    assert found.followed == ["disagreement"]
    assert [(one.id, one.rank, one.items) for one in found.labelers] == [
        ("ann", 1, 3000),
        ("bob", 2, 3000),
        ("cy", 3, 1500),
    ]
    assert all(
        covers(one, (answers[one.id] == truth)[: one.items].mean()) for one in found.labelers
    )
    assert found.labelers[1].against_leader.high < 0


def test_a_filter_gives_the_estimate_of_its_own_rows():
    is_german = np.arange(4000) % 4 == 0
    languages = np.where(is_german, "de", "en").tolist()
    evaluation = MODEL.reviewed(MODEL.doubtful_and_random(400, 800), meta={"lang": languages})

    [model] = evaluation.filter(where="lang=de").estimate().labelers

    assert model.items == 1000
    assert covers(model, MODEL.is_right[is_german].mean())


def test_rows_of_an_ignored_class_are_reviewed_and_do_not_count():
    evaluation = MODEL.reviewed(MODEL.doubtful_and_random(400, 800), ignore_class="a")

    [model] = evaluation.estimate().labelers

    assert model.reviewed == 1200
    assert covers(model, MODEL.is_right[MODEL.truth != "a"].mean())


def test_a_review_of_the_first_rows_says_what_it_takes_for_granted():
    assert (
        "None of 3,700 rows in a run is reviewed" in MODEL.reviewed(range(300)).estimate().notes[-1]
    )


@pytest.mark.parametrize("name", ["sample", "estimate"])
def test_spans_are_refused_in_plain_words(evaluated, name):
    project = spans_project([{"reviewer": [[0, 1, "A"]], "m": [[0, 1, "A"]]}])

    with pytest.raises(labelscore.InputError, match="do not apply to spans"):
        analyse(name, evaluated(project))


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_the_intervals_hold_after_a_sample(is_shuffled):
    evaluation = GeneratedModel(4000, is_shuffled=is_shuffled).reviewed(range(4000))
    reviews = SimulatedReviews(evaluation._scored_run)
    estimators = [reviews.estimator(reviews.sample(300, seed)) for seed in range(100)]

    for metric in ("accuracy", "supported_f1"):
        truth = getattr(evaluation.scores, metric)
        found = [one.estimate(metric) for one in estimators]
        assert np.mean([holds(one, truth) for one in found]) >= 0.9
        assert np.mean([one.value for one in found]) == pytest.approx(truth, abs=0.005)


def test_the_json_has_the_agreed_fields():
    found = json.loads(MODEL.reviewed(range(300)).estimate().result.model_dump_json())

    assert {"id", "items", "reviewed", "accuracy", "low", "high"} <= found["labelers"][0].keys()
