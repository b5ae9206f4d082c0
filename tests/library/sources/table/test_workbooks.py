"""What only a workbook has: merged cells, hidden sheets, formulas and dates."""

from datetime import date, datetime, time

import pandas as pd
import pytest
from openpyxl import load_workbook

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.table.formats.files import read_grids
from tests.support.packed_files import rewritten, with_shared_strings
from tests.support.scoring import cells, score
from tests.support.tables import CELLS, ROWS, as_workbook


def merged(tmp_path, rows, *ranges):
    path = as_workbook(tmp_path / "t.xlsx", About=[], Labels=rows)
    tags = "".join(f'<mergeCell ref="{one}"/>' for one in ranges)
    end = f"</row></sheetData><mergeCells>{tags}</mergeCells>".encode()
    return rewritten(path, lambda xml: xml.replace(b"</row></sheetData>", end))


def head(path):
    return [row.cells for row in read_grids(path, Options(), Warnings())[-1].head]


def test_every_cell_of_a_merged_range_holds_its_value(tmp_path):
    rows = [["id", "Ann", ""], ["", "tone", "topic"], [1, "", ""], ["", "a", "b"]]

    assert head(merged(tmp_path, rows, "A1:A2", "B1:C1", "A3:A4")) == [
        ["id", "Ann", "Ann"],
        ["id", "tone", "topic"],
        ["1", "", ""],
        ["1", "a", "b"],
    ]


def test_merged_ids_far_down_a_long_table_are_read(tmp_path):
    rows = [["id", "labeler", "answer"]]
    for item in range(60):
        rows += [[item, "reviewer", "ab"[item % 2]], ["", "m", "a"]]
    ranges = [f"A{row}:A{row + 1}" for row in range(2, 122, 2)]

    assert cells(score(merged(tmp_path, rows, *ranges))) == {("a", "a"): 30, ("b", "a"): 30}


def test_a_merged_title_stays_one_cell(tmp_path):
    assert head(merged(tmp_path, [["Review"], [], ["id", "m"]], "A1:B2")) == [
        ["Review", ""],
        ["id", "m"],
    ]


def test_a_merged_range_adds_no_rows_or_columns(tmp_path):
    path = merged(tmp_path, [["id", "m"], [1, "a"]], "B2:XFD1048576", "C1:D1", "A9:B9")

    assert head(path) == [["id", "m"], ["1", "a"]]


def test_a_long_text_merged_over_many_cells_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_FILE_UNPACKED_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "UNPACKING_RATIO", 20)
    rows = [["text", "reviewer"], ["x" * 5000, "a"], *[["", "a"]] * 300]

    with pytest.raises(InputError, match="unpacks to more than the limit"):
        score(merged(tmp_path, rows, "A2:A302"))


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_when_it_is_named(tmp_path, state):
    workbook = load_workbook(path := as_workbook(tmp_path / "t.xlsx", New=ROWS, Old=ROWS[:2]))
    workbook["Old"].sheet_state = state
    workbook.save(path)

    assert cells(score(path)) == CELLS
    assert cells(score(path, sheet="old")) == {("None", "None"): 1}


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_formula_with_no_saved_value_is_named_and_its_column_can_be_left_out(tmp_path, engine):
    frame = pd.DataFrame({"reviewer": ["a", "b"], "m": ["a", "a"], "copy": ["a", "=A3"]})
    frame.to_excel(path := tmp_path / "t.xlsx", index=False, engine=engine)

    with pytest.raises(InputError, match=r"cell C3 .* 'copy', is a formula with no saved") as asked:
        score(path)

    assert score(path, **asked.value.choices[0].options).scores.accuracy == 0.5


@pytest.mark.parametrize(
    ("saved", "answer"), [(b"><f>A2</f><v>0</v>", "0"), (b' t="str"><f>A2</f><v></v>', "")]
)
def test_a_formulas_saved_value_may_be_zero_or_empty(tmp_path, saved, answer):
    path = with_shared_strings(tmp_path, [["reviewer", "m"], ["0", "=A2"]])
    rewritten(path, lambda xml: xml.replace(b' fullCalcOnLoad="1"', b""))
    rewritten(path, lambda xml: xml.replace(b"><f>A2</f><v>0</v>", saved))
    [grid] = read_grids(path, Options(), Warnings())

    assert grid.body(grid.head[0], ()).columns[1][0] == answer


def test_unsaved_formulas_around_the_items_do_not_matter(tmp_path):
    rows = [["=TODAY()"], *ROWS[:4], [*ROWS[4], "", "=C6=D6"], ["Total", "", "=COUNTA(C3:C6)"]]

    assert cells(score(as_workbook(tmp_path / "t.xlsx", Labels=rows))) == CELLS


def test_dates_and_times_read_as_a_csv_file_has_them(tmp_path):
    rows = [
        [date(2024, 1, 2), date(2024, 1, 2), time(9, 30)],
        ["unknown", datetime.fromisoformat("2024-01-02T03:04:05"), "at 00:00:00"],
    ]

    assert head(as_workbook(tmp_path / "t.xlsx", Labels=rows)) == [
        ["2024-01-02", "2024-01-02 00:00:00", "09:30:00"],
        ["unknown", "2024-01-02 03:04:05", "at 00:00:00"],
    ]
