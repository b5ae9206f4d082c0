"""A confusion matrix as a heat map, with a limited number of classes and shaded by row."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from labelscore.models.results import Class, Matrix

# The greatest share of its row that each shade but the darkest stands for. The steps start
# small because errors do.
SHADES = (0.03, 0.1, 0.3, 0.6)
# A colour for each shade. Blue and orange differ for colour-blind readers too.
_AGREED_COLOURS = ("#EAF2FC", "#CFE1F7", "#A9C9F0", "#7FAEE6", "#5C97DD")
_CONFUSED_COLOURS = ("#FEF1E4", "#FDDDBC", "#FBC38C", "#F8A65C", "#F28B33")
_EMPTY_COLOUR = "#F7F8FA"
# Past either, the columns' names are turned on their side.
_UPRIGHT_COLUMNS = 9
_UPRIGHT_WORD = 13


@dataclass(frozen=True)
class Square:
    """One cell, with its count and that count's share of its row."""

    predicted: Class
    count: int
    share: float
    agrees: bool
    # A label set does not count the cell where neither side marked a span.
    is_counted: bool

    @property
    def shade(self) -> int:
        """From 1, the lightest, to 5."""
        return 1 + bisect_left(SHADES, self.share)

    @property
    def colour(self) -> str:
        """The cell's background in a workbook or a picture."""
        colours = _AGREED_COLOURS if self.agrees else _CONFUSED_COLOURS
        return colours[self.shade - 1] if self.count else _EMPTY_COLOUR

    @property
    def text(self) -> str:
        """The count as people read it. A zero is left blank."""
        return "N/A" if not self.is_counted else f"{self.count:,}" if self.count else ""


@dataclass(frozen=True)
class Row:
    """What the labelers chose where the reviewer chose one class."""

    truth: Class
    squares: list[Square]
    total: int

    @property
    def elsewhere(self) -> int:
        """What lies in the columns that are not shown."""
        return self.total - sum(square.count for square in self.squares)


@dataclass(frozen=True)
class Heatmap:
    """The rows to draw. The columns are their classes, and any column of other answers."""

    rows: list[Row]
    columns: list[Class]
    # How many of the classes that either side used are not shown.
    left_out: int

    @property
    def upright(self) -> bool:
        """Whether the columns' names fit without being turned on their side."""
        words = chain.from_iterable((column.name or "").split() for column in self.columns)
        longest = max(map(len, words), default=0)
        return len(self.columns) <= _UPRIGHT_COLUMNS and longest <= _UPRIGHT_WORD


class Confusion(NamedTuple):
    """A cell off the diagonal, with its share of the reviewer's class."""

    truth: Class
    predicted: Class
    number: int
    share: float


def most_confused(matrix: Matrix) -> list[Confusion]:
    """List the cells where one class was taken for another, largest first.

    A missed or spurious span confuses no two classes. Such cells would fill the top of the list.
    """
    classes, totals = {class_.id: class_ for class_ in matrix.classes}, _row_totals(matrix)
    wrong = [cell for cell in matrix.cells if cell.truth != cell.predicted]
    if matrix.kind == "label_set":
        wrong = [cell for cell in wrong if None not in (cell.truth, cell.predicted)]
    return [
        Confusion(
            classes[one.truth], classes[one.predicted], one.count, one.count / totals[one.truth]
        )
        for one in sorted(wrong, key=lambda cell: -cell.count)
    ]


def _row_totals(matrix: Matrix) -> Counter[str | None]:
    totals: Counter[str | None] = Counter()
    for cell in matrix.cells:
        totals[cell.truth] += cell.count
    return totals


def heatmap(
    matrix: Matrix, room: int, focus: Sequence[Class] = (), *, unused: bool = True
) -> Heatmap:
    """Lay out a matrix with at most `room` classes.

    With more, it keeps the empty class and those in `focus`, which are by default the most
    confused. Without `unused`, options that nobody chose are left out first.
    """
    totals = _row_totals(matrix)
    used = {*totals, *(cell.predicted for cell in matrix.cells)}
    wanted = {*used, None} if matrix.kind == "label_set" else used
    classes = [class_ for class_ in matrix.classes if unused or class_.id in wanted]
    if len(classes) > room:
        if not focus:
            confused = (
                side for one in most_confused(matrix) for side in (one.truth, one.predicted)
            )
            focus = [*confused, *matrix.per_class]
        in_order = dict.fromkeys([*wanted & {None}, *(class_.id for class_ in focus)])
        chosen = set(islice(in_order, room))
        classes = [class_ for class_ in classes if class_.id in chosen]

    counts = {(cell.truth, cell.predicted): cell.count for cell in matrix.cells}

    def row(truth: Class) -> Row:
        total = totals[truth.id]
        squares = []
        for column in classes:
            count, agrees = counts.get((truth.id, column.id), 0), truth.id == column.id
            is_corner = agrees and truth.id is None and matrix.kind == "label_set"
            squares.append(Square(column, count, count / max(total, 1), agrees, not is_corner))
        return Row(truth, squares, total)

    other = matrix.unrecognized
    rows = [row(class_) for class_ in classes if not other or class_.id != other.id]
    return Heatmap(rows, classes, len(used - {class_.id for class_ in classes}))
