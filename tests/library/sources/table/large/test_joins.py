"""Predictions and ground truth join a large table piece by piece, in any order."""

import numpy as np
import polars as pl
import pytest

from labelscore.errors import InputError
from tests.support.large_tables import (
    ROWS,
    assert_pieces_equal_whole,
    in_pieces,
    long,
    never_whole,
    save,
    score,
    shuffled,
    wide,
)

TABLE = wide().with_columns(text=pl.format("The text of item {}.", "id"))
IN_DOCUMENTS = TABLE.with_columns(document=pl.format("d{}", pl.col("id") % 3))
CONFIDENCE = pl.Series(np.random.default_rng(0).random(ROWS).round(2))


def predicted(*keys, table=TABLE):
    return table.select(*keys, prediction="gpt-4o")


JOINS = {
    "in the same order": (TABLE, predicted("id")),
    "in another order": (TABLE, shuffled(predicted("id"))),
    "with texts": (TABLE, shuffled(predicted("id", "text"))),
    "with confidences": (TABLE, shuffled(predicted("id").with_columns(confidence=CONFIDENCE))),
    "for some items": (TABLE, shuffled(predicted("id")).head(1800)),
    "for a few items": (TABLE, shuffled(predicted("id")).head(30)),
    "for the last items": (TABLE, predicted("id").tail(1000)),
    "for more items": (TABLE.head(2000), shuffled(predicted("id"))),
    "for a small table": (TABLE.head(100), shuffled(predicted("id"))),
    "with no ids": (TABLE, predicted()),
    "with texts and no ids": (TABLE, predicted("text")),
    "with no ids, for documents": (IN_DOCUMENTS, predicted()),
    "by document and id": (IN_DOCUMENTS, shuffled(predicted("document", "id", table=IN_DOCUMENTS))),
    "for a long table": (shuffled(long(wide())), predicted("id")),
}


@pytest.mark.parametrize("name", JOINS)
def test_predictions_give_what_they_give_on_the_whole_table(tmp_path, name):
    table, predictions = JOINS[name]
    files = {"m": save(tmp_path / "m.csv", predictions)}

    result = assert_pieces_equal_whole(save(tmp_path / "labels.csv", table), files)

    scores = {one["id"]: one["scores"] for one in result["by_labeler"]}
    assert len(predictions) < ROWS or scores["m"] == scores["gpt-4o"]


def test_two_models_join_and_one_replaces_a_column(tmp_path):
    files = {
        "ann": save(tmp_path / "ann.parquet", shuffled(predicted("id"))),
        "m": save(tmp_path / "m.jsonl", predicted("id").with_columns(confidence=CONFIDENCE)),
    }

    assert_pieces_equal_whole(save(tmp_path / "labels.csv", TABLE), files, min_confidence=0.3)


@pytest.mark.parametrize("column", ["reviewer", "gold"])
@pytest.mark.parametrize("rows", [ROWS, ROWS - 10])
def test_ground_truth_in_another_order_joins(tmp_path, column, rows):
    source = save(tmp_path / "labels.csv", TABLE.drop("reviewer").head(rows))
    truth = save(
        tmp_path / "truth.csv", shuffled(TABLE.select("id", pl.col("reviewer").alias(column)))
    )

    assert_pieces_equal_whole(source, truth=str(truth))


def test_questions_are_found_by_a_table_of_ground_truth_in_another_order(tmp_path):
    topics, tones = wide(), wide(seed=1)
    ids = topics["id"]
    tables = [
        pl.DataFrame({"id": ids, "topic": topics[n], "tone": tones[n]}) for n in ("ann", "reviewer")
    ]
    truth = save(tmp_path / "truth.csv", shuffled(tables[1]))

    result = assert_pieces_equal_whole(save(tmp_path / "ann.csv", tables[0]), truth=str(truth))

    assert [one["id"] for one in result["matrices"]] == ["topic", "tone"]


@pytest.mark.parametrize("rows", [ROWS, 60])
def test_ids_that_are_off_by_one_ask_and_the_offset_settles_it(tmp_path, rows):
    source = save(tmp_path / "labels.csv", wide())
    shifted = shuffled(predicted("id").with_columns(pl.col("id") - 1).tail(rows))
    files = {"m": save(tmp_path / "m.csv", shifted)}

    with in_pieces(), never_whole(), pytest.raises(InputError, match="off by one") as asked:
        score(source, files)

    assert_pieces_equal_whole(source, files, **asked.value.choices[0].options)


def test_predictions_that_only_their_texts_can_place_join_the_whole_table(tmp_path):
    source = save(tmp_path / "labels.csv", TABLE)
    files = {"m": save(tmp_path / "m.csv", shuffled(predicted("text")))}
    _, whole = score(source, files)

    with in_pieces():
        assert score(source, files) == (False, whole)


def with_rows_moved(table, rows):
    """The rows in this order, under the ids that their places have."""
    return table[rows].with_columns(id=pl.int_range(1, len(rows) + 1))


MOVED = {
    "two rows swapped": [*range(10), 2900, *range(11, 2900), 10, *range(2901, ROWS)],
    "a late row dropped": [*range(2500), *range(2501, ROWS)],
}


@pytest.mark.parametrize("how", MOVED)
@pytest.mark.parametrize("keys", [("id", "text"), ("text",)])
def test_texts_that_contradict_the_join_in_any_piece_are_heeded(tmp_path, how, keys):
    source = save(tmp_path / "labels.csv", TABLE)
    moved = predicted(*keys, table=with_rows_moved(TABLE, MOVED[how]))
    files = {"m": save(tmp_path / "m.csv", moved)}
    _, whole = score(source, files)

    with in_pieces():
        assert score(source, files) == (False, whole)
    assert "joined_by_text" in str(whole[0]["reading"])


@pytest.mark.parametrize("keys", [("id", "text"), ("text",)])
def test_edited_texts_that_fill_one_piece_are_few_in_the_table(tmp_path, keys):
    edited = pl.when(pl.col("id").is_between(2800, 2850)).then(pl.format("Redacted {}", "id"))
    predictions = predicted(*keys, table=TABLE.with_columns(text=edited.otherwise("text")))
    files = {"m": save(tmp_path / "m.csv", predictions)}

    assert_pieces_equal_whole(save(tmp_path / "labels.csv", TABLE), files)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (predicted().head(2999), "there are 2,999 of them and the project has 3,000 rows"),
        (
            pl.concat([predicted("id"), predicted("id").head(1)]),
            "row 2 and row 3,002 have the same",
        ),
        (predicted("id").with_columns(id=pl.format("x{}y", "id")), "none of its ids"),
    ],
    ids=["too few", "an id twice", "other ids"],
)
def test_predictions_that_do_not_fit_are_refused(tmp_path, predictions, message):
    source, files = save(tmp_path / "l.csv", TABLE), {"m": save(tmp_path / "m.csv", predictions)}

    with in_pieces(), never_whole(), pytest.raises(InputError, match=f"of 'm'.*{message}"):
        score(source, files)
