"""Tables as each format and program saves them."""

import csv
import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import labelscore
from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.table import first_rows, open_project
from labelscore.sources.table.formats.files import read_grids
from labelscore.sources.table.formats.records import as_arrow
from tests.support.scoring import cells, score, write
from tests.support.tables import CELLS, LONG, ROWS, as_csv, as_workbook


@pytest.mark.parametrize(
    "content",
    [
        as_csv(ROWS),
        as_csv(ROWS, delimiter=";").encode("cp1252"),
        as_csv(ROWS, delimiter="\t").encode("utf-16"),
        as_csv(ROWS, quoting=csv.QUOTE_ALL, lineterminator="\r").encode("utf-8-sig"),
        "sep=;\n" + as_csv(ROWS, delimiter=";"),
        as_csv([["Ticket review, March"], ["Reviewer", "Team A"], [], *ROWS]),
        as_csv([[" ID", "Text ", "REVIEWER", "model"], *ROWS[1:3], [], [""] * 4, *ROWS[3:]]),
        as_csv([*ROWS[:3], ROWS[0], *ROWS[3:]]),
        as_csv([*ROWS, ["Total", "", 3, 2], ["Exported on Monday"]]),
        as_csv([["", *row, ""] for row in ROWS]),
        as_csv([["", *row, ""] for row in [ROWS[0], [":--"] * 4, *ROWS[1:]]], delimiter="|"),
        as_csv([*(row[1:] for row in ROWS), ["Total", 3, 2]]),
        as_csv([*ROWS, ["", "", "Accuracy", 0.5]]),
    ],
    ids=range(13),
)
def test_a_table_saved_another_way_gives_the_same_result(scored, content):
    assert cells(scored(content)) == CELLS


def test_tab_separated_text_may_hold_bare_quotation_marks(scored):
    table = 'text\treviewer\tmodel\n"Open\ta\ta\nclosed"\tb\ta\n'

    assert cells(scored(table)) == {("a", "a"): 1, ("b", "a"): 1}


def test_an_encoding_that_is_assumed_is_said_and_can_be_given(scored):
    table = "reviewer,model\nдля,для\n".encode("cp1251")

    assert "assumed_encoding" in [decision.code for decision in scored(table).reading]
    assert cells(scored(table, encoding="cp1251")) == {("для", "для"): 1}


def test_a_workbook_is_read_from_its_one_sheet_of_labels(tmp_path):
    path = as_workbook(
        tmp_path / "t.xlsx", Empty=[], About=[["Read me"]], Labels=[["Title"], [], *ROWS]
    )

    assert cells(score(path)) == CELLS


def test_a_remark_beside_a_workbooks_table_is_skipped(tmp_path):
    result = score(as_workbook(tmp_path / "t.xlsx", Labels=[*ROWS[:4], [*ROWS[4], "", "Check"]]))

    assert (cells(result), [one.id for one in result.skipped]) == (CELLS, ["column 6"])


def test_a_workbook_with_two_unlike_sheets_of_labels_asks_which(tmp_path):
    path = as_workbook(tmp_path / "t.xlsx", First=[["reviewer", "a"], [1, 1]], Second=ROWS)

    with pytest.raises(InputError, match=r"(?s)'First', 'Second'.*--sheet"):
        score(path)
    assert cells(score(path, sheet="second")) == CELLS


@pytest.mark.parametrize(
    "table",
    [
        "id,reviewer,m\nq1,1,1\ncount-1,2,2\nmean_2,3,0\n",
        "id,reviewer,m\napple,1,1\npear,2,2\nmean,1,0\n",
        "text,reviewer,m\nFine,1,1\nGood,2,2\nCount me in,3,0\n",
        "id,reviewer,m\na,x,x\nb c,y,x\nd e,,\n",
        ",reviewer,m\n0,reviewer,author\n1,author,author\n2,author,author\n",
        "id,reviewer,m\n1,answer,labeler\n2,a,a\n3,a,a\n",
    ],
)
def test_items_that_look_like_a_footer_or_a_header_are_counted(scored, table):
    scores = scored(table).scores

    assert (scores.correct, scores.total) == (2, 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,final,model\n1,a,a\n", "--reviewer: 'final', 'model'"),
        (LONG.replace("id,labeler,answer", "item,who,label"), "--labeler-column"),
        ("id,reviewer,m,M\n1,a,a,a\n", "2 columns 'm'"),
        ("id,reviewer,m\n1,a,a\n1,b,b\n", "line 2 and line 3 have the same id"),
        ("id,labeler,answer\n1,reviewer,a\n,m,b\n", "line 3 has nothing under 'id'"),
        ("text,reviewer,m\nHi, there,a,b\n", "line 2 has more cells"),
        ('id,reviewer,m\n1,a,a\n2,"b,b\n3,c,c\n', "line 3 has a quotation mark"),
        ("reviewer,text,id\na,Split\nhere,1\n", "line 2 has nothing under 'id'"),
        ("id,reviewer,m\n,,(units)\n1,a,a\n", "line 2 has nothing under 'id'"),
        ("id,reviewer,m\n", "no rows under it"),
        (LONG + "1,x,Mild\n", "line 5 and line 10 give id '1' two answers"),
        (LONG.replace("reviewer", "reviewers"), "Did you mean 'reviewers'"),
        ("annotation_id,annotator,id,label\n1,1,1,a\n", "no labeler or column 'reviewer'"),
        (b"PK\x03\x04xl/workbook.xml", "not a sound .xlsx"),
        ('"reviewer"\t"m"\n"1"\t"a"\t"a"\n', "row.names = FALSE"),
        ("reviewer\na\n", "only one column"),
        ("id,labeler,answer,reviewer\n1,x,a,a\n1,y,a,b\n", "two answers from the reviewer"),
        ("id,reviewer,m\n1,a,b\nm,id,reviewer\nb,2,a\n", "line 3 repeats the header in another"),
    ],
    ids=range(18),
)
def test_a_table_that_cannot_be_trusted_names_the_cause(scored, content, message):
    with pytest.raises(InputError, match=message):
        scored(content)


RECORDS = [
    {name: None if cell == "" else cell for name, cell in zip(ROWS[0], row, strict=True)}
    for row in ROWS[1:]
]


@pytest.mark.parametrize(
    "frame",
    [
        RECORDS,
        {name: [record[name] for record in RECORDS] for name in ROWS[0]},
        pd.DataFrame(RECORDS),
        pd.DataFrame(RECORDS).astype("category"),
        pd.DataFrame(RECORDS).astype(object).set_index("id"),
        pl.DataFrame(RECORDS),
        pl.DataFrame(RECORDS).lazy().cast({"model": pl.Categorical}),
        pa.concat_tables([pa.Table.from_pylist(RECORDS).slice(at, 2) for at in (0, 2)]),
    ],
    ids=range(8),
)
def test_a_frame_and_its_parquet_file_give_the_result_of_the_csv_file(frame, tmp_path):
    pl.from_arrow(as_arrow(frame)).write_parquet(tmp_path / "t.parquet")

    assert cells(labelscore.score(frame).result) == CELLS
    assert cells(score(tmp_path / "t.parquet")) == CELLS


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=1),
        "\n\n".join(map(json.dumps, RECORDS)),
        "\r\n".join(map(json.dumps, RECORDS)).encode("utf-16"),
        "\n".join(map(json.dumps, RECORDS)).replace("null", "NaN"),
        "\n".join(map(json.dumps, RECORDS)).replace('"id": 2', '"id": "two"'),
        "\n".join(map(json.dumps, RECORDS)).replace(', "model": null', ""),
    ],
    ids=range(6),
)
def test_json_records_give_the_result_of_the_csv_file(content, tmp_path):
    assert cells(score(write(tmp_path / "t.json", content))) == CELLS


@pytest.mark.parametrize("ids", [["2024-01-01", "2024-01-02"], [2**63 + 1, 2**63 + 2]])
def test_the_ids_of_json_records_stay_as_written(ids, tmp_path):
    lines = "\n".join(json.dumps({"id": id_, "reviewer": "a", "m": "a"}) for id_ in ids)

    block = open_project(write(tmp_path / "t.jsonl", lines), Options()).read_block(0)

    assert block.contents[0].row_ids == list(map(str, ids))


def test_a_frames_numbers_and_missing_values_read_as_a_file_would_spell_them():
    frame = pd.DataFrame({"reviewer": [1, 2, 2], "a": [1.0, np.nan, 2.0], "b": [1, "2", pd.NA]})

    assert cells(labelscore.score(frame).result) == {("1", "1"): 2, ("2", "2"): 2, ("2", None): 2}


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"reviewer": ["a", "b"], "m": ["a"]}, "different lengths"),
        ({"reviewer": "a", "m": "a"}, "Give a list of its cells"),
        ([{"reviewer": "a"}, "b"], "row 2 is 'b', and not a record"),
        ([{"id": 1, "reviewer": "a"}] * 2, "row 1 and row 2 have the same id"),
        (pd.DataFrame({"reviewer": [], "m": []}), "no rows"),
        (3, "not a table"),
    ],
    ids=range(6),
)
def test_a_frame_that_is_no_table_names_the_cause(frame, message):
    with pytest.raises(InputError, match=message):
        open_project(frame, Options())


@pytest.mark.parametrize("seed", range(8))
def test_any_text_survives_being_saved_as_csv(seed, tmp_path):
    chance = random.Random(seed)
    marks = chance.choice(["ab é", 'ab",\n', 'a"\r\n;\t', "a,"])
    texts = ["x" + "".join(chance.choices(marks, k=chance.randrange(9))) for _ in range(12_000)]
    rows = [["reviewer", "m", "text"], *(["a", "a", text] for text in texts)]
    if seed % 2:
        rows.append(["Total", 3])

    block = open_project(write(tmp_path / "t.csv", as_csv(rows)), Options()).read_block(0)

    assert list(block.contents[0].rows) == texts


def test_a_stray_quotation_mark_in_the_last_column_does_not_swallow_the_rows_after_it(scored):
    table = "reviewer,m,text\n" + "a,a,Fine\n" * 99 + 'a,a,"Oh\nb,a,Well\nb,a,"So" it is\n'

    with pytest.raises(InputError, match="line 101 has a quotation mark"):
        scored(table)


def test_a_line_is_named_rightly_after_blank_lines_and_cells_of_several_lines(scored):
    table = 'Title\n\nid,text,reviewer\n1,"a\nb",x\n\n,,\n2,c,x\n1,d,x\n'

    with pytest.raises(InputError, match="line 4 and line 9 have the same id"):
        scored(table)


def test_a_formulas_error_is_not_taken_for_a_blank(tmp_path):
    rows = [[], ["", "reviewer", "m"], ["", "a", "a"], ["", "a", "a"], ["", "", "#N/A"]]

    result = score(as_workbook(tmp_path / "t.xlsx", Labels=rows), blank="empty")

    assert cells(result) == {("a", "a"): 2, (None, "(other)"): 1}


def test_a_table_with_no_header_is_told_so(scored):
    with pytest.raises(InputError, match="no header: line 1 has '1', 'yes'"):
        scored("1\tyes\n2\tno\n")
    with pytest.raises(InputError, match="no header: line 1 has 'w1'"):
        scored("id,reviewer\n1,yes\n", "w1\t1\tyes\nw1\t2\tyes\n")


def test_a_damaged_parquet_file_is_not_asked_for_its_encoding(tmp_path):
    with pytest.raises(InputError, match="not a sound Parquet file"):
        score(write(tmp_path / "t.parquet", b"PAR1\0\0broken"))


@pytest.mark.parametrize(
    "content",
    [
        as_csv([*ROWS, ["Total", "", 3, 2]]),
        as_csv([*ROWS, [5, "Short"]]),
        as_csv(ROWS).encode("cp1252"),
    ],
    ids=range(3),
)
def test_strict_stops_where_a_file_would_be_read_by_assumption(scored, content):
    with pytest.raises(InputError, match="--strict"):
        scored(content, strict=True)


def test_the_first_rows_of_a_table_are_shown_though_it_names_no_reviewer(tmp_path):
    rows = [["Title"], ["item", "gold"], [1, "a"], [2, "b"]]
    shown = ["item", "gold"], [["1", "a"]]

    assert first_rows(write(tmp_path / "t.csv", as_csv(rows)), Options(), 1)[:3] == ([], *shown)
    assert first_rows(as_workbook(tmp_path / "t.xlsx", S=rows), Options(), 1)[:3] == (["S"], *shown)
    assert first_rows({"item": [1, 2], "gold": ["a", "b"]}, Options(), 1)[:3] == ([], *shown)


def body(path):
    """What is under the first row that starts with "id"."""
    grid = read_grids(path, Options(), Warnings())[0]
    return grid.body(next(row for row in grid.head if row.cells[0] == "id"), ())


@pytest.mark.parametrize("as_list", [False, True])
def test_json_texts_that_look_like_dates_stay_as_written(tmp_path, as_list):
    day, moment = "2024-01-02", "2024-01-02T03:04:05Z"
    last = {"id": 99, "late": day, "list": [moment], "object": {"at": day}}
    records = [*({"id": row} for row in range(99)), last]
    content = json.dumps(records) if as_list else "\n".join(map(json.dumps, records))

    found = [column[99] for column in body(write(tmp_path / "t.json", content)).columns]

    assert found == ["99", day, moment, f'{{"at":"{day}"}}']


def test_a_line_ending_in_a_cell_is_whole_wherever_arrows_blocks_end(tmp_path):
    # One of the two texts has a CR just before each block's end.
    for text in ("\r\n" * 600 + "a", "a" + "\r\n" * 600):
        rows = [["id", "text"], *([f"{row:05}", f"{text}b"] for row in range(2000))]
        column = body(write(tmp_path / "t.csv", as_csv(rows).encode())).columns[1]

        assert column.coded.values == [f"{text}b"]


@pytest.mark.parametrize("end", [[], [["", "ragged", ""]]])
def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path, end):
    rows = [["Two\nlines"], [], ["id", "text"], [], [5, "a\nb"], [], [7, "c"], *end]
    csv_file = write(tmp_path / "t.csv", as_csv(rows))

    for found in map(body, (csv_file, as_workbook(tmp_path / "t.xlsx", Labels=rows))):
        pairs = zip(found.columns[0].texts.to_pylist(), found.row_numbers, strict=True)
        assert {id_: number for id_, number in pairs if id_} == {"5": 5, "7": 7}


def test_many_empty_lines_under_many_columns_are_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 1000)
    content = as_csv([["id", *"abcdefgh"], ["1", *"abcdefgh"], *[[]] * 1000])

    assert len(body(write(tmp_path / "t.csv", content)).columns[0]) == 1
