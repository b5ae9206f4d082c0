"""Columns in chunks, on threads and with ids in digits give what their plain texts would."""

import pickle
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from labelscore import score
from labelscore.models.options import Options
from labelscore.sources.table import open_project, threads
from labelscore.sources.table.column import Column

IDS = [
    ["1", "1", "2", "10", "10", "11"],
    ["3", "1", "3", "2", "1", "0"],
    ["7", "07", "007", "0", "00", "7"],
    ["16", "0x10", "+16", "-16", "16", "1e1"],
    ["1", "2", "3", "", "4", ""],
    ["1", "2", "3", "4", "5", "five"],
    ["9" * 19, "1" + "0" * 18, "0" * 19, "8112260925743664697", "9" * 18, "9" * 19],
    ["1", "9" * 20, "9" * 21, "2", "3", "4"],
    ["1", "2", "3", "4", "5", "6"],
]


def in_chunks(cells, type_):
    return Column(pa.chunked_array([cells[:2], [], cells[2:5], cells[5:]], type_))


@pytest.mark.parametrize("type_", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("ids", IDS, ids=" ".join)
def test_ids_are_equal_only_if_their_texts_are(ids, type_):
    distinct = list(dict.fromkeys(ids))

    assert in_chunks(ids, type_).numbered().tolist() == list(map(distinct.index, ids))
    assert in_chunks(ids, type_).is_unique() == (distinct == ids)
    assert in_chunks(ids, type_).blanks().tolist() == [not id_ for id_ in ids]
    assert in_chunks(ids, type_).as_keys().texts.to_pylist() == ids


@pytest.mark.parametrize("rows", [[], [0], [5], [1, 2, 2, 4, 5], [4, 0, 5]], ids=str)
def test_rows_are_picked_from_any_chunk(rows):
    picked = in_chunks(list("abcdef"), pa.large_string()).take(np.array(rows, np.int64))

    assert picked.texts.to_pylist() == ["abcdef"[row] for row in rows]


def test_a_category_counts_if_it_first_comes_late_and_not_if_it_never_comes():
    codes = pa.array([0] * 100_000 + [2], pa.int8())
    column = Column(pa.DictionaryArray.from_arrays(codes, ["early", "unused", "late"]))

    assert column.counts == {"early": 100_000, "late": 1}
    assert column.coded.values == ["early", "late"]


@pytest.mark.parametrize("classes", [125, 126, 127, 128, 129])
def test_classes_at_the_edge_of_a_narrow_type_stay_apart(classes):
    answers = [f"class {number}" for number in range(classes)] * 4
    frame = {"id": range(len(answers)), "reviewer": answers, "model": [*answers[:-1], answers[0]]}

    assert score(pd.DataFrame(frame)).scores.correct == len(answers) - 1


def test_integer_ids_read_as_texts_and_outlive_a_change_to_their_frame():
    ids = np.arange(-500, 1500)
    frame = pa.table({"id": ids, "reviewer": ["a", "b"] * 1000, "model": ["a"] * 2000})
    [content] = open_project(frame, Options()).read_block(0).contents
    ids[:] = 0

    for kept in (pickle.loads(pickle.dumps(content.row_ids)), content.row_ids):
        assert list(kept) == list(map(str, range(-500, 1500)))


@pytest.mark.parametrize("type_", [pl.String, pl.Categorical, pl.Int64], ids=str)
def test_threads_change_no_score_and_have_ended_afterwards(monkeypatch, type_):
    answers = np.random.default_rng(0).integers(5, size=(3, 3000)).astype(str)
    whole = pl.DataFrame(dict(zip(["reviewer", "model-a", "model-b"], answers, strict=True)))
    chunked = pl.concat([whole[:1000], whole[1000:]], rechunk=False).cast(type_)
    expected, running = score(whole).result.by_labeler, threading.active_count()
    monkeypatch.setattr(threads, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(pa, "cpu_count", lambda: 2)

    for frame in (chunked, chunked.to_pandas(), chunked.to_arrow()):
        assert score(frame).result.by_labeler == expected
    assert threading.active_count() == running
