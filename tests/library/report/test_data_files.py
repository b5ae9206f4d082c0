import csv
import io
import json

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from labelscore.errors import InputError
from labelscore.report import data
from labelscore.report.data import DataTable, Menu

HARMLESS = ["007", "-1", "@ann thanks", "+1 from me", "- a\n- b", 'a "b", \\c\t\x01', "é\u2028😀"]
FORMULAS = ["=1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", "+HYPERLINK (1)"]


def written(texts, format_, **fields):
    return data.write(DataTable(pa.table({"text": texts}), **fields), format_)


def csv_rows(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_parquet_and_json_lines_keep_every_value():
    texts = [*HARMLESS, *FORMULAS, None]
    lists = [["a", 'b"'], [], None, *[["c"]] * (len(texts) - 3)]
    numbers = [0.5, None, *[1e-9] * (len(texts) - 2)]
    table = DataTable(pa.table({"text": texts, "answer": lists, "confidence": numbers}))

    lines = data.write(table, "jsonl").content.decode().splitlines()
    stored = parquet.read_table(pa.BufferReader(data.write(table, "parquet").content))

    assert list(map(json.loads, lines)) == stored.to_pylist() == table.rows.to_pylist()


def test_a_workbook_is_one_sheet_of_text_cells():
    texts = [*HARMLESS[:5], *FORMULAS]
    [sheet] = openpyxl.load_workbook(io.BytesIO(written(texts, "xlsx").content))
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ["text", *texts]
    ]


def test_a_csv_for_programs_changes_only_what_a_spreadsheet_could_run():
    file = written([*HARMLESS, *FORMULAS, "a;=SUM(1)"], "csv")
    expected = ["text", *HARMLESS, *(f"'{text}" for text in FORMULAS), "a;'=SUM(1)"]
    assert csv_rows(file.content) == [[text] for text in expected]
    assert "could run 5 of the cells" in file.notes[0]


def test_a_csv_to_fill_in_has_nothing_that_a_spreadsheet_takes_for_a_formula():
    file = written(["@ann thanks", "-1", "007"], "csv", to_fill_in=True)
    assert csv_rows(file.content) == [["text"], ["'@ann thanks"], ["-1"], ["007"]]


def test_a_list_is_json_in_one_cell():
    assert csv_rows(written([["a", "b, c"], []], "csv").content)[1:] == [['["a", "b, c"]'], ["[]"]]


@pytest.mark.parametrize(("format_", "lines"), [("csv", 150_001), ("jsonl", 150_000)])
def test_no_row_is_cut(format_, lines):
    assert written(pa.repeat("a", 150_000), format_).content.count(b"\n") == lines


@pytest.mark.parametrize("format_", ["csv", "xlsx", "parquet", "jsonl"])
def test_a_table_may_have_no_rows(format_):
    assert written(pa.array([], pa.string()), format_, notes=["None."]).notes == ["None."]


def test_what_a_sheet_cannot_hold_is_refused():
    with pytest.raises(InputError, match="1,048,576 rows"):
        written(pa.repeat("a", 1_048_576), "xlsx")
    with pytest.raises(InputError, match="Row 2 has more in the column 'text'"):
        written(["a", "b" * 40_000], "xlsx")


def test_menus_offer_their_values_in_their_rows():
    menus = [Menu("text", ["cat", "dog"], [0, 1, 3]), Menu("text", ["007", "a, b"], [2])]
    file = written(pa.nulls(4, pa.string()), "xlsx", menus=menus)

    sheet, hidden = openpyxl.load_workbook(io.BytesIO(file.content))

    rules = {str(rule.sqref): rule.formula1 for rule in sheet.data_validations.dataValidation}
    assert rules == {"A2:A3 A5": '"cat,dog"', "A4": "Menus!$A$1:$A$2"}
    assert (hidden.sheet_state, list(hidden.values)) == ("hidden", [("007",), ("a, b",)])
