"""The pieces that reports are made of."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.table import Column, Table

from labelscore.models.results import ResultWarning
from worker.terminal.console import numbers, styled, table
from worker.terminal.output import printable
from worker.terminal.summary import Grid

_GAP = 2
# Text wraps down to this width before a column is dropped.
_NARROWEST_TEXT = 26
_ALWAYS_SHOWN = 3


class Fitted:
    """A grid with as many of its columns as the terminal has room for."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        headers, rows, texts = self._grid
        rows = [list(map(printable, row)) for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(headers, *rows, strict=True)]
        for place in texts:
            widths[place] = min(widths[place], _NARROWEST_TEXT)
        kept = len(headers)
        while kept > _ALWAYS_SHOWN and sum(widths[:kept]) + _GAP * (kept - 1) > options.max_width:
            kept -= 1
        fitted = table(
            *(name if at in texts else numbers(name) for at, name in enumerate(headers[:kept]))
        )
        for row in rows:
            fitted.add_row(*row[:kept])
        yield fitted


def heading(text: str) -> RenderableType:
    return Group("", styled(text, "bold cyan"))


def note(text: str) -> RenderableType:
    return styled(text, "dim")


def bullets(lines: Iterable[str], style: str = "") -> RenderableType:
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for line in lines:
        grid.add_row("-", styled(line, style))
    return grid


def warnings_of(warnings: list[ResultWarning]) -> list[RenderableType]:
    messages = [warning.message for warning in warnings]
    return [heading("Warnings"), bullets(messages, "yellow")] if messages else []
