"""Several answers, ratings, metadata and confidences, and the oddities of real exports."""

import numpy as np
import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.formats import open_project
from tests.support.decisions import decided
from tests.support.label_studio.exports import (
    annotation,
    choice,
    prediction,
    span,
    task,
    taxonomy,
    truth,
)
from tests.support.scoring import cells, score, write


def rating(value, type_):
    return {"type": type_, "from_name": "stars", "to_name": "text", "value": {type_: value}}


def block_of(*tasks, **options):
    return open_project(list(tasks), Options(**options)).read_block(0)


@pytest.mark.parametrize(
    ("both", "one"),
    [(choice("a", "b"), choice("b")), (taxonomy(["x", "a"], ["b"]), taxonomy(["b"]))],
)
def test_several_answers_are_a_set(scored, both, one):
    result = scored(task(truth(both), annotation("ann", both), predictions=[prediction("m", one)]))

    assert result.multi_answer[0].scores.jaccard == 0.75


@pytest.mark.parametrize("type_", ["rating", "number"])
def test_ratings_and_numbers_are_scored_by_their_error(scored, type_):
    result = scored(task(truth(rating(4, type_)), annotation("ann", rating(2.5, type_))))

    assert result.ratings[0].scores.mae == 1.5
    assert result.skipped == []


def test_a_file_of_predictions_gives_several_answers_where_the_project_takes_them(tmp_path):
    project = write(tmp_path / "p.json", [task(truth(choice("a", "b")))])
    predicted = write(tmp_path / "m.json", [task(predictions=[prediction("v1", choice("b", "a"))])])

    assert score(project, {"m": predicted}).multi_answer[0].scores.exact_match == 1


def test_short_fields_are_metadata_and_the_labelled_text_is_not():
    data = {"text": "Hi", "lang": "de", "from": {"year": 2020}, "context": "long " * 20}

    block = block_of(task(truth(choice("a")), **data))

    values = {name: column.values for name, column in block.meta.items()}
    assert values == {"lang": ["de"], "from.year": ["2020"]}


def test_only_a_model_s_scores_are_confidences():
    result = [choice("a"), span(0, 3, "PER", score=0.25), span(9, 13, "LOC")]

    block = block_of(task(truth(*result), predictions=[prediction("m", *result, score=0.5)]))

    np.testing.assert_equal(block.answers["tone"].confidence, [np.nan, 0.5])
    np.testing.assert_equal(block.spans["entities"].confidence, [np.nan, np.nan, 0.25, 0.5])
    assert block.models == ["m"]


def test_an_export_with_no_ground_truth_serves_for_agreement(scored):
    unreviewed = task(annotation(1, choice("a")), annotation(2, choice("b")))

    with pytest.raises(InputError, match=r"--reviewer.*labelscore agreement.*--majority"):
        scored(unreviewed)
    assert list(block_of(unreviewed, agreement=True).labelers) == ["1", "2"]


def test_a_region_with_no_labels_is_left_out(scored):
    bare = span(9, 13) | {"value": {"start": 9, "end": 13}}

    result = scored(task(truth(span(0, 3, "PER")), annotation(1, span(0, 3, "PER"), bare)))

    assert (cells(result), list(decided(result))) == ({("PER", "PER"): 1}, ["empty_span"])


def test_a_task_that_repeats_counts_once_unless_it_differs(scored):
    same, other = (task(truth(choice("a")), annotation(1, choice(name))) for name in "ab")

    assert (scored(same, same).scores.total, list(decided(scored(same, same)))) == (
        1,
        ["repeated_task"],
    )
    with pytest.raises(InputError, match="2 documents have the id '1'"):
        scored(same, other)


def test_a_nested_text_is_found(scored):
    spans = truth(span(0, 3, "PER", text="Ada")), annotation(1, span(0, 4, "PER", text="Ada "))

    assert scored(task(*spans, doc={"body": "Ada left"}), trim=True).scores.micro_f1 == 1
