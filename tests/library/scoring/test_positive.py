"""The positive class: which it is, and its scores against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

from labelscore import score, score_answers
from labelscore.errors import InputError
from labelscore.scoring.positive import positive_class
from tests.support.scoring import row_project, span_project


def positive_scores(scores):
    return scores.positive_precision, scores.positive_recall, scores.positive_f1


def sklearns(truth, predicted, **how):
    found = precision_recall_fscore_support(truth, predicted, zero_division=0, **how)
    return pytest.approx(found[:3])


def noisy(rng, truth, classes, share=0.3):
    return np.where(rng.random(truth.shape) < share, rng.choice(classes, truth.shape), truth)


@pytest.mark.parametrize(
    ("ids", "named", "names", "index"),
    [
        (["0", "1"], None, (), 1),
        (["1.0", "-1.0"], None, (), 0),
        (["False", "TRUE"], None, (), 1),
        ([" Yes", "no"], None, (), 0),
        (["0", "1"], None, ["Yes", "No"], 0),
        (["ham", "spam"], None, (), None),
        (["0", "1", "2"], None, (), None),
        (["0", "1", "2"], "2.0", (), 2),
        (["false", "true"], "0", (), 0),
        (["a1", "a2"], "SPAM", ["ham", "spam"], 1),
        (["no", "yes"], "spam", (), None),
    ],
)
def test_which_class_is_positive(ids, named, names, index):
    assert positive_class(ids, named, names) == index


@pytest.mark.parametrize("seed", range(12))
def test_two_classes_score_as_in_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    classes = [(0, 1), (False, True), ("no", "yes")][seed % 3]
    truth = rng.choice(classes, 80, p=[0.8, 0.2])
    models = {name: noisy(rng, truth, classes) for name in ("a", "b")}

    result = score_answers(truth, models).result

    how = {"average": "binary", "pos_label": classes[1]}
    assert result.main_metric == "supported_f1"
    for labeler in result.by_labeler:
        assert positive_scores(labeler.scores) == sklearns(truth, models[labeler.id], **how)
    pooled = sklearns(np.tile(truth, 2), np.concatenate(list(models.values())), **how)
    for part in (result, *result.matrices, *result.by_document):
        assert positive_scores(part.scores) == pooled


@pytest.mark.parametrize("seed", range(8))
def test_a_named_class_scores_against_the_rest_in_each_slice(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(list("abcd"), 200)
    frame = pd.DataFrame({"reviewer": truth, "model": noisy(rng, truth, list("abcd"))})
    frame["lang"] = rng.choice(["en", "de"], 200)

    result = score(frame, positive="C", by=["lang"]).result

    assert result.main_metric == "positive_f1"
    for part, rows in [
        (result, frame),
        *((one, frame[frame.lang == one.value]) for one in result.by_slice),
    ]:
        expected = sklearns(rows.reviewer, rows.model, labels=["c"], average="macro")
        assert positive_scores(part.scores) == expected


@pytest.mark.parametrize("seed", range(8))
def test_one_hot_columns_have_their_usual_macro_scores(seed):
    rng = np.random.default_rng(seed)
    # The reviewer never used the last column.
    truth = (rng.random((60, 4)) < [0.5, 0.3, 0.2, 0]).astype(int)
    predicted = noisy(rng, truth, [0, 1])
    gold, model = (
        pd.DataFrame(one, columns=["bug", "docs", "speed", "spam"]) for one in (truth, predicted)
    )

    evaluation = score(gold, predictions={"model": model}, columns_are="questions")

    assert positive_scores(evaluation.scores) == sklearns(truth, predicted, average="macro")
    assert "the positive F1 if the questions are one-hot columns" in evaluation.to_markdown()


def test_with_no_positive_class_or_no_use_of_it_the_scores_are_null(scored):
    unnamed = scored(row_project(["a", "b"], ["a", "a"]))
    unused = scored(row_project(["no"], ["no"], options=["yes", "no"]))

    assert positive_scores(unnamed.scores) == positive_scores(unused.scores) == (None,) * 3


def test_a_named_class_works_on_spans_and_several_answers(scored):
    spans = scored(
        span_project([[0, 1, "A"], [2, 3, "B"]], [[0, 1, "A"], [4, 5, "A"]]), positive="a"
    )
    sets = scored(row_project([["a", "b"], ["a"]], [["a"], ["b"]], multiple=True), positive="a")

    assert spans.main_metric == sets.main_metric == "positive_f1"
    assert positive_scores(spans.scores) == pytest.approx((0.5, 1, 2 / 3))
    assert positive_scores(sets.multi_answer[0].scores) == pytest.approx((1, 0.5, 2 / 3))


def test_a_class_that_only_a_labeler_used_or_that_was_renamed_can_be_positive(scored):
    project = row_project(["fine", "fine"], ["fine", "fraud"])

    assert positive_scores(scored(project, positive="fraud").scores) == (0, 0, 0)
    for name in ("fine", "ok"):
        assert scored(project, positive=name, map={"fine": "ok"}).scores.positive_recall == 0.5


def test_an_unknown_class_is_an_error_with_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'fraud'"):
        score_answers(["fine", "fraud"], ["fine", "fine"], positive="fruad")


RARE = [int(row < 40) for row in range(1000)]
MODELS = {
    "timid": [int(row < 8) for row in range(1000)],
    "bold": [int(row < 90) for row in range(1000)],
}


def test_positive_scores_rank_compare_and_gate():
    evaluation = score_answers(RARE, MODELS, positive=1, intervals=True)

    assert [one.id for one in evaluation.ranking().labelers] == ["bold", "timid"]
    compared = evaluation.compare("bold", "timid")
    assert (compared.metric, compared.outcome) == ("positive_f1", "a_better")
    assert compared.differences["positive_f1"].difference == pytest.approx(80 / 130 - 16 / 48)
    low, high = evaluation.result.by_labeler[1].intervals["positive_recall"]
    assert 0.05 < low < 0.2 < high < 0.4
    gate = evaluation.gate(fail_under={"positive_recall": 0.9})
    assert [one.labeler.id for one in gate.shortfalls] == ["timid"]


def test_a_verdict_on_a_positive_score_needs_a_positive_class():
    with pytest.raises(InputError, match="Name one with"):
        score_answers(["a", "b"], ["a", "b"]).gate(fail_under={"positive_f1": 0.5})


def test_the_report_names_the_positive_class_unasked():
    text = score_answers(RARE, MODELS["timid"]).to_markdown()

    assert "The positive class is '1'. It has precision 100.0%, recall 20.0% and F1 33.3%." in text


def test_the_report_gives_a_rare_class_that_nobody_named():
    truth, timid = ([("fine", "fraud")[one] for one in side] for side in (RARE, MODELS["timid"]))

    text = score_answers(truth, timid).to_markdown()

    assert "The rare class 'fraud' has precision 100.0%, recall 20.0% and F1 33.3%." in text
