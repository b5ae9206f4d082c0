"""Folders in which each labeler has a file for each week, data set or question."""

import pytest

from tests.support.scoring import score
from tests.support.teams import (
    FIRST,
    GOLD,
    PAIR,
    SECOND,
    TEXTS,
    TONES,
    TOPICS,
    alpha_of,
    alphas,
    counts,
    right,
    save,
    table,
)

HALVES = {"week1": FIRST, "week2": SECOND}


def test_a_labeler_with_one_week_stands_beside_those_with_two(tmp_path):
    given = TOPICS | {"cy": TOPICS["cy"][:30]}
    for who, own in given.items():
        for week, items in HALVES.items():
            if answers := own[items.start : items.stop]:
                save(tmp_path / f"{who}_{week}.csv", table(FIRST, label=answers))
    long = [
        {"id": at, "labeler": who, "answer": answer}
        for who, own in given.items()
        for at, answer in enumerate(own)
    ]

    assert alphas(tmp_path) == pytest.approx(alphas(long))


@pytest.mark.parametrize("texts", [{}, {"text": TEXTS}], ids=["ids", "texts"])
@pytest.mark.parametrize("column", ["label", None])
def test_a_file_for_each_labeler_and_question(tmp_path, column, texts):
    for question, answers in (("area", PAIR), ("tone", TONES)):
        for who, own in answers.items():
            save(tmp_path / question / f"{who}.csv", table(**texts, **{column or question: own}))

    assert alphas(tmp_path) == [alpha_of(PAIR), alpha_of(TONES)]


def test_models_with_a_file_for_each_data_set_are_not_pooled(tmp_path):
    models = dict(zip(["bert", "gpt4"], PAIR, strict=True))
    for model, who in models.items():
        for name, items in (("imdb", FIRST), ("yelp", SECOND)):
            columns = {"y_true": GOLD[items.start :], "y_pred": PAIR[who][items.start :]}
            save(tmp_path / f"{model}_{name}.csv", table(FIRST, **columns))

    assert counts(score(tmp_path)) == {model: right(who) for model, who in models.items()}


def test_a_column_that_repeats_each_files_model_leaves_the_files_labelers(tmp_path):
    for who, own in PAIR.items():
        save(tmp_path / f"{who}.csv", table(model=[who] * 60, gold=GOLD, prediction=own))

    assert counts(score(tmp_path)) == {who: right(who) for who in PAIR}


def test_folds_are_batches_although_one_class_makes_their_truths_mostly_equal(tmp_path):
    for fold in range(3):
        truth = [int(at % 25 == fold) for at in range(100)]
        save(tmp_path / f"fold_{fold}.csv", [{"y_true": one, "y_pred": one} for one in truth])

    assert counts(score(tmp_path)) == {"y_pred": (300, 300)}


def test_ground_truth_that_people_shared_is_one_project(tmp_path):
    for place, items in enumerate(HALVES.values()):
        save(
            tmp_path / "truth" / f"annotator_{place}.csv",
            table(items, source=["web", "app"] * 30, gold=GOLD),
        )
    predictions = {"bert": save(tmp_path / "bert.csv", table(label=PAIR["ann"]))}

    assert counts(score(tmp_path / "truth", predictions)) == {"bert": right("ann")}
