"""Probabilities in every form give the answers that they stand for, or a question."""

import json

import numpy as np
import pandas as pd
import pytest

import labelscore
from labelscore.errors import InputError

RANDOM = np.random.default_rng(0)
TRUTH = (RANDOM.random(200) < 0.3).astype(int)
P = 1 / (1 + np.exp(-(RANDOM.normal(size=200) + 3 * TRUTH - 1.5)))
WORDS = np.array(["ham", "spam"])
TOPICS = np.array(["billing", "delivery", "returns"])
TOPIC = RANDOM.integers(3, size=200)
BY_TOPIC = RANDOM.dirichlet([1, 1, 1], 200) / 1.4 + np.eye(3)[TOPIC] * 0.4 / 1.4
RIGHT_TOPICS = (BY_TOPIC.argmax(axis=1) == TOPIC).sum()


def right(threshold=0.5):
    return ((threshold <= P) == TRUTH).sum()


def points(evaluation):
    return {point.code: point for point in evaluation.result.reading}


def frame(**columns):
    return pd.DataFrame({"id": range(200), **columns})


def joined(truth, columns, **options):
    return labelscore.score(frame(reviewer=truth), {"m": frame(**columns)}, **options)


def refusal(call, *arguments, **options):
    with pytest.raises(InputError) as raised:
        call(*arguments, **options)
    return raised.value


@pytest.mark.parametrize("truth", [TRUTH, TRUTH == 1, np.array(["No", "Yes"])[TRUTH]])
@pytest.mark.parametrize("threshold", [None, 0, 0.2, float(P[0]), 1])
def test_numbers_against_two_classes_are_probabilities_of_the_positive_one(truth, threshold):
    evaluation = labelscore.score_answers(truth, P, threshold=threshold)

    assert evaluation.scores.correct == right(0.5 if threshold is None else threshold)
    assert "probabilities" in points(evaluation)


@pytest.mark.parametrize("name", ["probability", "y_prob", "score", "p", "pred", "proba_1", "0"])
def test_a_file_of_probabilities_may_name_its_column_in_many_ways(name):
    assert joined(TRUTH, {name: P}).scores.correct == right()


@pytest.mark.parametrize(
    "cells", [[f"{p:.3f}".replace(".", ",") for p in P], [f"{100 * p:.1f}%" for p in P]]
)
def test_a_spreadsheet_may_write_them_with_commas_or_in_percent(cells):
    assert joined(TRUTH, {"probability": cells}).scores.correct == right()


def test_a_copy_of_the_truth_beside_probabilities_is_not_the_answer():
    assert joined(TRUTH, {"y_true": TRUTH, "y_prob": P}).scores.correct == right()


@pytest.mark.parametrize("name", ["y_prob", "probability", "model", "bert_proba", "lr", "score"])
def test_a_sources_column_of_probabilities_is_a_model(name):
    evaluation = labelscore.score(frame(reviewer=TRUTH, age=RANDOM.random(200), **{name: P}))

    [labeler] = evaluation.result.by_labeler
    assert (labeler.id, labeler.is_model, labeler.scores.correct) == (name, True, right())


def test_a_feature_from_0_to_1_is_no_labeler_beside_people():
    table = frame(reviewer=TRUTH, rater1=TRUTH, toxicity_score=P, churn_prob=P)

    result = labelscore.score(table).result

    assert [one.id for one in result.by_labeler] == ["rater1"]
    assert all("--score-column" in one.reason for one in result.skipped)


def test_ratings_from_0_to_1_stay_ratings():
    result = labelscore.score_answers(P.round(1), RANDOM.random(200)).result

    assert result.ratings
    assert not result.matrices


def test_a_persons_doubtful_half_is_only_a_wrong_answer():
    evaluation = labelscore.score_answers([0, 1, 1, 0], {"ann": [0, 1, 0.5, 0]})

    assert evaluation.scores.correct == 3
    assert not evaluation.result.by_labeler[0].is_model


def test_a_blank_probability_is_no_answer():
    assert labelscore.score_answers([0, 1, 1], [0.2, 0.9, None]).scores.correct == 2


def test_rows_with_only_negatives_still_have_a_positive_class():
    assert labelscore.score_answers([0, 0, 0], [0.2, 0.9, 0.1]).scores.correct == 2


def test_two_classes_with_no_evident_positive_one_are_asked_about():
    error = refusal(joined, WORDS[TRUTH], {"probability": P})

    assert [one.options for one in error.choices] == [{"positive": "ham"}, {"positive": "spam"}]
    assert joined(WORDS[TRUTH], {"probability": P}, positive="spam").scores.correct == right()


@pytest.mark.parametrize("name", ["p_spam", "P(spam)", "spam_probability", "Spam"])
@pytest.mark.parametrize("positive", [None, "spam", "ham"])
def test_a_columns_name_says_whose_probability_it_is(name, positive):
    assert joined(WORDS[TRUTH], {name: P}, positive=positive).scores.correct == right()


def test_the_classes_1_and_2_have_no_evident_positive_one():
    assert len(refusal(labelscore.score_answers, TRUTH + 1, P).choices) == 2


def test_a_series_name_says_whose_probability_it_is():
    evaluation = labelscore.score_answers(WORDS[TRUTH], pd.Series(P, name="p_spam"))

    assert evaluation.scores.correct == right()


def test_the_source_may_be_the_probabilities_with_the_truth_apart():
    evaluation = labelscore.score(frame(probability=P), truth=frame(reviewer=TRUTH))

    assert evaluation.scores.correct == right()


def test_a_sources_logits_are_skipped_with_the_cause():
    [skipped] = labelscore.score(frame(reviewer=TRUTH, y_score=8 * P - 4)).result.skipped

    assert "sigmoid" in skipped.reason


def test_probabilities_find_classes_that_are_renamed():
    evaluation = labelscore.score_answers(TRUTH, P, map={0: "ham", 1: "spam"}, positive="spam")

    assert evaluation.scores.correct == right()


@pytest.mark.parametrize(
    ("truth", "scores", "cause"),
    [
        (TRUTH, 8 * P - 4, "Logits"),
        (WORDS[TRUTH], (100 * P).round(), "divide by 100"),
        (TOPICS[TOPIC], np.log(BY_TOPIC), "softmax"),
        (TOPICS[TOPIC], BY_TOPIC / 2, "do not add up to 1"),
        (TOPICS[TOPIC], P, "a column for each class"),
        (TRUTH, BY_TOPIC, "3 columns of probabilities that name no class, and the reviewer has 2"),
    ],
)
def test_numbers_that_cannot_be_read_are_refused_with_the_cause(truth, scores, cause):
    assert cause in str(refusal(labelscore.score_answers, truth, scores))


def test_a_file_of_logits_for_each_class_is_refused_with_the_cause():
    logits = dict(zip(TOPICS, np.log(BY_TOPIC).T, strict=True))

    assert "softmax" in str(refusal(joined, TOPICS[TOPIC], logits))


@pytest.mark.parametrize("form", ["{}", "p_{}", "prob_{}", "{}_probability", "score.{}"])
def test_a_column_for_each_class_gives_the_likeliest(form):
    columns = {form.format(TOPICS[at]): BY_TOPIC[:, at] for at in (2, 0, 1)}
    in_source = labelscore.score(frame(reviewer=TOPICS[TOPIC], **columns))
    in_memory = labelscore.score_answers(TOPICS[TOPIC], pd.DataFrame(columns))

    for evaluation in (joined(TOPICS[TOPIC], columns), in_source, in_memory):
        assert evaluation.scores.correct == RIGHT_TOPICS
        assert evaluation.confidence().curve[0].threshold <= BY_TOPIC.max()
        assert "likeliest_class" in points(evaluation)


@pytest.mark.parametrize("classes", [TOPICS, np.array([0, 1, 2]), np.array([2, 10, 11])])
def test_columns_with_no_class_names_are_in_sorted_order(classes, tmp_path):
    truth, source = classes[TOPIC], frame(reviewer=classes[TOPIC])
    (tmp_path / "m.json").write_text(json.dumps(BY_TOPIC.tolist()))
    evaluations = [
        labelscore.score_answers(truth, BY_TOPIC.astype(np.float32)),
        labelscore.score_answers(truth, BY_TOPIC.tolist()),
        labelscore.score_answers(truth, pd.DataFrame(BY_TOPIC)),
        labelscore.score(source, BY_TOPIC),
        labelscore.score(source.assign(y_prob=list(BY_TOPIC))),
        joined(truth, {"prediction": list(map(str, BY_TOPIC.tolist()))}),
        labelscore.score(source, tmp_path / "m.json"),
        labelscore.score(source.join(pd.DataFrame(BY_TOPIC).add_prefix("proba_"))),
        joined(truth, {f"proba_{at}": BY_TOPIC[:, at] for at in range(3)}),
    ]

    assert [one.scores.correct for one in evaluations] == [RIGHT_TOPICS] * 9
    assert "sorted order" in points(evaluations[0])["sorted_classes"].message


def test_columns_that_are_evidently_in_another_order_are_asked_about():
    shuffled = BY_TOPIC[:, [2, 0, 1]]

    error = refusal(labelscore.score_answers, TOPICS[TOPIC], shuffled)
    answered = labelscore.score_answers(TOPICS[TOPIC], shuffled, **error.choices[0].options)

    assert answered.scores.correct == RIGHT_TOPICS


def test_columns_for_each_class_give_the_confidence_of_answers_beside_them():
    answers = TOPICS[BY_TOPIC.argmax(axis=1)]
    columns = {"y_pred": answers} | {f"p_{c}": BY_TOPIC[:, at] for at, c in enumerate(TOPICS)}
    expected = labelscore.score_answers(TOPICS[TOPIC], BY_TOPIC).confidence().brier

    assert joined(TOPICS[TOPIC], columns).confidence().brier == expected
    assert labelscore.score(frame(reviewer=TOPICS[TOPIC], **columns)).confidence().brier == expected


def test_the_answer_to_strict_keeps_a_model_with_a_column_for_each_class():
    table = frame(reviewer=WORDS[TRUTH], p_ham=1 - P, p_spam=P, lang="en")
    options = {"strict": True, "probabilities": True}

    answer = refusal(labelscore.score, table, **options).choices[0].options

    assert "model" in {one.id for one in labelscore.score(table, **answer).result.by_labeler}


def test_columns_for_each_class_need_no_ground_truth_to_be_read():
    evaluation = labelscore.score(frame(p_ham=1 - P, p_spam=P), agreement=True)

    assert "likeliest_class" in points(evaluation)


def test_shares_that_add_up_to_one_are_no_labeler():
    table = frame(reviewer=TOPICS[TOPIC], ann=TOPICS[TOPIC], p_male=P, p_female=1 - P)

    assert [one.id for one in labelscore.score(table).result.by_labeler] == ["ann"]


@pytest.mark.parametrize("form", ["{}", "p_{}"])
def test_probabilities_against_one_hot_columns_are_one_for_each_question(form):
    truth = pd.DataFrame(np.eye(3, dtype=int)[TOPIC], columns=TOPICS)
    predicted = pd.DataFrame(BY_TOPIC, columns=[form.format(name) for name in TOPICS])
    matches = (BY_TOPIC >= 0.4) == truth.to_numpy()

    tables = labelscore.score(frame(**truth), frame(**predicted), threshold=0.4)
    arrays = labelscore.score_answers(truth, predicted[predicted.columns[::-1]], threshold=0.4)

    assert tables.scores.correct == matches.sum()
    assert arrays.result.multi_answer[0].scores.exact_match == matches.all(axis=1).mean()


@pytest.mark.parametrize("classes", [np.array([0, 1]), WORDS])
@pytest.mark.parametrize("name", ["y_prob", "score", "prob_1"])
@pytest.mark.parametrize("cut", [0.2, 0.5, 0.8])
def test_a_column_that_is_low_beside_negative_answers_is_a_probability(classes, name, cut):
    answers = (cut <= P).astype(int)
    table = frame(reviewer=classes[TRUTH], y_pred=classes[answers], **{name: P})
    sure = np.where(answers, P, 1 - P)

    evaluation = labelscore.score(table)
    undone = labelscore.score(table, **points(evaluation)["probability_beside_answers"].undo)

    assert evaluation.scores.correct == right(cut)
    assert evaluation.confidence().brier == pytest.approx(np.mean((sure - (answers == TRUTH)) ** 2))
    assert undone.confidence().brier == pytest.approx(np.mean((P - (answers == TRUTH)) ** 2))
    assert labelscore.score(table, threshold=0.35).scores.correct == right(0.35)


def test_a_threshold_also_moves_answers_that_have_their_own_confidence():
    given = {"truth": TRUTH, "predictions": P >= 0.5, "confidence": np.maximum(P, 1 - P)}

    assert "probability_beside_answers" not in points(labelscore.score_answers(**given))
    assert labelscore.score_answers(**given, threshold=0.35).scores.correct == right(0.35)


@pytest.mark.parametrize("predicted", [TRUTH, BY_TOPIC])
def test_a_threshold_with_nothing_to_act_on_is_an_error(predicted):
    truth = TRUTH if predicted.ndim == 1 else TOPIC

    assert "nothing to act on" in str(
        refusal(labelscore.score_answers, truth, predicted, threshold=0.3)
    )


@pytest.mark.parametrize("predicted", [P, np.stack([1 - P, P], axis=1)])
def test_strict_asks_once(predicted):
    error = refusal(labelscore.score_answers, TRUTH, predicted, strict=True)
    answered = labelscore.score_answers(TRUTH, predicted, strict=True, **error.choices[0].options)

    assert answered.scores.correct == right()


def test_a_vote_is_of_the_people_and_the_model_is_scored_against_it():
    source = frame(rater1=WORDS[TRUTH], rater2=WORDS[TRUTH])

    evaluation = labelscore.score(source, {"m": frame(p_spam=P)}, majority=True, labeler="m")

    assert evaluation.scores.correct == right()


def test_the_whole_file_decides_for_each_block_of_a_project(tmp_path, monkeypatch):
    monkeypatch.setattr("labelscore.sources.source.BLOCK_BYTES", 1)
    lines = [{"questions": [{"id": "q", "type": "true_false"}]}]
    lines += [{"id": f"d{n}", "reviewer": {"answers": {"q": [n > 1]}}} for n in range(4)]
    path = tmp_path / "project.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    predicted = {"document": ["d0", "d1", "d2", "d3"], "probability": [0.0, 0.3, 0.6, 1.0]}

    evaluation = labelscore.score(path, {"m": predicted})

    assert (evaluation.scores.correct, evaluation.confidence().total) == (4, 4)


@pytest.mark.parametrize("name", ["probability", "y_prob", "score"])
@pytest.mark.parametrize(
    "beside",
    [{"label": TRUTH}, {"y": TRUTH}, {"lang": TOPICS[TOPIC]}, {"vip": TOPIC % 2}, {"model": "v1"}],
)
def test_a_column_that_does_not_follow_from_the_probabilities_is_asked_about(beside, name):
    columns = beside | {name: P}

    error = refusal(joined, TRUTH, columns)

    assert joined(TRUTH, columns, **error.choices[0].options).scores.correct == right()


@pytest.mark.parametrize(("cut", "numbers"), [(0.2, P), (0.5, np.maximum(P, 1 - P))])
def test_a_label_that_follows_from_the_numbers_beside_it_is_the_answer(cut, numbers):
    columns = {"label": (cut <= P).astype(int), "score": numbers}

    assert joined(TRUTH, columns).scores.correct == right(cut)


@pytest.mark.parametrize(
    ("truth", "name"),
    [
        (TRUTH, "prob_negative"),
        (TRUTH, "p_no"),
        (WORDS[TRUTH], "ham_score"),
        (WORDS[TRUTH], "p_not_spam"),
    ],
)
def test_a_column_may_be_named_for_the_negative_class(truth, name):
    positive = "spam" if "spam" in truth.tolist() else None

    assert joined(truth, {name: 1 - P}, positive=positive).scores.correct == right()


@pytest.mark.parametrize(("numbers", "cut"), [(0.6 + 0.4 * P, 0.8), (P, 0)])
def test_probabilities_rank_alike_beside_answers_at_an_extreme_threshold(numbers, cut):
    table = frame(reviewer=TRUTH, y_pred=(numbers >= cut).astype(int), y_prob=numbers)
    expected = labelscore.score_answers(TRUTH, P).confidence().roc_auc

    assert labelscore.score(table).confidence().roc_auc == pytest.approx(expected)


@pytest.mark.parametrize("good", [{"bert_prob": P}, {"a_pred": (P >= 0.5) * 1, "a_prob": P}])
def test_a_poor_models_probabilities_are_scored_beside_its_rivals(good):
    evaluation = labelscore.score(frame(reviewer=TRUTH, **good, candidate_prob=P[::-1]))

    assert "candidate_prob" in {one.id for one in evaluation.result.by_labeler}
    assert not evaluation.gate({"accuracy": 0.7})


def test_where_only_the_numbers_show_a_model_a_poorer_column_is_asked_about():
    table = frame(reviewer=TRUTH, old=P, new=0.3 * P + 0.7 * BY_TOPIC[:, 0])

    answer = refusal(labelscore.score, table).choices[0].options

    assert {one.id for one in labelscore.score(table, **answer).result.by_labeler} == {"old", "new"}


@pytest.mark.parametrize("broken", [0 * P, np.nan * P, 8 * P - 4])
def test_a_rivals_probabilities_that_cannot_be_read_fail_the_gate(broken):
    evaluation = labelscore.score(frame(reviewer=TRUTH, lr_prob=P, xgb_prob=broken))

    assert not evaluation.gate({"accuracy": 0.7})


@pytest.mark.parametrize(
    "columns",
    [{"y_prob": P}, {"y_pred": WORDS[(P >= 0.5) * 1], "y_prob": P}, {"ham": 1 - P, "spam": P}],
)
@pytest.mark.parametrize("options", [{"ignore_class": ["scam"]}, {"map": {"scam": "spam"}}])
def test_two_classes_may_be_what_the_options_leave(columns, options):
    is_scam = (TRUTH == 1) & (TOPIC == 0)
    table = frame(reviewer=np.where(is_scam, "scam", WORDS[TRUTH]), **columns)
    kept = ~is_scam | ("map" in options)
    expected = labelscore.score_answers(TRUTH[kept], P[kept]).confidence()

    found = labelscore.score(table, positive="spam", **options).confidence()

    assert (found.roc_auc, found.brier) == pytest.approx((expected.roc_auc, expected.brier))


def test_a_question_whose_probabilities_are_all_zero_stays_in_the_mean():
    truth, alone = frame(spam=TRUTH, rude=TOPIC % 2), labelscore.score_answers(TRUTH, P)
    expected = (alone.confidence().roc_auc + 0.5) / 2

    evaluation = labelscore.score(truth, frame(spam=P, rude=0.0))

    assert evaluation.confidence().roc_auc == pytest.approx(expected)
    assert not evaluation.gate({"roc_auc": expected + 0.01})


def test_a_gate_on_fine_ratings_counts_no_right_items():
    table = frame(reviewer=P, model_a=P + 0.01, model_b=P + 0.2)

    report = str(labelscore.score(table, ratings=True).gate(no_worse_than="model_a"))

    assert "mean error 0.200" in report
    assert "0 items" not in report


@pytest.mark.parametrize("row", [0, 100])
def test_a_cell_that_is_no_number_is_one_wrong_answer_wherever_it_is(row):
    cells = ["#DIV/0!" if at == row else str(p) for at, p in enumerate(P)]
    expected = np.delete((P >= 0.5) == TRUTH, row).sum()

    assert labelscore.score(frame(reviewer=TRUTH, y_prob=cells)).scores.correct == expected


def test_a_missing_probability_that_may_be_the_highest_leaves_no_answer():
    chances = np.tile([0.7, 0.2, 0.1], (60, 1))
    chances[0, 0] = chances[1, 2] = np.nan
    truth = ["delivery", *["billing"] * 58, "returns"]

    evaluation = labelscore.score_answers(truth, pd.DataFrame(chances, columns=TOPICS))

    assert (evaluation.scores.correct, evaluation.confidence().total) == (58, 59)
