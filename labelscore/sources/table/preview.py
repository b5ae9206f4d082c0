"""The first rows of a table as the reader sees them, for a form that asks about its columns."""

from typing import NamedTuple

import numpy as np

from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.table.files import choose_sheet, read_grids
from labelscore.sources.table.grid import Row, width
from labelscore.sources.table.heading import find_any_heading


class Preview(NamedTuple):
    sheets: list[str]
    columns: list[str]
    rows: list[list[str]]


def first_rows(data: object, options: Options, rows: int = 10) -> Preview:
    """A table's sheets, its header and its first rows, also if it cannot be scored as it is."""
    grids = read_grids(data, options, Warnings())
    heading = find_any_heading(choose_sheet(grids, options.sheet, required=True), options)
    names = heading.names[: width(heading.names)]
    if heading.grid.has_names:
        columns = heading.grid.body(Row(heading.line, heading.names), ()).columns
        first = np.arange(min(rows, len(columns[0])))
        cells = list(zip(*(own.take(first).texts.to_pylist() for own in columns), strict=True))
    else:
        cells = [tuple(row.cells) for row in heading.grid.head if row.line > heading.line]
    even = [[*row, *[""] * len(names)][: len(names)] for row in cells[:rows]]
    return Preview([grid.sheet for grid in grids if grid.sheet], names, even)
