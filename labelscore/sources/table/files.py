"""Choosing how to read a table, by the first bytes of its file."""

from pathlib import Path

from labelscore import limits
from labelscore.errors import InputError, quote, suggest
from labelscore.labels.names import fold
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.table import delimited, json_records, records
from labelscore.sources.table.grid import Grid

# The first bytes of files that hold a table in a form that is not read, and what to do.
_UNREAD = {
    (b"\xd0\xcf\x11\xe0",): "an .xls or encrypted workbook. Save it as plain .xlsx or CSV",
    (b"ARROW1\0", b"\xff\xff\xff\xff"): "an Arrow or Feather file. Save it as Parquet or CSV",
    (b"\x80\x04\x95", b"\x80\x05\x95"): "a Python pickle. Save it as Parquet or CSV",
    (b"SQLite format 3\0",): "a SQLite database. Export the table as CSV",
}
_START_BYTES = 4096


def read_grids(data: object, options: Options, warnings: Warnings) -> list[Grid]:
    """Every way to see a file, given as a `Path`, or a frame as cells. One of them is the table."""
    if not isinstance(data, Path):
        return [records.frame_grid(data)]
    if (size := data.stat().st_size) > limits.TABLE_FILE_BYTES:
        raise InputError(
            f"it has {size // limits.MIB:,} MiB, and the limit for a table is "
            f"{limits.TABLE_FILE_BYTES // limits.MIB:,} MiB. Use the native .jsonl format."
        )
    with data.open("rb") as file:
        start = file.read(_START_BYTES)
    for first_bytes, what in _UNREAD.items():
        if start.startswith(first_bytes):
            raise InputError(f"it is {what}.")
    if start.startswith(b"PK\x03\x04"):
        # On demand, so that other formats do not wait for calamine to load.
        from labelscore.sources.table import workbook

        return workbook.read_grids(data)
    if start.startswith(b"PAR1") and b"\0" in start:
        # On demand, since it loads the clients of several cloud stores.
        from labelscore.sources.table.parquet import parquet_grid

        return [parquet_grid(data)]
    # Without space and the marks of any encoding, records start with one of these.
    marks = start.translate(None, b"\0\xef\xbb\xbf\xff\xfe \t\r\n")
    if marks.startswith((b'{"', b"[{")):
        return [json_records.json_grid(data)]
    return delimited.read_grids(data, options.encoding, warnings)


def choose_sheet(grids: list[Grid], name: str | None, *, required: bool) -> list[Grid]:
    """Only the sheet of this name, where the file is a workbook that has one."""
    if name is None or not grids or grids[0].sheet is None:
        return grids
    named = [grid for grid in grids if fold(grid.sheet or "") == fold(name)]
    if required and not named:
        known = (grid.sheet or "" for grid in grids)
        raise InputError(f"it has no sheet {quote(name)}. {suggest(name, known)}")
    return named or grids
