"""Cells that hold spans, several answers or ratings."""

import json
import random

import pandas as pd
import polars as pl
import pytest

import labelscore
from labelscore.errors import InputError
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
        'reviewer,m\n"joy,love","love, joy"\njoy,love\nlove,"love,"\n',
        pd.DataFrame(SETS).to_csv(index=False),
        pl.DataFrame(SETS).to_pandas().to_csv(index=False),
    ],
    ids=["text", "python", "numpy"],
)
@pytest.mark.parametrize("options", [{}, {"multi_answer": ","}])
def test_several_answers_in_a_cell_are_a_set(scored, table, options):
    assert scored(table, **options).multi_answer[0].scores.exact_match == 2 / 3


@pytest.mark.parametrize("frame", [pd.DataFrame(SETS), pl.DataFrame(SETS), SETS], ids=range(3))
def test_a_column_of_lists_needs_no_flag(frame):
    assert labelscore.score(frame).result.multi_answer[0].scores.micro_f1 == pytest.approx(2 / 3)


def test_an_empty_list_is_an_answer_and_the_reviewers_blank_is_none(scored):
    rows = [["reviewer", "m"], ["[]", "['a']"], ["", "['a']"], ["['a']", "['a']"]]

    scores = scored(as_csv(rows)).multi_answer[0].scores

    assert (scores.correct, scores.total) == (1, 2)


def test_intervals_in_brackets_are_classes(scored):
    rows = [["reviewer", "m"], ["[0, 5]", "[0, 5]"], ["[5, 10]", "[0, 5]"]]

    assert scored(as_csv(rows)).scores.accuracy == 0.5


def test_ratings_may_have_decimal_commas_and_a_number_far_off_the_scale_is_no_labeler(scored):
    result = scored("reviewer;m;words\n1;1,5;120\n4;2,5;300\n", ratings=True)

    assert [(one.id, one.scores.mae) for one in result.ratings[0].by_labeler] == [("m", 1)]


def test_a_column_of_decimals_is_a_labeler_only_if_it_follows_the_reviewer(scored):
    chance = random.Random(0)
    truth = [chance.uniform(1, 5) for _ in range(60)]
    rows = [[one, one + chance.gauss(0, 0.5), chance.uniform(1, 5)] for one in truth]

    result = scored(as_csv([["reviewer", "ann", "price"], *rows]))

    assert [one.id for one in result.ratings[0].by_labeler] == ["ann"]
