"""A table that is read in pieces gives the result that it gives when it is read whole."""

import numpy as np
import polars as pl
import pytest

from labelscore.analysis.bootstrap.intervals import with_intervals
from labelscore.errors import InputError
from labelscore.labels.item_ids import row_ids
from labelscore.models.results import Filters
from tests.support.large_tables import (
    ROWS,
    assert_pieces_equal_whole,
    in_pieces,
    long,
    save,
    score,
    shuffled,
    wide,
)

FORMATS = ["csv", "tsv", "parquet", "jsonl"]
ROW = pl.int_range(ROWS)


def chance(share, seed=0):
    return pl.Series(np.random.default_rng(seed).random(ROWS) < share)


def blank(table, where, *names, mark=None):
    cells = (pl.when(where).then(pl.lit(mark)).otherwise(name).alias(name) for name in names)
    return table.with_columns(cells)


def with_documents(table):
    return table.with_columns(document=pl.format("d{}", pl.col("id") * 7 % 5))


def two_classes():
    return wide(classes=np.array(["0", "1"]), labelers=["ann"])


def with_probabilities(table):
    noise = np.random.default_rng(3).random(ROWS) * 0.7
    return table.with_columns(bert_prob=(pl.col("reviewer").cast(float) * 0.3 + noise).round(3))


EVERYONE = ("reviewer", "ann", "bob", "gpt-4o")
TABLES = {
    "plain": wide,
    "no ids": lambda: wide().drop("id"),
    "ids in no order": lambda: shuffled(wide()),
    "ids of text": lambda: shuffled(wide()).with_columns(id=pl.format("{}-x", "id")),
    "documents that alternate": lambda: with_documents(wide()),
    "ids that restart in each document": lambda: wide().with_columns(
        id=ROW % 500, document=pl.format("d{}", ROW // 500)
    ),
    "sorted by class": lambda: wide().sort("reviewer"),
    "one blank": lambda: blank(wide(), ROW == 1234, "ann"),
    "scattered blanks": lambda: blank(blank(wide(), chance(0.03), "ann"), ROW == 9, "reviewer"),
    "an optional question": lambda: blank(wide(), chance(0.2), *EVERYONE),
    "a rarely empty optional question": lambda: blank(wide(), ROW % 700 == 5, *EVERYONE),
    "work that stopped": lambda: blank(wide(), ROW >= 2100, *EVERYONE),
    "a pause across pieces": lambda: blank(wide(), ROW.is_between(700, 1500), *EVERYONE),
    "one person stopped": lambda: blank(wide(), ROW >= 2700, "ann"),
    "shared work": lambda: blank(blank(wide(), chance(0.5), "ann"), ~chance(0.5), "bob"),
    "NA from R": lambda: blank(wide(), chance(0.02), "bob", mark="NA"),
    "answers to clean": lambda: blank(wide(), ROW == 2999, "gpt-4o", mark="**billing**."),
    "a class in one row": lambda: blank(wide(), ROW == 1500, "reviewer", "ann", mark="fraud"),
    "ratings": lambda: wide(classes=np.arange(10, 60, 5) / 10),
    "sorted ratings": lambda: wide(classes=np.arange(10, 60, 5) / 10).sort("reviewer"),
    "several answers": lambda: wide(classes=np.array(["a", "b", "a|b", "a|b", "b|a", "c|a", "c"])),
    "probabilities": lambda: with_probabilities(two_classes()),
    "probabilities sorted by class": lambda: with_probabilities(two_classes()).sort("reviewer"),
    "two questions": lambda: pl.concat(
        [
            wide(labelers=["pred"]).rename({"reviewer": "true_topic", "pred": "pred_topic"}),
            wide(labelers=["pred"], seed=1).select(true_tone="reviewer", pred_tone="pred"),
        ],
        how="horizontal",
    ),
    "long, by labeler": lambda: long(wide()),
    "long, by item": lambda: long(wide()).sort("id"),
    "long, in no order": lambda: shuffled(long(with_documents(wide()))),
    "long, with a crowd": lambda: shuffled(
        long(wide(600, labelers=[f"w{n}" for n in range(60)])).filter(
            (pl.col("labeler") == "reviewer") | (pl.struct("id", "labeler").hash() % 12 == 0)
        )
    ),
    "long, under other names": lambda: shuffled(long(wide())).rename(
        {"id": "item_id", "labeler": "worker", "answer": "label"}
    ),
    "long, with questions": lambda: pl.concat(
        long(wide(size, seed=size)).with_columns(question=pl.lit(name)).drop("lang")
        for name, size in (("topic", 1500), ("tone", 400))
    ),
    "long, with two spellings of a name": lambda: long(wide()).with_columns(
        labeler=pl.when(pl.col("id") > 2000)
        .then(pl.col("labeler").replace("ann", "Ann"))
        .otherwise("labeler")
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_pieces_give_the_whole_tables_result(tmp_path, name):
    assert_pieces_equal_whole(save(tmp_path / "labels.csv", TABLES[name]()))


@pytest.mark.parametrize("ending", FORMATS[1:])
@pytest.mark.parametrize("name", ["plain", "no ids", "shared work", "long, in no order"])
def test_so_they_do_in_every_format(tmp_path, name, ending):
    assert_pieces_equal_whole(save(tmp_path / f"labels.{ending}", TABLES[name]()))


@pytest.mark.parametrize(
    "options",
    [
        {"majority": True},
        {"agreement": True},
        {"blank": "skip"},
        {"blank": "empty"},
        {"map": {"other": "billing"}},
        {"ignore_class": ["other"]},
        {"missing": ["other"]},
        {"person": ["gpt-4o"]},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["scattered blanks", "long, in no order"])
def test_so_they_do_under_every_option(tmp_path, name, options):
    assert_pieces_equal_whole(save(tmp_path / "labels.csv", TABLES[name]()), **options)


@pytest.mark.parametrize("name", ["no ids", "documents that alternate", "long, with a crowd"])
def test_pieces_that_are_put_together_are_the_whole_table(tmp_path, name):
    def view(run):
        block = run.load_block(0)
        return list(row_ids(block)), with_intervals(run, Filters()).intervals

    path = save(tmp_path / "labels.csv", TABLES[name]())
    _, whole = score(path, view=view)

    with in_pieces():
        assert score(path, view=view) == (True, whole)


def test_a_reviewer_of_a_few_lines_at_the_end_is_found(tmp_path):
    lines = long(with_documents(wide()))
    is_reviewers = pl.col("labeler") == "reviewer"
    table = pl.concat([lines.filter(~is_reviewers), lines.filter(is_reviewers).head(40)])
    path = save(tmp_path / "labels.csv", table)
    _, whole = score(path)

    with in_pieces():
        assert score(path) == (True, whole)


@pytest.mark.parametrize("name", ["plain", "long, by labeler"])
def test_a_question_about_blanks_is_asked_of_the_whole_table(tmp_path, name):
    table = blank(wide(), ROW % 250 == 0, "reviewer", mark="?")
    path = save(tmp_path / "labels.csv", table if name == "plain" else long(table))

    with in_pieces(), pytest.raises(InputError, match=r"gave '\?' in 12 rows, and no labeler"):
        score(path)


def test_pieces_that_read_their_cells_otherwise_give_way_to_the_whole(tmp_path):
    table = wide(classes=np.array(["1", "2", "3"]))
    path = save(tmp_path / "labels.csv", blank(table, ROW == 1501, "reviewer", mark="2.5"))
    _, whole = score(path)

    with in_pieces():
        assert score(path)[1] == whole


@pytest.mark.parametrize("ending", FORMATS)
@pytest.mark.parametrize("ids", ["{}", "item-{}", "{}-x"])
def test_an_id_that_comes_again_in_another_piece_is_refused(tmp_path, ending, ids):
    numbers = pl.when(ROW == 2500).then(7).otherwise("id")
    path = save(tmp_path / f"labels.{ending}", wide().with_columns(id=pl.format(ids, numbers)))
    first, second = (7, 2501) if ending in ("parquet", "jsonl") else (8, 2502)

    with in_pieces(), pytest.raises(InputError) as raised:
        score(path)

    assert f"{path}: row {first} and row {second:,} have the same id" in raised.value.message


def test_rows_without_an_id_are_scored_in_every_piece(tmp_path):
    table = blank(wide().with_columns(pl.col("id").cast(str)), ROW % 20 == 0, "id")

    assert_pieces_equal_whole(save(tmp_path / "labels.csv", table))


def test_two_answers_of_one_labeler_are_refused_with_their_lines(tmp_path):
    lines = long(wide())
    again = lines.slice(3500, 1).with_columns(answer=pl.lit("fraud"))
    path = save(tmp_path / "labels.csv", pl.concat([lines, again]))

    with in_pieces(), pytest.raises(InputError, match="line 3,502 and line 12,002 give id '501'"):
        score(path)
