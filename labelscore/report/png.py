"""A report's matrices and plots as Matplotlib figures, and as one PNG file.

Figures are made without pyplot, so no window opens and threads share no state. Users' names are
drawn with `parse_math` off, since Matplotlib would read the text between two `$` as a formula.
"""

import io
import textwrap

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from labelscore.errors import printable
from labelscore.report.parts import Plot, Report
from labelscore.report.pictures import (
    MOST_IN_A_FILE,
    MatrixPicture,
    Picture,
    caption_of,
    pictures_of,
)

_DOTS_PER_INCH = 150
# Sizes in inches.
_PLOT_SIZE = (6.5, 4.5)
_SQUARE = (0.65, 0.4)
_CHARACTER = 0.08
_CAPTION_LINE = 0.2


def figures(report: Report) -> list[Figure]:
    """Make a figure of each matrix and plot."""
    return [_figure([picture], caption_of(report)) for picture in pictures_of(report)]


def render(report: Report) -> bytes:
    """Draw the pictures one below the other."""
    pictures, file = pictures_of(report), io.BytesIO()
    caption = caption_of(report, len(pictures[MOST_IN_A_FILE:]))
    _figure(pictures[:MOST_IN_A_FILE], caption).savefig(file, format="png", dpi=_DOTS_PER_INCH)
    return file.getvalue()


def _figure(pictures: list[Picture], caption: list[str]) -> Figure:
    widths, heights = zip(*map(_size, pictures), strict=True)
    size = max(widths), sum(heights) + _CAPTION_LINE * len(caption)
    figure = Figure(size, layout="constrained")
    figure.suptitle("\n".join(caption), fontsize="medium", parse_math=False)
    grid = figure.add_gridspec(len(pictures), height_ratios=heights)
    for place, picture in enumerate(pictures):
        axes = figure.add_subplot(grid[place])
        axes.set_title(printable(picture.title), fontweight="bold", parse_math=False)
        if isinstance(picture, Plot):
            _draw_plot(axes, picture)
        else:
            _draw_matrix(axes, picture)
    return figure


def _size(picture: Picture) -> tuple[float, float]:
    if isinstance(picture, Plot):
        return _PLOT_SIZE
    names = _CHARACTER * max(map(len, picture.columns))
    width = 1 + names + _SQUARE[0] * len(picture.columns)
    return max(width, _PLOT_SIZE[0]), 1.5 + names + _SQUARE[1] * len(picture.rows)


def _draw_matrix(axes: Axes, picture: MatrixPicture) -> None:
    squares = [row.squares for row in picture.heatmap.rows]
    axes.imshow([[to_rgb(square.colour) for square in row] for row in squares], aspect="auto")
    for down, row in enumerate(squares):
        for across, square in enumerate(row):
            axes.text(across, down, square.text, ha="center", va="center", fontsize="small")
    columns, rows = picture.columns, picture.rows
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(rows)), rows, parse_math=False)
    axes.set(xlabel=f"Labeler\n\n{textwrap.fill(picture.note, 50)}", ylabel="Reviewer")


def _draw_plot(axes: Axes, plot: Plot) -> None:
    for series, colour in plot.coloured_series():
        x, y = ([point[axis] for point in series.points] for axis in (0, 1))
        if series.style == "dots":
            areas = [(1.5 * radius) ** 2 for radius in series.radii()]
            axes.scatter(x, y, areas, colour, alpha=0.6, label=series.name)
        else:
            axes.plot(x, y, "--" if series.style == "dashed" else "-", c=colour, label=series.name)
    for axis, column in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        axis.set_label_text(column.title)
        axis.set_major_formatter(FuncFormatter(lambda value, _, own=column: own.tick(value)))
    for name in axes.legend(fontsize="small").get_texts():
        name.set_parse_math(False)
