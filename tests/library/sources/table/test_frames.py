"""Tables as pandas users have them: with embeddings, tags, gaps and their own column names."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from labelscore import InputError, score, score_answers
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.table import first_rows
from labelscore.sources.table.cells import as_list
from labelscore.sources.table.formats.files import read_grids
from labelscore.sources.table.formats.records import as_arrow

ANSWERS = {"gold": list("xyxy"), "a": list("xyxx"), "b": list("xyyx")}


def texts(data):
    [grid] = read_grids(data, Options(), Warnings())
    columns = grid.body(grid.head[0], ()).columns
    return dict(zip(grid.head[0].cells, (one.texts.to_pylist() for one in columns), strict=True))


def accuracies(evaluation):
    return {id_: labeler.scores.accuracy for id_, labeler in evaluation.by_labeler.items()}


def test_parquet_with_lists_and_objects_beside_the_answers_is_read(tmp_path):
    frame = pd.DataFrame(ANSWERS).assign(embedding=[[0.1, 0.2]] * 4, image=[{"path": "p"}] * 4)
    frame.to_parquet(tmp_path / "t.parquet")

    assert accuracies(score(tmp_path / "t.parquet", reviewer="gold")) == {"a": 0.75, "b": 0.5}


def test_parquet_lists_are_several_answers(tmp_path):
    lists = {"reviewer": [["x", "y"], ["x"]], "a": [["y", "x"], []]}
    pd.DataFrame(lists).to_parquet(tmp_path / "t.parquet")

    assert score(tmp_path / "t.parquet").result.multi_answer[0].scores.exact_match == 0.5


def test_with_no_reviewer_a_column_of_tags_does_not_make_the_answers_lists():
    frame = pd.DataFrame(ANSWERS).assign(tags=[["news", "short"]] * 4)
    frame = frame.rename(columns={"gold": "c"})

    assert accuracies(score(frame, majority=True)) == {"a": 1, "b": 0.75, "c": 0.75}


def test_a_gap_in_a_lone_column_of_truth_keeps_its_place():
    truth = pd.DataFrame({"reviewer": ["x", None, "y"]})

    assert score(truth, ["x", "x", "y"], blank="skip").scores.accuracy == 1


@pytest.mark.parametrize("save", ["to_feather", "to_pickle"])
def test_a_frame_saved_in_an_unread_form_is_told_so(tmp_path, save):
    getattr(pd.DataFrame(ANSWERS), save)(tmp_path / "t.data")

    with pytest.raises(InputError, match="Save it as Parquet or CSV"):
        score(tmp_path / "t.data", reviewer="gold")


@pytest.mark.parametrize("cells", [[0.9, 0.8, 0.7, 0.55], ["90%", "80 %", "70.0%", "55%"]])
@pytest.mark.parametrize("name", ["a", "a_label", "A pred"])
def test_a_confidence_finds_its_labeler(name, cells):
    frame = pd.DataFrame(ANSWERS).rename(columns={"a": name}).assign(a_confidence=cells)

    found = score(frame, reviewer="gold").confidence(name)

    assert [point.threshold for point in found.curve] == [0.9, 0.8, 0.7, 0.55]


@pytest.mark.parametrize(
    ("item", "who"), [("HITId", "WorkerId"), ("text", "annotator"), ("item_id", "model")]
)
def test_items_that_come_again_with_another_labeler_make_a_long_table(item, who):
    wide = pd.DataFrame(ANSWERS | {item: ["one", "two", "three", "four"]})
    long = wide.melt([item, "gold"], var_name=who, value_name="label")

    assert accuracies(score(long, reviewer="gold")) == {"a": 0.75, "b": 0.5}


def test_a_column_that_says_who_labelled_each_item_once_is_no_long_table():
    frame = pd.DataFrame(ANSWERS).drop(columns="b")
    frame = frame.assign(text=list("pqrs"), annotator=["ann", "bo"] * 2)

    assert score(frame, reviewer="gold").warnings == []


@pytest.mark.parametrize(
    ("truth", "predicted", "found"),
    [
        ([[1, 0, 0], [0, 1]], [[0, 0, 1], [1, 0]], "0 and 1"),
        ([["B-X", "O"]] * 2, [["O", "B-X"]] * 2, "tags"),
        ([[3, 0, 0], [0, 0, 5]], [[0, 3, 0], [5, 0, 0]], "tags"),
    ],
)
def test_lists_whose_order_matters_are_not_scored_as_sets(truth, predicted, found):
    with pytest.raises(InputError, match=f"lists of {found}"):
        score(pd.DataFrame({"reviewer": truth, "m": predicted}))


def test_lists_of_numbered_classes_are_sets():
    frame = pd.DataFrame({"reviewer": [[0, 1], [1], [0]], "m": [[1, 0], [1], [0, 1]]})

    assert score(frame).result.multi_answer[0].scores.exact_match == pytest.approx(2 / 3)


def test_sets_and_tuples_that_pandas_saved_are_several_answers(tmp_path):
    cells = {"reviewer": [{"x", "y"}, {"x"}, set()], "m": [("y", "x"), ("x",), ()]}
    pd.DataFrame(cells).to_csv(tmp_path / "t.csv", index=False)

    [found] = score(tmp_path / "t.csv", multi_answer=",").result.multi_answer

    assert (found.scores.exact_match, [one.id for one in found.per_class]) == (1, ["x", "y"])


def test_a_series_saved_with_its_index_is_told_so(tmp_path):
    pd.Series(ANSWERS["a"], name="prediction").to_csv(tmp_path / "p.csv")

    with pytest.raises(InputError, match="index=False"):
        score(ANSWERS, tmp_path / "p.csv", reviewer="gold")


def test_bins_slice_under_the_names_that_pandas_prints():
    frame = pd.DataFrame(ANSWERS).assign(size=pd.cut([1, 1, 9, 9], [0, 5, 10]))

    whole = score(frame, reviewer="gold", by="size")
    apart = score_answers(frame.gold, frame.a, meta=frame[["size"]], by="size")

    for evaluation in (whole, apart):
        assert [one.value for one in evaluation.result.by_slice] == ["(0, 5]", "(5, 10]"]


@pytest.mark.parametrize("form", [pa.table, pl.DataFrame])
def test_an_empty_list_is_an_answer_and_a_missing_one_is_blank(form):
    frame = form({"reviewer": [["a"], [], None, ["b"]], "m": [["a"], [], [], []]})

    for data in (frame, as_arrow(frame)):
        assert [row[0] for row in first_rows(data, Options()).rows] == ["a", "[]", "", "b"]


@pytest.mark.parametrize(
    "answers",
    [["it's", "c"], ["a, b", "c"], ['say "a"', 'it\'s "b"', "' '"], ["long " * 20 + "a", "b"]],
)
@pytest.mark.parametrize("printed", [np.array, list, lambda answers: list(np.array(answers))])
def test_a_list_that_python_or_numpy_printed_is_read_back(answers, printed):
    assert as_list(str(printed(answers))) == answers


def test_numpys_numbers_are_a_list_unless_it_left_some_out():
    assert as_list(str(np.array([1, -20, 3]))) == [1, -20, 3]
    assert as_list(str(np.arange(2000))) is None


@pytest.mark.parametrize(
    ("index", "name"),
    [
        (pd.RangeIndex(4, name="id"), "id"),
        (pd.RangeIndex(40, 0, -10, name="id"), "id"),
        (pd.RangeIndex(1, 5), ""),
        (pd.RangeIndex(4, name="gold"), ""),
    ],
)
def test_an_index_that_pandas_keeps_only_in_metadata_is_a_column(tmp_path, index, name):
    frame = pd.DataFrame(ANSWERS, index=index)
    frame.to_parquet(tmp_path / "t.parquet")

    for data in (tmp_path / "t.parquet", pa.Table.from_pandas(frame)):
        assert texts(data) == ANSWERS | {name: list(map(str, index))}


def test_an_index_that_only_counts_the_rows_or_no_longer_fits_them_is_no_column():
    cut = pa.Table.from_pandas(pd.DataFrame(ANSWERS).rename_axis("id")).slice(1)

    assert texts(pa.Table.from_pandas(pd.DataFrame(ANSWERS))) == ANSWERS
    assert list(texts(cut)) == list(ANSWERS)


def test_the_levels_of_a_columns_name_are_joined(tmp_path):
    names = [("text", "Unnamed: 1_level_1"), ("O'Neil", "tone"), ("O'Neil", "topic"), ("", "m")]
    frame = pd.DataFrame([list("abcd")], columns=pd.MultiIndex.from_tuples(names)).rename_axis("id")
    frame.to_parquet(tmp_path / "t.parquet")

    for data in (frame, tmp_path / "t.parquet"):
        assert set(texts(data)) == {"id", "text", "O'Neil / tone", "O'Neil / topic", "m"}


@pytest.mark.parametrize(
    "written", [["2024-01-02", ""], ["2024-01-02 00:00:00", "2024-01-02 03:04:05"]]
)
@pytest.mark.parametrize("unit", ["s", "ns"])
def test_timestamps_read_as_pandas_writes_them_to_csv(written, unit):
    frame = pd.DataFrame({"id": pd.to_datetime(written).as_unit(unit)})

    assert texts(frame) == {"id": written}


@pytest.mark.parametrize("inner", [pl.String, pl.Categorical, pl.Enum(["x", "y"])])
def test_polars_lists_are_several_answers_beside_binary_columns(tmp_path, inner):
    lists = {"reviewer": [["x", "y"], ["x"]], "m": [["y", "x"], []]}
    frame = pl.DataFrame(lists, schema=dict.fromkeys(lists, pl.List(inner)))
    frame = frame.with_columns(image=pl.Series([b"\xff", b"\0"]), pages=pl.Series([[b"\xff"]] * 2))
    frame.write_parquet(tmp_path / "t.parquet", row_group_size=1)

    for data in (frame, frame.to_dict(), tmp_path / "t.parquet"):
        assert score(data, labeler="m").result.multi_answer[0].scores.exact_match == 0.5
    apart = score_answers(frame["reviewer"], frame["m"])
    assert apart.result.multi_answer[0].scores.exact_match == 0.5


def test_a_polars_frame_with_no_rows_is_refused_in_words():
    with pytest.raises(InputError, match="no rows"):
        score(pl.DataFrame(ANSWERS).clear())
