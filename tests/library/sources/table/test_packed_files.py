"""A small file that stands for a large table is refused, and an ordinary one is not."""

import errno
import json
import random
import re
from contextlib import suppress

import fastexcel
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from labelscore import limits
from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources.table import open_project
from tests.support.packed_files import as_ods, as_parquet, repeated, rewritten, with_shared_strings
from tests.support.scoring import score, write
from tests.support.tables import as_csv

ROWS = 1000
LONG = "x" * 5000
LABELS = {"reviewer": ["a", "b"] * (ROWS // 2), "m": ["a"] * ROWS}
TOO_LARGE = "unpacks to more than the limit of 1 MiB"
DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
IN_ONE_ROW = [[LONG] * ROWS] + [[]] * (ROWS - 1)


@pytest.fixture(autouse=True)
def _small_limit(monkeypatch):
    """The tests of `test_limits.py` run the command with the real limit."""
    monkeypatch.setattr(limits, "SMALL_FILE_UNPACKED_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "UNPACKING_RATIO", 20)


@pytest.mark.parametrize(
    ("name", "cells", "options"),
    [
        ("text", [LONG] * ROWS, {}),
        ("id", [LONG] * ROWS, {"data_page_version": "2.0"}),
        ("text", pa.array([LONG] * ROWS, pa.large_string()), {"store_schema": True}),
        (
            "text",
            [LONG] * 900 + list(map(str, range(100))),
            {"dictionary_pagesize_limit": 5010, "write_batch_size": 10},
        ),
        ("note", [LONG] * ROWS, {"use_dictionary": False}),
        ("note", [LONG] * ROWS, DELTA),
        ("note", IN_ONE_ROW, {}),
        (
            "text",
            [f"{row // 10}{LONG}" if row % 2 else str(row) for row in range(ROWS)],
            {"row_group_size": 10},
        ),
        ("note", [[LONG]] * ROWS, DELTA),
        ("note", [{"a": 1, "b": [{"c": LONG}]}] * ROWS, {"row_group_size": 100}),
        ("note", pa.array([[("k", LONG)]] * ROWS, pa.map_(pa.string(), pa.string())), {}),
        ("note", [{LONG: 1}] * ROWS, {}),
        ("note", [[0] * 500] * ROWS, {}),
        ("note", pa.array([None] * ROWS, pa.binary(5000)), {}),
        ("note", pa.array([LONG] * ROWS, pa.json_()), {"store_schema": True}),
    ],
    ids=range(15),
)
def test_parquet_that_unpacks_too_far_is_refused(tmp_path, name, cells, options):
    with pytest.raises(InputError, match=TOO_LARGE):
        score(as_parquet(tmp_path, LABELS | {name: cells}, **options))


def test_a_pages_own_size_counts_and_not_the_one_in_the_footer(tmp_path):
    path = as_parquet(tmp_path, LABELS | {"note": [LONG] * ROWS}, use_dictionary=False)
    large = parquet.read_metadata(path).row_group(0).column(2).total_uncompressed_size
    # Thrift writes twice the number, seven bits to a byte.
    written = bytes(2 * large >> shift & 127 | (shift < 21) << 7 for shift in (0, 7, 14, 21))
    write(path, path.read_bytes().replace(written, b"\x82\x80\x80\x00"))

    assert parquet.read_metadata(path).row_group(0).column(2).total_uncompressed_size == 1
    with pytest.raises(InputError, match=TOO_LARGE):
        score(path)


def test_a_run_of_too_many_cells_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_PARQUET_CELLS", 100_000)
    labels = repeated("a", 100_000)

    with pytest.raises(InputError, match="200,000 cells, past the limit of 100,000"):
        score(as_parquet(tmp_path, {"reviewer": labels, "m": labels}))


def test_repeated_labels_and_metadata_count_once_also_where_a_row_is_left_out(tmp_path):
    rows, label = 20_000, "a label that is long, as some are " * 4
    columns = {
        "id": [*map(str, range(rows)), None],
        "prompt": [LONG] * rows + [None],
        "m": [label] * rows + [None],
        "reviewer": [label, "other"] * (rows // 2) + [None],
    }

    scores = score(as_parquet(tmp_path, columns)).scores

    assert (scores.total, scores.accuracy) == (rows, 0.5)


def test_a_long_tables_text_counts_once_for_each_item(tmp_path):
    people = ["reviewer", *map("person-{}".format, range(99))]
    lines = [
        {"id": item, "text": f"{item} {LONG}", "labeler": person, "answer": "a"}
        for item in range(10)
        for person in people
    ]

    assert score(as_parquet(tmp_path, pa.Table.from_pylist(lines))).scores.total == 990


@pytest.mark.parametrize(
    "options",
    [DELTA, DELTA | {"column_encoding": "DELTA_LENGTH_BYTE_ARRAY"}, {"row_group_size": 7}],
)
def test_every_encoding_of_text_is_read(tmp_path, options):
    columns = LABELS | {"id": list(map(str, range(ROWS))), "text": [None, "t"] * (ROWS // 2)}

    assert score(as_parquet(tmp_path, columns, **options)).scores.accuracy == 0.5


def test_row_groups_that_only_might_not_fit_are_all_read(tmp_path):
    texts = [f"{row} {'x' * 100}" for row in range(ROWS)]
    path = as_parquet(tmp_path, LABELS | {"text": texts}, row_group_size=30)

    assert list(open_project(path, Options()).read_block(0).contents[0].rows) == texts


def test_the_repeats_in_a_file_of_polars_are_counted(tmp_path):
    pl.DataFrame(LABELS | {"text": [LONG] * ROWS}).write_parquet(tmp_path / "t.parquet")

    with pytest.raises(InputError, match=TOO_LARGE):
        score(tmp_path / "t.parquet")


def test_a_damaged_parquet_file_is_scored_or_refused(tmp_path):
    columns = {"text": list("pqrs"), "reviewer": list("aabb"), "m": list("abbb"), "x": [["y"]] * 4}
    path = as_parquet(tmp_path, columns, compression="none")
    whole, chance, refused = path.read_bytes(), random.Random(1), 0
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[chance.randrange(4, len(whole))] = chance.randrange(256)
        refused += 1
        with suppress(InputError):
            score(write(path, bytes(damaged)))
            refused -= 1

    assert 0 < refused < 150


@pytest.mark.parametrize(
    "header",
    [
        b"\xf8\x01\0" + b"\x1c" * 100_000,
        b"\xf9\xfc\xff\xff\xff\xff\x07",
        b"\xf8\xff\xff\xff\xff\x07",
        b"\0",
    ],
    ids=["deep", "long list", "long text", "empty"],
)
def test_a_pages_header_that_is_not_what_it_declares_is_refused(tmp_path, header):
    notes = [f"{row} {'x' * 200}" for row in range(ROWS)]
    path = as_parquet(tmp_path, LABELS | {"note": notes}, compression="none")
    whole = path.read_bytes()

    with pytest.raises(InputError, match="not a sound Parquet file"):
        score(write(path, whole[:4] + header + whole[4 + len(header) :]))


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml,
        lambda xml: xml.replace(b't="s"', b"t='s'"),
        lambda xml: xml.replace(b"<v>", b"\n  <v>"),
        lambda xml: xml.replace(b"<t>xxx", b"<t><!--</si>-->xxx"),
        lambda xml: re.sub(rb"<(/?)(si|t|c|v|row)\b", rb"<\1x:\2", xml),
    ],
    ids=["plain", "quotes", "indented", "comment", "prefixed"],
)
def test_a_workbook_that_repeats_a_text_is_refused_unread(tmp_path, monkeypatch, change):
    path = with_shared_strings(tmp_path, [["text", "reviewer", "m"], *[[LONG, "a", "a"]] * ROWS])
    monkeypatch.delattr(fastexcel, "read_excel")

    with pytest.raises(InputError, match=TOO_LARGE):
        score(rewritten(path, change))


def test_one_long_text_among_many_short_cells_is_ordinary(tmp_path):
    rows = [["text", "reviewer", "m"], [LONG, "a", "b"], *[["short", "a", "a"]] * (ROWS - 1)]

    assert score(with_shared_strings(tmp_path, rows)).scores.correct == ROWS - 1


@pytest.mark.parametrize(
    "row",
    [
        b'<row r="90000"><c r="Z90000"><v>1</v></c></row>',
        b"<row><c t='n'\nr='z90000'><v>1</v></c></row>",
        b'<row r="90000">' + b"<c/>" * 25 + b"<c><v>1</v></c></row>",
    ],
    ids=["plain", "unusual", "no address"],
)
def test_a_lone_far_cell_is_refused(tmp_path, row):
    path = with_shared_strings(tmp_path, [["reviewer", "m"], ["a", "a"]])

    with pytest.raises(InputError, match="reach row 90,000 and column 26"):
        score(rewritten(path, lambda xml: xml.replace(b"</sheetData>", row + b"</sheetData>")))


def test_a_workbook_that_declares_billions_of_texts_is_refused(tmp_path):
    path = with_shared_strings(tmp_path, [["reviewer", "m"], ["a", "a"]])
    rewritten(path, lambda xml: xml.replace(b'uniqueCount="3"', b'uniqueCount="3000000000"'))

    with pytest.raises(InputError, match="declares more texts"):
        score(path)


def test_the_repeats_of_an_ods_workbook_count_unless_they_are_empty(tmp_path):
    header = (1, ["text", "reviewer", "m"])

    assert score(as_ods(tmp_path, [header, (3, [LONG, "a", "a"])])).scores.total == 3
    with pytest.raises(InputError, match=TOO_LARGE):
        score(as_ods(tmp_path, [header, (ROWS, [LONG, "a", "a"])]))


def test_too_many_columns_are_refused(tmp_path):
    names = ["reviewer", *map("c{}".format, range(limits.TABLE_COLUMNS))]

    with pytest.raises(InputError, match="20,001 columns"):
        score(write(tmp_path / "t.csv", as_csv([names, ["a"] * len(names)])))


def test_objects_that_each_have_a_field_of_their_own_take_little_memory(tmp_path):
    records = [{"reviewer": "a", "m": "a", "x": {f"k{row}": 1}} for row in range(10_000)]
    path = write(tmp_path / "t.jsonl", "\n".join(map(json.dumps, records)))
    before = pa.default_memory_pool().total_bytes_allocated()

    assert score(path).scores.total == len(records)
    # A slot for every field in every row would take 800 MB.
    assert pa.default_memory_pool().total_bytes_allocated() - before < 50 * limits.MIB


@pytest.mark.parametrize(
    "error",
    [
        pa.ArrowMemoryError("malloc of size 64 failed"),
        pa.ArrowException("Unknown error: Failed to launch worker thread"),
        OSError("ZSTD decompression failed: Allocation error : not enough memory"),
        OSError(errno.ENOMEM, "No room"),
    ],
)
def test_a_lack_of_memory_is_not_blamed_on_the_file(tmp_path, monkeypatch, error):
    def fail(*_, **__):
        raise error

    paths = [as_parquet(tmp_path, LABELS), with_shared_strings(tmp_path, [list(LABELS), "aa"])]
    monkeypatch.setattr(parquet.ParquetFile, "read_row_groups", fail)
    monkeypatch.setattr(fastexcel, "read_excel", fail)

    for path in paths if isinstance(error, OSError | MemoryError) else paths[:1]:
        with pytest.raises(MemoryError):
            score(path)
