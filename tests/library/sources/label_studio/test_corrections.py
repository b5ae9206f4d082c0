"""Annotations that somebody other than their author changed."""

import pytest

from tests.support.decisions import decided
from tests.support.label_studio.exports import (
    TONES,
    annotation,
    choice,
    prediction,
    span,
    task,
    truth,
)
from tests.support.scoring import cells, score, warned, write

CALM, ANGRY, UNCLEAR = choice("calm"), choice("angry"), choice("unclear")
LEAD, ANN, BO = 1, 2, 3


def fixed(author, before, after, by=LEAD):
    review = {
        "previous_annotation_history_result": [before],
        "fixed_annotation_history_result": [after],
    }
    return annotation(
        author, after, last_action="fixed_and_accepted", updated_by=by, reviews=[review]
    )


def tally(result):
    return {one.id: (one.scores.correct, one.scores.total) for one in result.by_labeler}


@pytest.mark.parametrize("reviewer", [None, "1"])
@pytest.mark.parametrize("action", [None, "updated", "fixed_and_accepted"])
def test_what_the_reviewer_corrected_is_not_the_labelers_work(scored, reviewer, action):
    corrected = annotation(ANN, CALM, updated_by=LEAD, last_action=action)
    tasks = [task(truth(CALM, by=LEAD), corrected, id=id_) for id_ in (1, 2, 3)]
    tasks.append(task(truth(CALM, by=LEAD), annotation(ANN, ANGRY, updated_by=ANN), id=4))

    result = scored(*tasks, reviewer=reviewer)

    assert (tally(result), result.by_labeler[0].coverage) == ({"2": (0, 1)}, 0.25)
    assert warned(result)["corrected_annotation"] == 3
    assert tally(scored(*tasks, reviewer=reviewer, edited="count")) == {"2": (3, 4)}


def test_in_community_any_change_by_somebody_else_is_a_correction(scored):
    ada, oslo = span(0, 3, "PER"), span(9, 13, "LOC")
    work = annotation(ANN, ada, updated_by=BO), annotation(BO, oslo, updated_by=BO)

    assert tally(scored(task(truth(ada, oslo, by=LEAD), *work))) == {"3": (1, 2)}


def test_a_correction_is_the_ground_truth_of_a_reviewer_who_has_no_annotation(scored):
    work = annotation(ANN, CALM, updated_by=LEAD), annotation(BO, ANGRY, updated_by=BO)

    result = scored(task(*work, predictions=[prediction("v1", CALM)]), reviewer="1")

    assert tally(result) == {"3": (0, 1), "v1": (1, 1)}
    assert "reviewed_in_place" in decided(result)


def test_a_fix_in_review_is_scored_as_it_was_submitted(scored):
    result = scored(task(truth(CALM, by=LEAD), fixed(ANN, ANGRY, CALM)), config=TONES)

    assert cells(result) == {("calm", "angry"): 1}
    assert "restored_annotation" in decided(result)
    assert "corrected_annotation" not in warned(result)


def test_a_review_alone_scores_what_it_accepted_and_what_it_fixed(scored):
    accepted = annotation(ANN, CALM, last_action="accepted", updated_by=ANN, last_created_by=LEAD)

    result = scored(task(accepted), task(fixed(ANN, ANGRY, CALM), id=2), config=TONES, reviewer="1")

    assert cells(result) == {("calm", "calm"): 1, ("calm", "angry"): 1}


def test_an_annotation_that_was_only_accepted_stays_its_authors(scored):
    accepted = annotation(ANN, CALM, last_action="accepted", updated_by=LEAD)

    assert tally(scored(task(truth(CALM, by=LEAD), accepted), reviewer="1")) == {"2": (1, 1)}


def test_in_enterprise_a_colleagues_edit_that_differs_from_the_truth_stays_the_authors(scored):
    edited = annotation(ANN, UNCLEAR, last_action="updated", updated_by=BO)
    tasks = task(truth(CALM, by=LEAD), edited, annotation(BO, CALM))

    result = scored(tasks)

    assert tally(result) == {"2": (0, 1), "3": (1, 1)}
    assert tally(scored(tasks, **decided(result)["edited_annotation"].undo)) == {"3": (1, 1)}


def test_an_annotation_that_a_script_uploaded_for_its_author_was_not_corrected(scored):
    times = {"created_at": "2025-01-01T00:00:00.1Z", "updated_at": "2025-01-01T00:00:00.10004Z"}
    uploaded = annotation(ANN, CALM, updated_by=LEAD) | times

    assert tally(scored(task(truth(CALM, by=LEAD), uploaded))) == {"2": (1, 1)}


def test_an_author_by_address_is_the_same_person_by_number(scored):
    own = annotation(ANN, CALM, updated_by=ANN) | {"completed_by": {"id": ANN, "email": "a@b.org"}}

    assert tally(scored(task(truth(CALM, by=LEAD), own))) == {"a@b.org": (1, 1)}


def test_a_file_of_ground_truth_is_taken_as_corrected(scored, tmp_path):
    file = write(tmp_path / "truth.json", [task(annotation(ANN, CALM, updated_by=LEAD))])
    project = write(tmp_path / "work.json", [task(annotation(BO, CALM))])

    assert tally(score(project, truth=str(file))) == {"3": (1, 1)}
