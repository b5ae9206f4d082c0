"""Files as pandas saves a model's output: no gate passes what it did not test."""

import numpy as np
import pandas as pd
import pytest

import labelscore
from labelscore.errors import InputError

RANDOM = np.random.default_rng(0)
ROWS = 200
TRUTH = RANDOM.integers(2, size=ROWS)
LOGITS = RANDOM.normal(size=ROWS) + 3 * TRUTH - 1.5
P = 1 / (1 + np.exp(-LOGITS))
ANSWERS = (P >= 0.5).astype(int)
RIGHT = (ANSWERS == TRUTH).sum()
BRIER = np.mean((P - TRUTH) ** 2)
NOISE = RANDOM.normal(size=ROWS)
# One class's name is a part of another's.
CLASSES = ["toxic", "insult", "severe_toxic"]
ONE_HOT = RANDOM.integers(2, size=(3, ROWS))
GIVEN = np.where(RANDOM.random((3, ROWS)) < 0.9, ONE_HOT, 1 - ONE_HOT)
CHANCES = np.abs(GIVEN - 0.4 * RANDOM.random((3, ROWS)))
LOW_BAR = {"accuracy": 0.7}


def frame(**columns):
    return pd.DataFrame({"id": range(ROWS), **columns})


def named(form, columns, count=3):
    return {form.format(name): own for name, own in zip(CLASSES[:count], columns, strict=False)}


def question(*arguments, **options):
    with pytest.raises(InputError) as raised:
        labelscore.score(*arguments, **options)
    return raised.value


def failures(evaluation):
    return " ".join(one.message for one in evaluation.gate(LOW_BAR).shortfalls)


@pytest.mark.parametrize(
    ("truth", "model", "given"),
    [("{}", "{}_pred", GIVEN), ("true_{}", "pred_{}", GIVEN), ("{}_true", "{}_prob", CHANCES)],
)
@pytest.mark.parametrize("counts", [(3, 2), (2, 3)])
def test_a_one_hot_column_that_only_one_side_has_fails_the_gate(truth, model, given, counts):
    table = frame(**named(truth, ONE_HOT, counts[0]), **named(model, given, counts[1]))
    lone = (truth if counts[0] == 3 else model).format(CLASSES[2])

    evaluation = labelscore.score(table)

    assert evaluation.scores.correct == (GIVEN == ONE_HOT)[:2].sum()
    assert f"only one side has them: '{lone}'" in failures(evaluation)
    assert not failures(labelscore.score(table, ignore_column=[lone]))
    assert not failures(labelscore.score(table, question=CLASSES[:2]))


def test_features_and_confidences_beside_one_hot_columns_pass_the_gate():
    others = {"is_long": TRUTH, "lang": "en", "weight": 1, "age": NOISE, "words": 5 + ONE_HOT[0]}
    columns = named("{}", ONE_HOT) | named("{}_pred", GIVEN) | named("{}_prob", CHANCES)

    assert not failures(labelscore.score(frame(**columns, **others)))


@pytest.mark.parametrize("given", [GIVEN, CHANCES])
@pytest.mark.parametrize(
    "fact",
    [
        {"pred_confidence": P},
        {"pred_time": P},
        {"pred_temperature": np.where(TRUTH, 0.2, 0.7)},
        {"gold_source": np.where(TRUTH, "expert", "crowd")},
    ],
)
def test_a_fact_that_is_only_named_like_the_questions_passes_the_gate(given, fact):
    table = frame(**named("gold_{}", ONE_HOT), **named("pred_{}", given), **fact)

    assert not failures(labelscore.score(table))


@pytest.mark.parametrize("given", [GIVEN, CHANCES])
def test_a_class_that_the_other_file_lacks_fails_the_gate(given):
    lacking = labelscore.score(frame(**named("{}", ONE_HOT)), frame(**named("{}", given, 2)))
    spare = labelscore.score(frame(**named("{}", given)), truth=frame(**named("{}", ONE_HOT, 2)))

    assert "'severe_toxic'" in failures(lacking)
    assert "'severe_toxic'" in failures(spare)


@pytest.mark.parametrize("counts", [(3, 2), (2, 3)])
def test_a_class_that_one_of_two_labelers_files_lacks_fails_the_gate(tmp_path, counts):
    for name, columns, count in zip(("gold", "bert"), (ONE_HOT, GIVEN), counts, strict=True):
        frame(**named("{}", columns, count)).to_csv(tmp_path / f"{name}.csv", index=False)

    assert "'severe_toxic'" in failures(labelscore.score(tmp_path))


@pytest.mark.parametrize("given", [GIVEN, CHANCES])
def test_predictions_for_a_class_with_no_ground_truth_are_asked_about(given):
    tables = frame(**named("{}", ONE_HOT, 2)), frame(**named("{}", given))

    [choice] = question(*tables).choices

    assert choice.options == {"ignore_column": ["severe_toxic"]}
    assert (
        labelscore.score(*tables, **choice.options).scores.correct == (GIVEN == ONE_HOT)[:2].sum()
    )


@pytest.mark.parametrize("name", ["0", "Unnamed: 2", "output", "score"])
@pytest.mark.parametrize("is_apart", [False, True])
def test_a_copy_of_the_truth_beside_a_models_numbers_is_asked_about(name, is_apart):
    table = frame(label=TRUTH, **{name: P}, **({} if is_apart else {"gold": TRUTH}))
    truth = {"truth": frame(gold=TRUTH)} if is_apart else {}

    answer = question(table, **truth).choices[0].options

    assert labelscore.score(table, **truth, **answer).scores.correct == RIGHT


def test_a_label_beside_a_column_with_no_name_is_asked_about(tmp_path):
    frame(label=TRUTH, **{"": P}).to_csv(path := tmp_path / "m.csv", index=False)

    assert "column 3, which has no name" in str(question(frame(gold=TRUTH), path))
    assert "column 3, which has no name" in str(question(path, truth=frame(gold=TRUTH)))


@pytest.mark.parametrize("beside", [{"output": P}, {"logit": LOGITS}, {"age": NOISE}])
def test_a_label_beside_its_cause_or_a_feature_needs_no_option(beside):
    table = frame(label=ANSWERS, **beside)

    assert labelscore.score(table.assign(gold=TRUTH)).scores.correct == RIGHT
    assert labelscore.score(table, truth=frame(gold=TRUTH)).scores.correct == RIGHT


@pytest.mark.parametrize("name", ["y_prob", "y_score", "model_b_prob", "xgb_score", "bert_logit"])
@pytest.mark.parametrize("noise", [NOISE, (NOISE > 0) * 1, RANDOM.random(ROWS)])
def test_noise_under_a_models_name_fails_the_gate(name, noise):
    evaluation = labelscore.score(frame(y_true=TRUTH, model_a=ANSWERS, **{name: noise}))

    assert f"'{name}'" in failures(evaluation)


@pytest.mark.parametrize(
    ("answers", "scores"), [("y_pred", "y_score"), ("svm", "y_score"), ("svm_pred", "svm_score")]
)
def test_the_margins_of_a_model_that_is_scored_pass_the_gate(answers, scores):
    assert not failures(labelscore.score(frame(y_true=TRUTH, **{answers: ANSWERS, scores: LOGITS})))


@pytest.mark.parametrize(
    "columns",
    [
        {"y_prob": P, "y_logit": LOGITS},
        {"y_prob": P, "y_score": LOGITS},
        {"xgb_prob": P, "xgb_logit": LOGITS},
        {"pred_svm": ANSWERS, "svm_score": LOGITS},
        {"y_pred": ANSWERS, "y_prob": P, "p_value": P[::-1]},
    ],
)
def test_a_models_logits_and_a_p_value_are_neither_scored_nor_missed(columns):
    evaluation = labelscore.score(frame(y_true=TRUTH, **columns))

    assert [one.id for one in evaluation.result.by_labeler] == list(columns)[:1]
    assert not failures(evaluation)


@pytest.mark.parametrize(("third", "fails"), [(60, False), (1, True), (0, True)])
def test_one_score_is_a_metric_unless_it_could_decide_between_the_classes(third, fails):
    truth = np.where(np.arange(ROWS) < third, "fox", np.where(TRUTH, "cat", "dog"))

    evaluation = labelscore.score(frame(gold=truth, gpt4=truth, bert_score=P[::-1]))

    assert ("'bert_score'" in failures(evaluation)) == fails


@pytest.mark.parametrize("numbers", [P, np.maximum(P, 1 - P)])
@pytest.mark.parametrize(
    ("answers", "chances"),
    [("pred", "y_prob"), ("y_pred", "predict_proba"), ("y_pred", "probs"), ("pred_rf", "proba_rf")],
)
def test_a_models_answers_and_probabilities_are_one_labeler(answers, chances, numbers):
    evaluation = labelscore.score(frame(y_true=TRUTH, **{answers: ANSWERS, chances: numbers}))

    assert [one.id for one in evaluation.result.by_labeler] == [answers]
    assert evaluation.confidence().brier == pytest.approx(BRIER)


def test_probabilities_that_are_all_0_or_1_are_scored():
    assert labelscore.score(frame(y_true=TRUTH, y_prob=ANSWERS * 1.0)).scores.correct == RIGHT


def test_features_that_both_files_have_are_no_questions():
    features = frame(age=NOISE, income=NOISE[::-1])

    evaluation = labelscore.score(features.assign(y_true=TRUTH), features.assign(y_prob=P))

    assert evaluation.scores.correct == RIGHT


@pytest.mark.parametrize("classes", [np.array([0, 1, 2]), np.array(["ham", "spam", "unsure"])])
@pytest.mark.parametrize("name", ["y_prob", "prob_1"])
def test_a_stray_class_in_the_truth_leaves_a_probability_what_it_is(classes, name):
    truth = np.where(np.arange(ROWS) == 7, 2, TRUTH)
    columns = {"y_pred": classes[ANSWERS], name: P}
    expected = np.mean((np.maximum(P, 1 - P) - (truth == ANSWERS)) ** 2)

    source = frame(y_true=classes[truth])
    for tables in ([source.assign(**columns)], [source, frame(**columns)]):
        assert labelscore.score(*tables).confidence().brier == pytest.approx(expected)


def test_a_model_that_finds_no_positive_is_sure_of_that_beside_a_stray_class():
    truth = np.where(np.arange(ROWS) == 7, 2, TRUTH)

    found = labelscore.score(frame(y_true=truth, y_pred=0, y_prob=P / 4)).confidence()

    assert found.brier == pytest.approx(np.mean((1 - P / 4 - (truth == 0)) ** 2))


def test_a_model_of_three_classes_may_be_unsure_of_one_and_never_give_another():
    truth, sure = np.where(NOISE > 1, 2, TRUTH), 0.35 + 0.2 * RANDOM.random(ROWS) + 0.15 * ANSWERS

    found = labelscore.score(frame(y_true=truth, y_pred=ANSWERS, y_prob=sure)).confidence()

    assert found.brier == pytest.approx(np.mean((sure - (truth == ANSWERS)) ** 2))


def test_probabilities_alone_beside_a_stray_class_fail_the_gate_with_the_remedy():
    table = frame(y_true=np.where(np.arange(ROWS) == 7, 2, TRUTH), y_prob=P)

    assert "--ignore-class" in failures(labelscore.score(table))
    assert not failures(labelscore.score(table, ignore_class=["2"]))
