"""Whether cells are classes, several answers or ratings."""

import json
import random

import pytest

from labelscore import InputError, score, score_answers


def kind(evaluation):
    result = evaluation.result
    return [name for name in ("matrices", "multi_answer", "ratings") if getattr(result, name)]


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        (["joy,love", "love,joy", "fear,joy"], "multi_answer"),
        (["joy|love", "joy", "love"], "multi_answer"),
        (["1,2,3", "1", "2,3", "2", "3"], "multi_answer"),
        (["['a', 'b']", "['a']", "[]"], "multi_answer"),
        (["Yes, clearly", "Yes, maybe", "No", "Food, drink"], "matrices"),
        (["Portland, OR", "Portland, ME", "Salem, OR", "Salem, ME"], "matrices"),
        (["Yes", "No", "Yes, partly", "No, partly"], "matrices"),
        (["Home", "Home, garden", "Pets"], "matrices"),
        (["1.5", "2", "NA", "3.25"], "ratings"),
        (["1,5", "2", "2,5", "1", "5"], "ratings"),
        (["1.1", "1.10", "1.2"], "matrices"),
        ([1.0, 2.0, 3.0, 4.0, 5.0], "matrices"),
    ],
)
def test_the_cells_show_their_kind(truth, expected):
    assert kind(score_answers(truth, truth)) == [expected]
    assert kind(score({"reviewer": truth, "ann": truth})) == [expected]
    assert kind(score_answers(truth, truth, as_classes=True)) == ["matrices"]


def test_a_comma_that_may_be_either_is_asked_about():
    truth = ["1,2", "1", "2", "3", "2,3"]

    with pytest.raises(InputError, match="decimal comma") as asked:
        score_answers(truth, truth)

    answered = [kind(score_answers(truth, truth, **one.options)) for one in asked.value.choices]
    assert answered == [["multi_answer"], ["ratings"]]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("top", "miss", "right", "expected"),
    [
        (100, 8, 0, "ratings"),
        (100, 3, 0.7, "ratings"),
        (100, 1000, 0.7, "matrices"),
        (1000, 300, 0.75, "matrices"),
        (10, 1, 0.3, "matrices"),
    ],
)
def test_whole_numbers_are_ratings_on_a_wide_scale_with_near_misses(
    seed, top, miss, right, expected
):
    chance = random.Random(seed)
    ids, truth = list(range(300)), chance.choices(range(top + 1), k=300)
    answers = [
        one if chance.random() < right else chance.randint(max(one - miss, 0), min(one + miss, top))
        for one in truth
    ]

    together = score({"reviewer": truth, "ann": answers})
    apart = score({"id": ids, "reviewer": truth}, {"ann": {"id": ids, "prediction": answers}})

    assert kind(together) == kind(apart) == [expected]
    assert together.result.by_labeler[0].id == "ann"


def test_lists_of_predictions_meet_cells_with_a_separator():
    source = {"id": [1, 2, 3], "reviewer": ["joy,love", "joy", "love"]}
    predicted = [{"id": 1, "answer": ["love", "joy"]}, {"id": 2, "answer": ["joy"]}]

    assert score(source, {"m": predicted}).result.multi_answer[0].scores.exact_match == 1


def test_a_models_explanations_are_no_further_answers():
    explained = ["yes, because of its last sentence", "no, because of its last sentence"]

    found = score_answers(None, {"ann": ["yes", "no"], "llm": explained})

    assert found.agreement().questions[0].alpha == 1


@pytest.mark.parametrize(
    "written",
    [
        ", ".join,
        ";".join,
        json.dumps,
        lambda tags: json.dumps({"labels": tags}),
        lambda tags: f"<think>a, b</think>{','.join(tags)}",
    ],
)
def test_a_labeler_may_write_several_answers_otherwise_than_the_reviewer(written):
    sets = [["joy", "love"], ["joy"], ["love"], ["fear", "joy"], ["fear"]] * 5
    table = {"reviewer": list(map(",".join, sets)), "ann": [written(one[::-1]) for one in sets]}

    result = score(table).result

    assert (result.multi_answer[0].scores.exact_match, result.skipped) == (1, [])


def test_a_labelers_empty_list_shows_that_the_reviewers_blank_is_one():
    truth, answers = ["a,b", "a", "b", None] * 10, ['["a", "b"]', '["a"]', '["b"]', "[]"] * 10

    assert score_answers(truth, answers).result.multi_answer[0].scores.correct == 40


def test_decimals_between_the_reviewers_stars_are_ratings():
    truth = [1, 2, 3, 4, 5] * 5

    found = score({"reviewer": truth, "ann": [min(one + 0.5, 5) for one in truth]})

    assert found.result.ratings[0].scores.mae == pytest.approx(0.4)
