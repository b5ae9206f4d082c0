"""The ranking of a positive class, its thresholds and its gate, held to scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import (
    average_precision_score,
    precision_recall_curve,
    precision_recall_fscore_support,
    roc_auc_score,
)
from sklearn.naive_bayes import GaussianNB

import labelscore


def generated(seed, rows=300):
    """Truth and probabilities, with ties for some seeds and tiny numbers for others."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < random.uniform(0.1, 0.6)).astype(int)
    chances = 1 / (1 + np.exp(-(random.normal(size=rows) + 2 * truth - 1)))
    forms = [chances, chances.round(1), chances**60, chances.astype(np.float32)]
    return truth, forms[seed % 4]


def assert_ranks_as_scikit_learn(found, truth, chances):
    assert found.roc_auc == pytest.approx(roc_auc_score(truth, chances), abs=1e-12)
    assert found.average_precision == pytest.approx(
        average_precision_score(truth, chances), abs=1e-12
    )


@pytest.mark.parametrize("seed", range(12))
def test_roc_auc_and_average_precision_equal_scikit_learns_at_any_threshold(seed):
    truth, chances = generated(seed)
    forms = [
        {"predictions": chances},
        {"predictions": np.stack([1 - chances, chances], axis=1)},
        {"predictions": chances >= np.quantile(chances, 0.6), "confidence": chances},
    ]

    for form in forms:
        for threshold in (None, 0.1, 0.9):
            found = labelscore.score_answers(truth, **form, threshold=threshold).confidence()
            assert_ranks_as_scikit_learn(found, truth, chances)


@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_a_real_models_saturated_probabilities_rank_exactly_for_either_class(positive, tmp_path):
    features, classes = make_classification(600, 60, n_redundant=55, flip_y=0.2, random_state=0)
    truth = np.array(["fraud", "ok"])[classes]
    model = GaussianNB().fit(features, truth)
    chances = pd.DataFrame(model.predict_proba(features), columns=model.classes_)
    chances.to_csv(tmp_path / "m.csv", index=False)

    evaluation = labelscore.score({"reviewer": truth}, tmp_path / "m.csv", positive=positive)

    assert (chances[positive] == 1).any()
    assert evaluation.scores.accuracy == pytest.approx(model.score(features, truth))
    assert_ranks_as_scikit_learn(evaluation.confidence(), truth == positive, chances[positive])


@pytest.mark.parametrize("seed", range(8))
def test_each_threshold_gives_what_is_said_and_is_the_best_for_its_goal(seed):
    truth, chances = generated(seed)
    precision, recall, _ = precision_recall_curve(truth, chances)

    found = labelscore.score_answers(truth, chances).confidence(precision=0.7, recall=0.8)

    [goals] = (one.thresholds for one in found.positive_classes)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    assert goals["best_f1"].f1 == pytest.approx(f1.max())
    assert goals["recall"].recall == pytest.approx(recall[recall >= 0.8].min())
    reached = goals["precision"].recall if goals["precision"] else 0
    assert reached == pytest.approx(recall[precision >= 0.7].max())
    for point in filter(None, goals.values()):
        scored = labelscore.score_answers(truth, chances, threshold=point.threshold)
        [positive] = (one for one in scored.result.matrices[0].per_class if one.id == "1")
        assert (positive.precision, positive.recall) == pytest.approx(
            (point.precision, point.recall)
        )
    for point in found.positive_classes[0].curve[::20] if chances.dtype == np.float64 else ():
        expected = precision_recall_fscore_support(
            truth, chances >= point.threshold, average="binary"
        )
        assert (point.precision, point.recall, point.f1) == pytest.approx(expected[:3])


def test_a_promised_recall_holds_on_new_rows():
    # A positive's probability is uniform here, so a threshold's true recall is 1 minus itself.
    random, truth = np.random.default_rng(0), np.arange(100) % 2
    recalls = []
    for _ in range(60):
        found = labelscore.score_answers(truth, random.random(100)).confidence(recall=0.8)
        goals = found.positive_classes[0].thresholds
        recalls.append([1 - goals[goal].threshold for goal in ("recall", "safe_recall")])

    as_seen, promised = np.mean(np.array(recalls) < 0.8, axis=0)
    assert promised <= 0.1 < as_seen


def test_several_questions_give_the_mean():
    (bug, p_bug), (docs, p_docs) = generated(0), generated(1)
    source = {"id": range(300), "bug": bug, "docs": docs}

    found = labelscore.score(source, {"m": source | {"bug": p_bug, "docs": p_docs}}).confidence()

    assert_ranks_as_scikit_learn(found, np.stack([bug, docs], 1), np.stack([p_bug, p_docs], 1))


def test_the_report_tells_the_two_areas_apart():
    text = str(labelscore.score_answers(*generated(0)).confidence())

    assert "ROC AUC is" in text
    assert "Right-or-wrong AUROC" in text


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_a_gate_holds_a_figure_and_fails_a_labeler_with_no_probabilities(metric):
    truth, chances = generated(0)
    evaluation = labelscore.score_answers(truth, {"m": chances, "hard": truth})
    figure = getattr(evaluation.confidence(), metric)

    assert evaluation.filter(labeler="m").gate(fail_under={metric: figure}).passed
    assert not evaluation.filter(labeler="m").gate(fail_under={metric: figure + 0.001}).passed
    [shortfall] = evaluation.gate(fail_under={metric: 0.1}).shortfalls
    assert "'hard' has no" in shortfall.message
    assert "gives no probability" in shortfall.message


def test_leaving_the_hard_rows_blank_does_not_pass_a_gate():
    truth, chances = generated(0)
    easy = np.where((chances >= 0.5) == truth, chances, np.nan)

    evaluation = labelscore.score_answers(truth, easy)

    assert evaluation.confidence().roc_auc == 1
    assert not evaluation.gate(fail_under={"roc_auc": 0.9}).passed


@pytest.mark.parametrize("classes", [[0, 1], ["fine", "fraud"]])
def test_a_model_that_never_finds_a_positive_is_not_recommended(classes):
    truth = np.array(classes)[(np.arange(1000) % 50 == 0).astype(int)]
    sure = np.random.default_rng(0).uniform(0.9, 1, 1000)

    found = labelscore.score_answers(truth, [classes[0]] * 1000, confidence=sure).confidence()

    assert found.accept.share == 1
    assert not found.recommended
    assert not any(one.recommended for one in found.by_class)
    assert found.verdict.startswith("Do not accept")
    assert f"20 of the 20 rows of '{classes[1]}'" in found.verdict
    assert "min_confidence" not in str(found)


def test_advice_to_accept_says_what_it_loses_of_the_positive_class():
    truth = (np.arange(1000) % 10 == 0).astype(int)
    chances = np.where(truth, 0.9, 0.1)
    chances[:50:10] = 0.1

    found = labelscore.score_answers(truth, chances).confidence()

    assert found.recommended
    assert found.verdict.endswith("It loses 5 of the 100 rows of '1'.")
