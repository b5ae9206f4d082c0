"""Tables and lists for the terminal."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from labelscore.errors import printable
from labelscore.report.parts import Cell, Table, Value, shade_of
from labelscore.report.text.console import numbers, styled, table

# The terminal's colours for the five shades of agreement, from the lightest.
GREENS = (194, 157, 114, 77, 71)
_GAP = 2
# Text wraps down to this width before a column is dropped.
_NARROWEST_TEXT = 26
_ALWAYS_SHOWN = 3


class FittedTable:
    """A table with as many of its columns as the terminal has room for."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RichTable]:
        columns = self._table.columns
        titles = [printable(column.title) for column in columns]
        rows = [list(map(printable, row)) for row in self._table.shown_rows()]
        widths = [max(map(cell_len, texts)) for texts in zip(titles, *rows, strict=True)]
        widths = [
            min(width, _NARROWEST_TEXT) if column.unit == "text" else width
            for column, width in zip(columns, widths, strict=True)
        ]
        kept = len(columns)
        while kept > _ALWAYS_SHOWN and sum(widths[:kept]) + _GAP * (kept - 1) > options.max_width:
            kept -= 1
        fitted = table(
            *(
                title if column.unit == "text" else numbers(title)
                for title, column in zip(titles[:kept], columns, strict=False)
            )
        )
        for texts, values in zip(rows, self._table.rows, strict=False):
            if self._table.shaded:
                fitted.add_row(*map(_shaded, texts[:kept], values))
            else:
                fitted.add_row(*texts[:kept])
        yield fitted


def _shaded(text: str, value: Value | Cell) -> Text:
    if shade := shade_of(value):
        return styled(text, f"color(16) on color({GREENS[shade - 1]})")
    return styled("" if value is None else text)


def has_colour(console: Console) -> bool:
    """Whether shades can be drawn in colour."""
    return console.color_system in ("256", "truecolor") and not console.no_color


def note(text: str) -> RenderableType:
    """Draw a note in dim type."""
    return styled(text, "dim")


def bullets(lines: Iterable[str], style: str = "") -> RenderableType:
    """A list whose long entries wrap under their own start."""
    grid = RichTable.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for line in lines:
        grid.add_row("-", styled(line, style))
    return grid
