"""Choosing how to read a table, by the first bytes of its file."""

import re
from pathlib import Path

from labelscore import limits
from labelscore.errors import InputError, quote, suggest
from labelscore.labels.names import fold
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.table.formats import delimited, json_records, records
from labelscore.sources.table.grid import Grid
from labelscore.sources.text import as_utf8, ascii_view

# The first bytes of files that hold a table in a form that is not read, and what to do.
_UNREAD = {
    (b"\xd0\xcf\x11\xe0",): "an .xls or encrypted workbook. Save it as plain .xlsx or CSV",
    (b"ARROW1\0", b"\xff\xff\xff\xff"): "an Arrow or Feather file. Save it as Parquet or CSV",
    (b"\x80\x04\x95", b"\x80\x05\x95"): "a Python pickle. Save it as Parquet or CSV",
    (b"SQLite format 3\0",): "a SQLite database. Export the table as CSV",
}
_ZIP = b"PK\x03\x04"
_START_BYTES = 4096
_RECORDS_START = re.compile(rb'\{\s*"|\[\s*\{')


def read_grids(data: object, options: Options, warnings: Warnings) -> list[Grid]:
    """Open a `Path` or a frame as grids: one for each sheet, or for each possible separator."""
    if not isinstance(data, Path):
        return [records.frame_grid(data)]
    if (size := data.stat().st_size) > limits.TABLE_FILE_BYTES:
        raise InputError(
            f"it has {size // limits.MIB:,} MiB, and the limit for a table is "
            f"{limits.TABLE_FILE_BYTES // limits.MIB:,} MiB, unless it can be read in pieces. Save "
            "it as one CSV, Parquet or JSON Lines file."
        )
    with data.open("rb") as file:
        start = file.read(_START_BYTES)
    for first_bytes, what in _UNREAD.items():
        if start.startswith(first_bytes):
            raise InputError(f"it is {what}.")
    if start.startswith(_ZIP):
        # On demand, so that other formats do not wait for calamine to load.
        from labelscore.sources.table.formats import workbook

        return workbook.read_grids(data, options)
    if is_parquet(start):
        # On demand, since it loads the clients of several cloud stores.
        from labelscore.sources.table.formats.parquet import parquet_grid

        return [parquet_grid(data)]
    if holds_records(start):
        return [json_records.json_grid(data, is_list=ascii_view(start).startswith(b"["))]
    return delimited.read_grids(as_utf8(data, options.encoding, warnings))


def is_parquet(start: bytes) -> bool:
    """Whether a file that starts with these bytes is Parquet, and no text that starts alike."""
    return start.startswith(b"PAR1") and b"\0" in start


def is_text(start: bytes) -> bool:
    """Whether a file that starts with these bytes may be CSV or JSON, and is no packed format."""
    return not start.startswith((_ZIP, *(first for firsts in _UNREAD for first in firsts)))


def holds_records(start: bytes) -> bool:
    """Whether a file that starts with these bytes is JSON Lines, or a JSON list of records."""
    return bool(_RECORDS_START.match(ascii_view(start[:_START_BYTES])))


def choose_sheet(grids: list[Grid], name: str | None, *, required: bool) -> list[Grid]:
    """Keep only the sheet of this name, if the file is a workbook that has one."""
    if name is None or not grids or grids[0].sheet is None:
        return grids
    named = [grid for grid in grids if fold(grid.sheet or "") == fold(name)]
    if required and not named:
        known = (grid.sheet or "" for grid in grids)
        raise InputError(f"it has no sheet {quote(name)}. {suggest(name, known)}")
    return named or grids
