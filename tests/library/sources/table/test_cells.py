"""Cells that hold spans, several answers or ratings."""

import json
import random

import pandas as pd
import polars as pl
import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.scoring import warned
from tests.support.tables import accuracies, as_csv

TOVE, LIMA = {"start": 0, "end": 4, "label": "PER"}, {"start": 10, "end": 14, "label": "LOC"}
SPANS = {
    "id": [1, 2],
    "text": ["Tove left Lima", "Nothing"],
    "reviewer": [[TOVE, LIMA], []],
    "m": [[LIMA], None],
}


def test_lists_of_spans_are_scored_as_spans_however_they_were_saved(scored):
    as_python = pd.DataFrame(SPANS).to_csv(index=False)
    as_json = as_python.replace("'", '""')

    for result in (
        scored(as_python),
        scored(as_json),
        labelscore.score(pd.DataFrame(SPANS)).result,
        labelscore.score(pl.DataFrame(SPANS)).result,
    ):
        assert (result.scores.micro_precision, result.scores.micro_recall) == (1, 0.5)
        assert {one.id for one in result.by_document} == {"1", "2"}


@pytest.mark.parametrize("span", [TOVE, {"text": "Tove", "label": "PER"}])
def test_predicted_spans_join_by_the_rows_id(scored, span):
    predictions = as_csv([["id", "entities"], [2, "[]"], [1, json.dumps([span])]])

    scores = scored(pd.DataFrame(SPANS).to_csv(index=False), predictions).scores

    assert (scores.micro_precision, scores.micro_recall) == (1, 0.5)


def test_a_long_table_may_hold_spans(scored):
    cell = json.dumps([TOVE])
    rows = [[1, "reviewer", cell], [2, "reviewer", cell], [1, "x", cell], [2, "y", ""]]

    assert accuracies(scored(as_csv([["id", "labeler", "answer"], *rows]))) == {"x": 1, "y": 0}


def test_a_cell_that_is_no_list_of_spans_names_its_item(scored):
    cell = json.dumps([TOVE])

    with pytest.raises(InputError, match=r"item '2', by 'm': '\[{' is not a list of spans"):
        scored(as_csv([["id", "reviewer", "m"], [1, cell, cell], [2, cell, "[{"]]))


SETS = {"reviewer": [["joy", "love"], ["joy"], []], "m": [["love", "joy"], ["love"], None]}


@pytest.mark.parametrize(
    "table",
    [
        'reviewer,m\n"joy,love","love, joy"\njoy,love\n"",","\n',
        pd.DataFrame(SETS).to_csv(index=False),
        pl.DataFrame(SETS).to_pandas().to_csv(index=False),
    ],
    ids=["text", "python", "numpy"],
)
def test_several_answers_in_a_cell_are_a_set(scored, table):
    assert scored(table, multi_answer=",").multi_answer[0].scores.exact_match == 2 / 3


@pytest.mark.parametrize("frame", [pd.DataFrame(SETS), pl.DataFrame(SETS), SETS], ids=range(3))
def test_a_column_of_lists_needs_no_flag(frame):
    assert labelscore.score(frame).result.multi_answer[0].scores.micro_f1 == pytest.approx(2 / 3)


def test_cells_that_look_like_lists_suggest_their_separator(scored):
    warnings = scored("reviewer,m\njoy|love,love|joy\njoy,joy\n").warnings

    suggested = {one.code: one.suggested_options for one in warnings}
    assert suggested["looks_multi_answer"] == {"multi_answer": "|"}


def test_classes_with_a_comma_in_their_names_do_not_look_like_lists(scored):
    names = ["Yes, clearly", "Yes, maybe", "No", "Food, drink"]

    result = scored(as_csv([["reviewer", "m"], *zip(names, names, strict=True)]))

    assert "looks_multi_answer" not in warned(result)


def test_ratings_may_have_decimal_commas_and_a_number_far_off_the_scale_is_no_labeler(scored):
    result = scored("reviewer;m;words\n1;1,5;120\n4;2,5;300\n", ratings=True)

    assert [(one.id, one.scores.mae) for one in result.ratings[0].by_labeler] == [("m", 1)]


@pytest.mark.parametrize("seed", range(5))
def test_numbers_look_like_ratings_only_if_the_errors_are_near_misses(scored, seed):
    chance = random.Random(seed)
    truth = chance.choices(range(1, 6), k=100)
    near = [min(max(star + chance.choice([-1, 0, 0, 1]), 1), 5) for star in truth]
    anywhere = [chance.choice([star, chance.randint(1, 5)]) for star in truth]

    for answers, is_scale in ((near, True), (anywhere, False)):
        result = scored(as_csv([["reviewer", "m"], *zip(truth, answers, strict=True)]))
        assert ("looks_like_ratings" in warned(result)) == is_scale
