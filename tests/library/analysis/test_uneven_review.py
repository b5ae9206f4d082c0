"""Where the reviewed rows are not like the rest, estimates lead the report and decide verdicts."""

import json

import numpy as np
import pytest

import labelscore
from labelscore.analysis.review import review
from labelscore.report.wording import percent
from tests.support.reviews import GeneratedModel

MODEL = GeneratedModel(4000)
ROWS = MODEL.doubtful_and_random(400, 400)


@pytest.mark.parametrize("ending", ["txt", "md", "html"])
def test_the_estimate_leads_and_the_reviewed_score_is_not_given(tmp_path, ending):
    evaluation = MODEL.reviewed(ROWS)
    evaluation.save(path := tmp_path / f"report.{ending}")

    text = path.read_text()

    assert evaluation.scores.accuracy < MODEL.accuracy - 0.1
    assert text.index(percent(evaluation.estimates.labelers[0].accuracy)) < text.index(
        "reviewed rows alone"
    )
    assert percent(evaluation.scores.accuracy) not in text[: text.index("reviewed rows alone")]
    assert "number to quote" not in text


def test_the_files_for_programs_hold_the_estimates(tmp_path):
    evaluation = MODEL.reviewed(ROWS)
    evaluation.save(tmp_path / "r.json")
    evaluation.save(tmp_path / "r.csv")
    found = evaluation.estimate().result

    assert json.loads((tmp_path / "r.json").read_text())["estimates"] == found.model_dump(
        mode="json"
    )
    assert ",estimate,,,model," in (tmp_path / "r.csv").read_text().splitlines()[1]
    assert evaluation.to_flat_dict()["estimate/model/accuracy_low"] == found.labelers[0].low
    assert next(iter(evaluation.tables)) == "estimates"
    assert "estimated_supported_f1=0.9" in repr(evaluation)


def test_a_random_spot_check_is_reported_as_it_is():
    for seed in range(20):
        rows = np.random.default_rng(seed).choice(4000, 200, replace=False)

        assert MODEL.reviewed(rows).estimates is None


@pytest.mark.parametrize("reviewed", [4000, 3990])
def test_a_review_of_nearly_everything_loads_no_label_for_the_check(monkeypatch, reviewed):
    monkeypatch.delattr(review, "Review")

    assert MODEL.reviewed(MODEL.least_confident[:reviewed]).estimates is None


@pytest.mark.parametrize(
    ("rows", "threshold", "passed", "words"),
    [
        (ROWS, "accuracy=0.88", True, "has an estimated accuracy"),
        (ROWS, "f1=0.97", False, "under 97%"),
        (ROWS, "recall:a=0.8", True, "has an estimated recall on 'a'"),
        (MODEL.doubtful_and_random(400, 8), "accuracy=0.85", False, "too unsure"),
        (MODEL.least_confident[:400], "accuracy=0.5", False, "The review shows only"),
        (MODEL.least_confident[3000:], "accuracy=0.95", False, "The review shows only"),
        (MODEL.least_confident[3000:], "accuracy=0.2", True, "The review shows only"),
    ],
)
def test_the_gate_tests_the_estimate_and_how_sure_it_is(rows, threshold, passed, words):
    gate = MODEL.reviewed(rows).analyse("gate", fail_under=[threshold])

    assert gate.passed is passed
    assert words in gate.checks[0].message


def two_models(rows):
    """The rival is right wherever the model is least sure, and wrong on a fifth of the rest."""
    rival = np.where(np.arange(4000) % 5, MODEL.truth, np.where(MODEL.truth == "a", "b", "a"))
    rival[MODEL.least_confident[:400]] = MODEL.truth[MODEL.least_confident[:400]]
    predictions = {"model": MODEL.predicted, "rival": rival}
    seen = MODEL.seen(rows(rival) if callable(rows) else rows)
    return labelscore.score_answers(
        seen, predictions, confidence={"model": MODEL.confidence}
    ), rival


def test_verdicts_between_labelers_go_by_the_whole_and_not_by_the_reviewed_rows():
    evaluation, rival = two_models(ROWS)
    reviewed = {id_: one.scores.accuracy for id_, one in evaluation.by_labeler.items()}

    comparison = evaluation.compare("model", "rival")

    low, high = comparison.differences["accuracy"].interval
    assert reviewed["rival"] > reviewed["model"]
    assert low <= MODEL.accuracy - (rival == MODEL.truth).mean() <= high
    assert comparison.outcome == "a_better"
    assert [(one.id, one.against_leader) for one in evaluation.ranking().labelers] == [
        ("model", None),
        ("rival", "b_better"),
    ]
    assert evaluation.analyse("gate", no_worse_than="rival").passed
    assert not evaluation.analyse("gate", no_worse_than="model").passed


def test_a_review_of_just_their_disagreements_gives_the_exact_difference_in_accuracy():
    evaluation, rival = two_models(lambda rival: (rival != MODEL.predicted).nonzero()[0])

    comparison = evaluation.compare("model", "rival")

    exact = MODEL.accuracy - (rival == MODEL.truth).mean()
    assert (comparison.metric, comparison.outcome) == ("accuracy", "a_better")
    assert comparison.differences["accuracy"].interval == pytest.approx((exact, exact))
    assert "There is no ranking" in evaluation.ranking().verdict


def test_a_review_that_leaves_their_disagreements_unknown_passes_no_baseline():
    evaluation, _ = two_models(MODEL.least_confident[:400])

    assert evaluation.compare("model", "rival").outcome == "too_little_data"
    assert not evaluation.analyse("gate", no_worse_than="model").passed


def test_confidence_promises_nothing_from_an_uneven_review():
    with pytest.raises(labelscore.InputError, match="chosen plainly at random"):
        MODEL.reviewed(ROWS).confidence()


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_a_review_of_the_surest_rows_passes_no_gate_on_the_ranking(metric):
    generator = np.random.default_rng(0)
    truth = generator.random(2000) < 0.5
    probability = 1 / (1 + np.exp(1 - 2 * truth + 1.5 * generator.normal(size=2000)))
    is_reviewed = (np.abs(probability - 0.5) > 0.4) | (generator.random(2000) < 0.05)
    reviewed = [int(one) if seen else None for one, seen in zip(truth, is_reviewed, strict=True)]

    assert not labelscore.score_answers(truth, probability).gate({metric: 0.87}).passed
    with pytest.raises(labelscore.InputError, match=f"'{metric}' cannot be estimated"):
        labelscore.score_answers(reviewed, probability).gate({metric: 0.87})


def test_feedback_opens_with_the_estimate():
    evaluation = MODEL.reviewed(ROWS)
    assert evaluation.feedback("model").summary.startswith(evaluation.estimates.verdict)


def test_the_better_model_is_not_called_worse_for_a_review_of_its_doubts():
    is_wrong = np.random.default_rng(2).random(4000) < 0.15
    models = {"model": MODEL.predicted, "other_model": np.where(is_wrong, "a", MODEL.truth)}
    evaluation = labelscore.score_answers(
        MODEL.seen(ROWS), models, confidence={"model": MODEL.confidence}
    )

    assert MODEL.accuracy > (models["other_model"] == MODEL.truth).mean()
    assert {one.versus_pool for one in evaluation.by_labeler.values()} == {"unclear"}
