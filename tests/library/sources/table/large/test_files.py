"""Large files as people save them, and folders of Parquet files."""

import csv
import io
import json
import random

import polars as pl
import pyarrow.parquet as pq
import pytest

from labelscore.errors import InputError
from labelscore.sources.ranged import RangedFile
from labelscore.sources.table.large.row_starts import next_row
from tests.support.large_tables import (
    ROWS,
    assert_pieces_equal_whole,
    in_pieces,
    save,
    score,
    shuffled,
    wide,
)

TEXTS = [
    "plain",
    'a "quoted" word',
    "two\nlines",
    "\nstarts and ends with a break\n",
    "rows inside:\n7,billing,billing,other,other,en,x\n8,other,other,other,other,de,y",
    '"',
    ",\r\n,",
    "",
]


def with_texts(table):
    chance = random.Random(0)
    return table.with_columns(text=pl.Series([chance.choice(TEXTS) for _ in range(len(table))]))


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_from_any_byte_the_start_of_a_row_is_found(quoting, ending, place):
    chance, text, starts = random.Random(place), io.StringIO(newline=""), {0}
    writer = csv.writer(text, quoting=quoting, lineterminator=ending)
    for number in range(150):
        cells = [number, "billing"]
        cells.insert(place, chance.choice(TEXTS))
        writer.writerow(cells)
        starts.add(text.tell())
    data = text.getvalue().encode()
    file = RangedFile("labels.csv", len(data), lambda at, size: data[at : at + size], "")

    found = [next_row(file, offset, ",", 3) for offset in range(len(data))]

    assert set(found) <= starts


def edited(path, edit, encoding="utf-8"):
    lines = edit(path.read_text().splitlines())
    path.write_bytes("".join(lines).encode(encoding))
    return path


SAVED_AS = {
    "Windows": lambda lines: ["\ufeff", *(f"{line}\r\n" for line in lines)],
    "old Mac": lambda lines: [f"{line}\r" for line in lines],
    "semicolons": lambda lines: ["sep=;\n", *(f"{line.replace(',', ';')}\n" for line in lines)],
    "a title": lambda lines: ["Week 3\n\n", *(f"{line}\n" for line in lines)],
    "no last break": lambda lines: ["\n".join(lines)],
    "a total": lambda lines: [*(f"{line}\n" for line in lines), "Total,3000,2400,2400,2400,\n"],
    "a total and blank rows": lambda lines: [
        *(f"{line}\n" for line in lines),
        "Total,3000,2400,2400,2400,\n",
        ",,,,,\n" * 5000,
    ],
    "blank rows": lambda lines: [f"{line}\n,,,,,\n\n" for line in lines],
    "a long gap": lambda lines: [
        line + ("\n" * 30_000 if at == 900 else "\n") for at, line in enumerate(lines)
    ],
    "the header again": lambda lines: [
        f"{line}\n{lines[0]}\n" if at % 700 == 699 else f"{line}\n" for at, line in enumerate(lines)
    ],
    "short rows": lambda lines: [
        f"{line.rpartition(',')[0] if at % 300 == 299 else line}\n" for at, line in enumerate(lines)
    ],
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_as_people_save_it_reads_the_same_in_pieces(tmp_path, how):
    assert_pieces_equal_whole(edited(save(tmp_path / "labels.csv", wide()), SAVED_AS[how]))


def test_a_file_that_is_not_unicode_reads_the_same_in_pieces(tmp_path):
    path = save(tmp_path / "labels.csv", wide())
    path.write_bytes(path.read_text().replace("returns", "rücksendung").encode("cp1252"))

    assert_pieces_equal_whole(path)


@pytest.mark.parametrize("is_source", [True, False])
def test_a_file_that_is_only_partly_utf_8_is_refused(tmp_path, is_source):
    source = save(tmp_path / "labels.csv", wide())
    path = source if is_source else save(tmp_path / "m.csv", wide().select("id", prediction="ann"))
    start, middle, end = path.read_text().replace("returns", "rücksendung").partition("\n2000,")
    path.write_bytes(start.encode() + (middle + end).encode("cp1252"))

    with in_pieces(), pytest.raises(InputError, match="mixes encodings: lines 1 to") as refused:
        score(source, None if is_source else {"m": path})

    assert is_source or "'m'" in str(refused.value)


def test_a_row_that_a_line_break_has_split_is_refused_in_a_piece(tmp_path):
    path = save(tmp_path / "labels.csv", wide())
    path.write_text(path.read_text().replace("\n2000,", "\n2000,billing\n,"))

    with in_pieces(), pytest.raises(InputError, match="line 2,002 has nothing under 'id'"):
        score(path)


def test_utf_16_is_read_whole(tmp_path):
    path = save(tmp_path / "labels.csv", wide())
    _, whole = score(path)
    path.write_bytes(path.read_text().encode("utf-16"))

    with in_pieces():
        assert score(path) == (False, whole)


@pytest.mark.parametrize("ending", ["csv", "tsv"])
@pytest.mark.parametrize("piece_bytes", [5003, 9001])
def test_quoted_line_breaks_stay_in_their_cells(tmp_path, ending, piece_bytes):
    path = save(tmp_path / f"labels.{ending}", with_texts(wide()))

    result = assert_pieces_equal_whole(path, piece_bytes=piece_bytes)

    assert result["scores"]["total"] == 3 * ROWS


@pytest.mark.parametrize(
    ("ending", "fault"),
    [
        ("csv", "9999,billing,a,b,c,en,text,too many"),
        ("csv", ",,billing,billing,billing,en,text"),
        ("csv", '9999,billing,"open,b,c,en,"text" here'),
        ("jsonl", '{"id": 9999, "reviewer": '),
        ("jsonl", "[1, 2]"),
    ],
)
def test_a_fault_in_a_late_piece_names_its_place_in_the_file(tmp_path, ending, fault):
    table = with_texts(wide())
    path, rest = tmp_path / f"labels.{ending}", save(tmp_path / f"rest.{ending}", table.tail(300))
    start = save(path, table.head(2700)).read_bytes()
    end = rest.read_bytes().partition(b"\n")[2]
    path.write_bytes(start + f"{fault}\n".encode() + end)
    with pytest.raises(InputError) as whole:
        score(path)

    with in_pieces(), pytest.raises(InputError) as pieces:
        score(path)

    assert pieces.value.message == whole.value.message


def with_rare_field(tmp_path, name, value):
    records = wide(12_000).to_dicts()
    records[6100][name] = value
    path = tmp_path / "labels.jsonl"
    path.write_text("".join(f"{json.dumps(one)}\n" for one in records))
    return path


def test_a_rare_field_of_json_is_named_and_left_out(tmp_path):
    with in_pieces():
        _, [result, _] = score(with_rare_field(tmp_path, "error", "timed out"))

    assert "rare_fields" in [point["code"] for point in result["reading"]]


def test_a_rare_field_that_holds_answers_is_asked_about(tmp_path):
    path = with_rare_field(tmp_path, "cy", "billing")

    with in_pieces():
        with pytest.raises(
            InputError, match="only a few of its records have the field 'cy'"
        ) as asked:
            score(path)
        _, [without, _] = score(path, **asked.value.choices[0].options)
        _, [with_cy, _] = score(path, score_column=["ann", "cy"])

    assert [one["id"] for one in without["by_labeler"]] == ["ann", "bob", "gpt-4o"]
    assert [one["id"] for one in with_cy["by_labeler"]] == ["ann", "cy"]


@pytest.mark.parametrize("group_rows", [10, 700, ROWS])
def test_row_groups_of_any_size_are_divided(tmp_path, group_rows):
    pq.write_table(with_texts(wide()).to_arrow(), tmp_path / "l.parquet", row_group_size=group_rows)

    assert_pieces_equal_whole(tmp_path / "l.parquet")


def test_the_index_of_pandas_goes_with_its_rows(tmp_path):
    frame = wide().to_pandas().set_index("id")
    frame.index = type(frame.reset_index().index)(1, ROWS + 1, name="id")
    frame.to_parquet(tmp_path / "labels.parquet", row_group_size=500)
    predictions = save(tmp_path / "m.csv", shuffled(wide().select("id", prediction="reviewer")))

    result = assert_pieces_equal_whole(tmp_path / "labels.parquet", {"m": predictions})

    assert result["by_labeler"][-1]["scores"]["accuracy"] == 1


def folder_of(tmp_path, table, rows=150):
    for number, part in enumerate(table.iter_slices(rows)):
        save(tmp_path / "labels" / f"part-{number}.parquet", part)
    (tmp_path / "labels" / "_SUCCESS").touch()
    return tmp_path / "labels"


@pytest.mark.parametrize("table", [wide(), shuffled(wide()), wide().drop("id")], ids=len)
def test_a_folder_of_parquet_files_is_one_table_of_batches(tmp_path, table):
    result = assert_pieces_equal_whole(folder_of(tmp_path, table))

    assert sum(one["field"] == "batch" for one in result["by_slice"]) == 20


def test_so_are_files_that_are_named_one_by_one(tmp_path):
    assert_pieces_equal_whole(sorted(folder_of(tmp_path, wide(), 1000).glob("*.parquet")))


def test_files_that_share_ids_are_read_whole_so_that_the_later_counts(tmp_path):
    table = with_texts(wide(6000))
    folder = folder_of(tmp_path, pl.concat([table, table.slice(1700, 5)]))
    _, whole = score(folder)

    with in_pieces():
        assert score(folder) == (False, whole)


def test_files_that_are_labelers_are_read_whole(tmp_path):
    for name in ("reviewer", "ann", "bob"):
        save(tmp_path / "labels" / f"{name}.parquet", shuffled(wide().select("id", topic=name)))
    _, whole = score(tmp_path / "labels")

    with in_pieces():
        assert score(tmp_path / "labels") == (False, whole)
