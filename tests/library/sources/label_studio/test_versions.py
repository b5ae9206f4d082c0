"""Whose labels are the ground truth, and whose are scored."""

import pytest

from labelscore.errors import InputError
from tests.support.decisions import decided
from tests.support.label_studio.exports import TONES, annotation, choice, prediction, task, truth
from tests.support.scoring import cells, score, warned, write

CALM, ANGRY = choice("calm"), choice("angry")


def correct(result):
    return {one.id.removesuffix("@example.org"): one.scores.correct for one in result.by_labeler}


def test_a_person_can_be_the_ground_truth_on_one_task_and_scored_on_the_next(scored):
    result = scored(
        task(truth(CALM, by="a"), annotation("b", CALM), id=1),
        task(truth(CALM, by="b"), annotation("a", ANGRY), id=2),
    )

    assert correct(result) == {"a": 0, "b": 1}
    assert [one.id for one in result.by_document] == ["1", "2"]


def test_only_a_persons_latest_annotation_counts_wherever_it_stands(scored):
    result = scored(task(truth(CALM), annotation("a", CALM, day=3), annotation("a", ANGRY, day=2)))

    assert cells(result) == {("calm", "calm"): 1}
    assert (warned(result), list(decided(result))) == ({}, ["earlier_version"])


def test_times_are_compared_as_times_and_not_as_text(scored):
    earlier = annotation("a", ANGRY) | {"updated_at": "2025-01-01T00:00:00Z"}
    later = annotation("a", CALM) | {"updated_at": "2025-01-01T00:00:00.5Z"}

    assert correct(scored(task(truth(CALM), later, earlier))) == {"a": 1}


def test_skipped_annotations_and_drafts_are_nobodys_version(scored):
    skips = [annotation(by, ANGRY, day=9, was_cancelled=True) for by in "ab"]
    drafts = {"drafts": [{"user": "c@example.org", "result": [ANGRY]}]}
    tasks = task(
        truth(CALM), truth(ANGRY, day=9, was_cancelled=True), annotation("a", CALM), *skips
    )

    assert correct(scored(tasks | drafts)) == {"a": 1}


def test_a_submitted_annotation_with_no_result_is_an_empty_answer(scored):
    assert cells(scored(task(truth(CALM), annotation("a")))) == {("calm", None): 1}


def test_of_several_flagged_annotations_the_last_updated_is_the_ground_truth(scored):
    result = scored(task(truth(CALM, by="a", day=2), truth(ANGRY, by="b", day=1)), config=TONES)

    assert cells(result) == {("calm", "angry"): 1}
    assert "several_ground_truths" in decided(result)


def test_a_task_with_no_ground_truth_is_left_out_with_a_warning(scored):
    result = scored(task(truth(CALM), annotation("a", CALM)), task(annotation("a", CALM), id=2))

    assert result.scores.total == 1
    assert warned(result) == {"unreviewed_document": 1}


@pytest.mark.parametrize("typed", ["lead@example.org", " LEAD@example.org", "7", "team lead"])
def test_a_named_reviewer_is_the_ground_truth_whatever_is_flagged(scored, typed):
    lead = {"id": 7, "email": "lead@example.org", "first_name": "Team", "last_name": "Lead"}
    reviewed = annotation(7, CALM) | {"completed_by": lead}

    result = scored(task(reviewed, truth(ANGRY, by="a")), config=TONES, reviewer=typed)

    assert cells(result) == {("calm", "angry"): 1}


def test_the_reviewers_own_first_pass_is_a_labelers_version(scored):
    result = scored(
        task(annotation(1, ANGRY, day=1), annotation(1, CALM, day=2)), config=TONES, reviewer="1"
    )

    assert cells(result) == {("calm", "angry"): 1}


def test_a_person_given_by_number_here_and_by_address_there_is_one_labeler(scored):
    in_full = annotation(5, CALM) | {"completed_by": {"id": 5, "email": "a@example.org"}}

    result = scored(task(truth(CALM), annotation(5, CALM)), task(truth(CALM), in_full, id=2))

    assert correct(result) == {"a": 2}


@pytest.mark.parametrize(
    ("by", "reviewer", "message"),
    [
        ("a", None, r"flagged as ground truth.*--reviewer: 'a@example.org'"),
        ("a", "aa@example.org", r"Unknown reviewer.*Did you mean 'a@example.org'"),
        (5, "a@example.org", r"by user number \('5'\)"),
    ],
)
def test_with_no_ground_truth_the_error_lists_who_could_be_named(scored, by, reviewer, message):
    with pytest.raises(InputError, match=message):
        scored(task(annotation(by, CALM)), reviewer=reviewer)


def test_each_choice_of_a_reviewer_scores_the_export(scored):
    tasks = task(annotation("a", CALM), annotation("b", CALM))
    with pytest.raises(InputError) as asked:
        scored(tasks)

    results = [scored(tasks, **choice.options) for choice in asked.value.choices]

    assert list(map(correct, results)) == [{"b": 1}, {"a": 1}, {"a": 1, "b": 1}]


def test_each_model_version_is_a_labeler_apart_from_the_user_of_that_number(scored):
    predictions = [
        prediction("v1", CALM, id=2),
        prediction("v1", ANGRY, id=1),
        prediction(None, ANGRY),
        prediction("2", ANGRY),
    ]

    result = scored(task(truth(CALM), annotation(2, CALM), predictions=predictions))

    assert correct(result) == {"2": 1, "v1": 1, "unnamed-model": 0, "model 2": 0}


def test_predictions_given_as_ids_are_a_warning_if_there_are_people_to_score(scored):
    result = scored(task(truth(CALM), annotation("a", CALM), predictions=[4, 5]))

    assert warned(result) == {"prediction_ids": 2}
    assert "label-studio://PROJECT_ID" in result.warnings[0].message


def test_predictions_given_as_ids_are_an_error_if_there_is_nobody_else(scored):
    with pytest.raises(InputError, match=r"only as ids.*only_id set to false"):
        scored(task(truth(CALM), predictions=[4]))


def test_a_predictions_file_joins_by_task_id(tmp_path):
    project = write(tmp_path / "p.json", [task(truth(CALM), id=8), task(truth(ANGRY), id=9)])
    tasks = [task(id=id_, predictions=[prediction("v1", ANGRY)]) for id_ in (9, 8)]

    result = score(project, {"my-model": write(tmp_path / "m.json", tasks)})

    assert cells(result) == {("calm", "angry"): 1, ("angry", "angry"): 1}
    assert correct(result) == {"my-model": 1}


def test_predictions_for_tasks_without_ids_are_refused_and_not_joined_by_position(tmp_path):
    project = write(tmp_path / "p.json", [task(truth(CALM))])
    tasks = [task(id=None, predictions=[prediction("v1", CALM)])]

    with pytest.raises(InputError, match='position 1: it has no "id"'):
        score(project, {"my-model": write(tmp_path / "m.json", tasks)})
