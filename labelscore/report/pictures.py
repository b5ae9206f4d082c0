"""A report's pictures and their captions, as both SVG and Matplotlib draw them."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from labelscore.errors import InputError, printable
from labelscore.report.heat_map import Heatmap, heatmap
from labelscore.report.parts import ConfusionMatrix, Part, Plot, Report
from labelscore.report.wording import class_name, counted

# One file holds at most this many pictures, one below the other.
MOST_IN_A_FILE = 12
_MOST_CLASSES = 30
_LONGEST_NAME = 32
_CAPTION_WIDTH = 80


class MatrixPicture(NamedTuple):
    """A heat map with the names of its rows and columns, which are cut to fit."""

    title: str
    heatmap: Heatmap
    rows: list[str]
    columns: list[str]
    note: str


Picture = MatrixPicture | Plot


def has_picture(parts: Sequence[Part]) -> bool:
    """Tell whether a report of these parts can be written as a picture."""
    return any(isinstance(part, ConfusionMatrix | Plot) for part in Report("", parts).shown_parts)


def pictures_of(report: Report) -> list[Picture]:
    """List a report's matrices and plots. It is an InputError if there are none."""
    pictures = [
        _matrix_picture(part) if isinstance(part, ConfusionMatrix) else part
        for part in report.shown_parts
        if isinstance(part, ConfusionMatrix | Plot)
    ]
    if not pictures:
        raise InputError(
            "This report has no confusion matrix and no plot, so it makes no picture. "
            "Write it as HTML or as text."
        )
    return pictures


def caption_of(report: Report, left_out: int = 0) -> list[str]:
    """Say what the pictures are of, in short lines, since a picture travels without its report."""
    sentences = [report.title, *report.caption]
    if left_out:
        sentences.append(f"Pictures left out: {left_out:,}. Filter by question to get them.")
    return [line for one in sentences for line in textwrap.wrap(printable(one), _CAPTION_WIDTH)]


def _matrix_picture(part: ConfusionMatrix) -> MatrixPicture:
    drawn = heatmap(part.matrix, _MOST_CLASSES, part.focus, unused=False)
    note = f"{counted(part.matrix.scores.total, 'label')}. Blue agrees with the reviewer. "
    note += "Darker is a larger share of the row."
    if drawn.left_out:
        note += f" Classes not shown: {drawn.left_out:,}."
    rows = [_short(class_name(row.truth)) for row in drawn.rows]
    columns = [_short(class_name(column)) for column in drawn.columns]
    return MatrixPicture(printable(part.matrix.name), drawn, rows, columns, note)


def _short(name: str) -> str:
    """Keep both ends of a long name, since a path's last part tells it from its neighbours."""
    name, half = printable(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
