"""A data file in CSV.

CSV cannot mark a cell as text. An apostrophe stops a spreadsheet from reading a formula, but it
changes the text for every program, so a file for programs gets one only where something could run.
"""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from labelscore.formulas import CELL_START, NEGATIVE_NUMBER, SIGN
from labelscore.report.csv import write_rows
from labelscore.report.data import DataFile, DataTable
from labelscore.report.data.cells import batches, is_text

_FORMULA = f"{CELL_START}({SIGN})"
_NEGATIVE_NUMBER = f"^{NEGATIVE_NUMBER}$"
# A formula acts by calling a function, as in NAME(...), or another program, as in NAME|...!...
_CALL = r"(?:[\pL\pN_.]\s*\(|\|.*!)"
_COULD_RUN = rf"^\s*=|(?s:^{SIGN}.*{_CALL})|[;\t\r\n]{SIGN}.*{_CALL}"


def write(table: DataTable) -> DataFile:
    """Write the table in UTF-8. A list is a JSON array in one cell."""
    file, guarded = pa.BufferOutputStream(), 0
    file.write(write_rows([table.rows.schema.names]).removesuffix(b"\r\n") + b"\n")
    for batch in batches(table.rows):
        for at, column in enumerate(batch.columns):
            if not is_text(column):
                continue
            chosen = pc.match_substring_regex(column, _FORMULA if table.to_fill_in else _COULD_RUN)
            chosen = pc.and_not(chosen, pc.match_substring_regex(column, _NEGATIVE_NUMBER))
            if count := pc.sum(chosen).as_py():
                inert = pc.replace_substring_regex(column, _FORMULA, r"\1'\2")
                batch = batch.set_column(at, batch.schema[at], pc.if_else(chosen, inert, column))
                guarded += count
        arrow_csv.write_csv(batch, file, arrow_csv.WriteOptions(include_header=False))
    note = (
        f"A spreadsheet could run {guarded:,} of the cells as formulas, so each got an apostrophe. "
        "Parquet, JSON Lines and xlsx hold every text as it came."
    )
    has_note = guarded and not table.to_fill_in
    return DataFile(file.getvalue().to_pybytes(), [note] if has_note else [])
