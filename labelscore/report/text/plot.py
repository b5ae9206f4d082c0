"""A plot, drawn in characters."""

from collections.abc import Iterator
from itertools import pairwise

from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from labelscore.report.parts import Plot
from labelscore.report.text.layout import note

_HEIGHT = 11
_WIDEST = 60
_MARGIN = 9
_MARKS = {"dashed": ".", "line": "*", "dots": "o"}


class DrawnPlot:
    """A plot in ASCII, as wide as the terminal allows."""

    def __init__(self, plot: Plot) -> None:
        self._plot = plot

    def __rich_console__(
        self, console: Console, options: ConsoleOptions
    ) -> Iterator[RenderableType]:
        plot, width = self._plot, max(min(options.max_width - _MARGIN - 2, _WIDEST), 10)
        (x_low, x_high), (y_low, y_high) = plot.limits()
        canvas = [[" "] * width for _ in range(_HEIGHT)]
        # Guide lines are drawn first, so that they never hide the data.
        for series in sorted(plot.series, key=lambda one: list(_MARKS).index(one.style)):
            places = plot.places(series)
            for x, y in [*places, *([] if series.style == "dots" else _joined(places, width))]:
                canvas[round((1 - y) * (_HEIGHT - 1))][round(x * (width - 1))] = _MARKS[
                    series.style
                ]

        labels = {0: plot.y.tick(y_high), _HEIGHT - 1: plot.y.tick(y_low)}
        yield note(plot.y.title)
        for line, marks in enumerate(canvas):
            yield Text(f"{labels.get(line, ''):>{_MARGIN - 1}} |{''.join(marks)}")
        left, right = plot.x.tick(x_low), plot.x.tick(x_high)
        yield Text(" " * _MARGIN + "+" + "-" * width)
        yield Text(" " * _MARGIN + left + right.rjust(width + 1 - len(left)))
        yield note(" " * _MARGIN + plot.x.title.center(width))
        yield note("   ".join(f"{_MARKS[one.style]} {one.name}" for one in plot.series))


def _joined(places: list[tuple[float, float]], steps: int) -> Iterator[tuple[float, float]]:
    """Give enough points between a line's own to join them."""
    for (x1, y1), (x2, y2) in pairwise(places):
        for share in (step / steps for step in range(1, steps)):
            yield x1 + share * (x2 - x1), y1 + share * (y2 - y1)
