import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from labelscore import InputError, score_answers, score_spans


def calibrated(labels, seed=0, decimals=2):
    """A model's truth, answers and confidences, where a confidence is the chance of being right."""
    random = np.random.default_rng(seed)
    confidence = random.beta(6, 1, labels).round(decimals)
    truth = random.integers(3, size=labels)
    return truth, np.where(random.random(labels) < confidence, truth, truth + 1), confidence


@pytest.mark.parametrize("seed", range(4))
def test_auroc_and_brier_equal_scikit_learns(seed):
    truth, answers, confidence = calibrated(500, seed, decimals=1 + seed)

    found = score_answers(truth, answers, confidence=confidence).confidence()

    assert found.auroc == pytest.approx(roc_auc_score(truth == answers, confidence))
    assert found.brier == pytest.approx(brier_score_loss(truth == answers, confidence))


def test_ece_weighs_each_bins_gap_by_its_labels():
    evaluation = score_answers(list("aaaa"), list("aabb"), confidence=[1, 0.9, 0.9, 0.2])

    assert evaluation.confidence().ece == pytest.approx((0.8 + 0.2) / 4)


def test_the_threshold_as_printed_deploys_just_the_accepted_labels():
    truth, answers, confidence = calibrated(3000, decimals=9)
    found = score_answers(truth, answers, confidence=confidence).confidence(precision=0.9)
    printed = float(found.verdict.split()[2])

    deployed = score_answers(truth, answers, confidence=confidence, min_confidence=printed)

    assert deployed.scores.accuracy == pytest.approx(found.accept.precision)
    assert deployed.by_labeler["model"].coverage == pytest.approx(found.accept.share)
    assert sum(one.total for one in found.by_class) == 3000


def test_confident_errors_lead_with_the_surest():
    evaluation = score_answers(list("aaaa"), list("bbab"), confidence=[0.5, 0.99, 1, 0.7])

    errors = evaluation.confidence().confident_errors

    assert [(item.row, item.confidence) for item in errors.items] == [(2, 0.99), (4, 0.7), (1, 0.5)]


def test_too_few_labels_get_an_estimate_and_no_threshold():
    found = score_answers(["a"] * 40, ["a"] * 40, confidence=[0.99] * 40).confidence()

    assert found.accept is None
    assert found.more_labels >= 59 - 40
    assert "an estimate" in found.verdict


def test_a_model_with_no_confidences_is_told_so():
    found = score_answers(["a"] * 500, ["a"] * 500).confidence()

    assert (found.accept, found.total, found.without_confidence) == (None, 0, 500)
    assert "has no confidences" in found.verdict


def test_of_two_models_one_must_be_named():
    answers = {"m": ["a"], "n": ["a"]}
    evaluation = score_answers(["a"], answers, confidence={"m": [1], "n": [0.5]})

    with pytest.raises(InputError, match="labeler="):
        evaluation.confidence()
    assert evaluation.confidence("n").brier == 0.25


def test_spans_of_one_document_promise_less_than_as_many_documents():
    def found(documents, each):
        truth = [(start, start + 1, "X") for start in range(each + 1)]
        sure = [(*span, 0.9) for span in truth[:each]]
        return score_spans(None, [truth] * documents, [sure] * documents).confidence()

    assert found(10, each=20).accept is None
    assert found(200, each=1).accept.recall == 0.5


def test_no_threshold_reaches_below_the_labels_that_a_run_left_out():
    answers, sure = ["a"] * 100 + ["b"] * 100, [0.998] * 100 + [0.992] * 100
    evaluation = score_answers(["a"] * 200, answers, confidence=sure, min_confidence=0.995)

    found = evaluation.confidence()

    assert found.accept.threshold == found.by_class[0].accept.threshold == 0.995
    assert "Labels below 0.995 were left out" in found.verdict
