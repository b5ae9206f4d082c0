"""Labelers who have other names for the classes, and who is a model."""

import pytest

from labelscore import InputError, score, score_answers
from tests.support.scoring import row_project, span_project, team_project

TRUTH = ["yes", "no"] * 50


def numbered(yes, no):
    """Answers that are right on nine rows of ten."""
    return [yes, no] * 45 + [no, yes] * 5


def choices_of(scoring):
    with pytest.raises(InputError) as asked:
        scoring()
    return [choice.options for choice in asked.value.choices]


@pytest.mark.parametrize("options", [[], ["yes", "no"]])
def test_another_vocabulary_is_asked_about_with_its_map(scored, options):
    project = team_project(TRUTH, {"m": numbered("L1", "L0"), "ann": TRUTH}, options=options)

    choices = choices_of(lambda: scored(project))

    accuracies = [scored(project, **one).by_labeler[1].scores.accuracy for one in choices]
    assert (choices[0], accuracies) == ({"map": {"L0": "no", "L1": "yes"}}, [0.9, 0.1, 0])


def test_two_models_that_number_the_classes_differently_each_get_their_own_map():
    answers = {"a": numbered("L0", "L1"), "b": numbered("L1", "L0")}

    found = score_answers(TRUTH, answers, **choices_of(lambda: score_answers(TRUTH, answers))[0])

    assert [one.scores.accuracy for one in found.result.by_labeler] == [0.9, 0.9]
    assert found.result.warnings == []


def test_one_misnamed_class_is_asked_about():
    answers = numbered("yes", "nope!?")

    assert choices_of(lambda: score_answers(TRUTH, answers))[0] == {"map": {"nope!?": "no"}}


def test_classes_that_are_counted_from_one_are_asked_about_for_that_labeler_alone():
    truth = [0, 1, 2] * 10
    answers = {"m": [one + 1 for one in truth], "ann": truth}

    found = score_answers(truth, answers, **choices_of(lambda: score_answers(truth, answers))[0])

    assert found.scores.accuracy == 1


def test_abbreviated_classes_of_spans_are_mapped_by_their_names(scored):
    project = span_project([[0, 1, "person"]], [[0, 1, "PER"], [2, 3, "MISC"]], classes=())

    assert choices_of(lambda: scored(project))[0] == {"map": {"PER": "person"}}


def test_another_vocabulary_in_sets_of_answers_is_asked_about():
    truth, answers = [["a"], ["b"], ["a", "b"]] * 5, [["L0"], ["L1"], ["L0", "L1"]] * 5

    assert choices_of(lambda: score_answers(truth, answers))[0] == {"map": {"L0": "a", "L1": "b"}}


def test_the_only_model_of_a_table_is_asked_about_and_one_beside_others_is_skipped():
    table = {"reviewer": TRUTH, "bert": numbered("LABEL_1", "LABEL_0")}

    assert "map" in choices_of(lambda: score(table))[0]
    assert [one.id for one in score(table | {"ann": TRUTH}).result.skipped] == ["bert"]


def test_answers_of_which_none_is_a_class_are_not_scored_as_wrong():
    answers = [f"Row {row} leans to {one}, all in all" for row, one in enumerate(TRUTH)]

    with pytest.raises(InputError, match="answer_pattern="):
        score_answers(TRUTH, answers)


@pytest.mark.parametrize(
    "answers",
    [
        ["ERROR"] * 100,
        ["Sorry", "no"] * 10 + TRUTH[20:],
        [f"Error {n}" for n in range(70)] + TRUTH[70:],
    ],
)
def test_errors_and_refusals_are_wrong_and_not_asked_about(scored, answers):
    assert scored(row_project(TRUTH, answers)).by_labeler[0].unrecognized >= 10


def test_one_refusal_costs_one_row(scored):
    result = scored(row_project(TRUTH, ["Sorry", *TRUTH[1:]]))

    assert result.scores.f1 == result.scores.supported_f1 == (1 + 98 / 99) / 2
    assert result.scores.micro_f1 == result.scores.accuracy == 0.99


VOTES = {"ann": list("aab"), "gpt-4o": list("bbb"), "llama-3": list("bbb")}


@pytest.mark.parametrize(
    ("options", "right"),
    [({}, 1), ({"person": ["gpt-4o", "llama-3"]}, 3), ({"person": "gpt-4o"}, 1)],
)
def test_models_do_not_vote(options, right):
    found = score_answers(None, VOTES, majority=True, labeler="llama-3", **options)

    assert found.scores.correct == right


def test_a_vote_of_models_alone_is_asked_about():
    def vote(**options):
        return score_answers(None, VOTES, majority=True, **options)

    assert choices_of(lambda: vote(model="ann")) == []
    models = {name: VOTES[name] for name in ("gpt-4o", "llama-3")}
    [choice] = choices_of(lambda: score_answers(None, models, majority=True))
    assert score_answers(None, models, majority=True, **choice).scores.accuracy == 1


def test_decorated_answers_vote_together():
    answers = {"ann": ["Yes.", "no"], "bo": ["yes", "no"], "cy": ["no", "**no**"]}

    assert score_answers(None, answers, majority=True).scores.total == 6


def test_one_rule_says_who_is_a_model():
    table = {"id": [1], "reviewer": ["a"]} | dict.fromkeys(
        ["ann", "Claude", "gpt-4o", "sure"], ("a",)
    )
    table = {name: list(cells) for name, cells in table.items()} | {"sure_confidence": [0.9]}

    def models(**options):
        found = score(table, {"file": {"id": [1], "prediction": ["a"]}}, **options)
        return {one.id for one in found.result.by_labeler if one.is_model}

    assert models() == {"gpt-4o", "sure", "file"}
    assert models(model="claude", person=["file", "sure"]) == {"gpt-4o", "Claude"}
    with pytest.raises(InputError, match="Did you mean 'gpt-4o'"):
        models(model="gtp-4o")


def test_a_models_name_is_told_from_a_persons():
    models = ["o3-mini", "phi-4", "bert", "roberta-large", "distilbert", "flan-t5", "XGBoost"]
    people = ["Bert", "albert", "Roberta", "Philip", "bart", "rater-1", "claude@example.com"]

    found = score_answers(["a"], dict.fromkeys(models + people, ("a",)))

    assert {one.id for one in found.result.by_labeler if one.is_model} == set(models)
