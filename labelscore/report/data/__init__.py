"""Data files: a table that programs load or people fill in, with no report around it.

The table is in Arrow's columns, so that a million rows make no million Python objects. Each format
has a module here, which is imported only when it is asked for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, NamedTuple

# An analysis whose product is data writes these as bare tables, and the other formats as reports.
TableFormat = Literal["csv", "xlsx", "parquet", "jsonl"]
DataFormat = Literal[TableFormat, "conll"]


class Menu(NamedTuple):
    """The values that a workbook offers in the cells of one column."""

    column: str
    values: Sequence[str]
    # The rows that have this menu, in rising order and counted from 0. By default all have it.
    rows: Sequence[int] | None = None


@dataclass(frozen=True)
class DataTable:
    """All the rows of a data file."""

    # A `pyarrow.Table` of texts, numbers and lists. A null is an empty cell.
    rows: Any
    # What the command says on standard error, since the file has no place for sentences.
    notes: Sequence[str] = ()
    menus: Sequence[Menu] = ()
    # People fill such a table in, so it must look right in a spreadsheet. Any other is for
    # programs, which must get its texts unchanged.
    to_fill_in: bool = False


class DataFile(NamedTuple):
    """A file's content, and the sentences to say beside it."""

    content: bytes
    notes: Sequence[str] = ()


def write(table: DataTable, format_: TableFormat) -> DataFile:
    """Write every row of a table. A table that the format cannot hold raises an InputError."""
    file: DataFile = import_module(f"{__name__}.{format_}").write(table)
    return file._replace(notes=[*table.notes, *file.notes])
