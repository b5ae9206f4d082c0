"""A confusion matrix laid out for the eye: at most so many classes, shaded by row."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from labelscore.models.results import Class, ClassScores, Matrix
from labelscore.report.wording import Confusion, most_confused

# The greatest share of its row that each shade but the darkest stands for. The steps start
# small because errors do.
SHADES = (0.03, 0.1, 0.3, 0.6)
# A colour for each shade. Blue and orange differ for colour-blind readers too.
AGREED_COLOURS = ("#EAF2FC", "#CFE1F7", "#A9C9F0", "#7FAEE6", "#5C97DD")
CONFUSED_COLOURS = ("#FEF1E4", "#FDDDBC", "#FBC38C", "#F8A65C", "#F28B33")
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


@dataclass(frozen=True)
class Row:
    """What the labelers chose where the reviewer chose one class."""

    truth: Class
    squares: list[Square]
    total: int
    # None for a class that is in no average.
    scores: ClassScores | None

    @property
    def elsewhere(self) -> int:
        """What lies in the columns that are not shown."""
        return self.total - sum(square.count for square in self.squares)


@dataclass(frozen=True)
class Heatmap:
    """The rows to draw. The columns are their classes, and any column of other answers."""

    rows: list[Row]
    columns: list[Class]
    # How many of the matrix's classes are not shown.
    left_out: int

    @property
    def upright(self) -> bool:
        """Whether the columns' names fit without being turned on their side."""
        words = chain.from_iterable((column.name or "").split() for column in self.columns)
        longest = max(map(len, words), default=0)
        return len(self.columns) <= _UPRIGHT_COLUMNS and longest <= _UPRIGHT_WORD


def heatmap(
    matrix: Matrix,
    room: int,
    pairs: Iterable[Confusion] | None = None,
    others: Iterable[Class] | None = None,
    *,
    unused: bool = True,
) -> Heatmap:
    """Lay out a matrix with at most `room` classes.

    With more, it keeps the empty class, then the classes of `pairs` (by default the most
    confused), then `others` (by default those that were used). Without `unused`, options that
    nobody chose are left out first.
    """
    totals: Counter[str | None] = Counter()
    for cell in matrix.cells:
        totals[cell.truth] += cell.count
    classes = matrix.classes
    if not unused:
        used = {*totals, *(cell.predicted for cell in matrix.cells)}
        used.update([None] if matrix.kind == "label_set" else [])
        classes = [class_ for class_ in classes if class_.id in used]
    if len(classes) > room:
        pairs = most_confused(matrix, len(matrix.cells)) if pairs is None else pairs
        others = matrix.per_class if others is None else others
        confused = chain.from_iterable((pair.truth, pair.predicted) for pair in pairs)
        wanted = dict.fromkeys([None, *(class_.id for class_ in chain(confused, others))])
        chosen = set(islice(wanted, room))
        classes = [class_ for class_ in classes if class_.id in chosen]

    counts = {(cell.truth, cell.predicted): cell.count for cell in matrix.cells}
    scores = {class_.id: class_ for class_ in matrix.per_class}

    def row(truth: Class) -> Row:
        total = totals[truth.id]
        squares = []
        for column in classes:
            count, agrees = counts.get((truth.id, column.id), 0), truth.id == column.id
            is_corner = agrees and truth.id is None and matrix.kind == "label_set"
            squares.append(Square(column, count, count / max(total, 1), agrees, not is_corner))
        return Row(truth, squares, total, scores.get(truth.id))

    other = matrix.unrecognized
    rows = [row(class_) for class_ in classes if not other or class_.id != other.id]
    return Heatmap(rows, classes, len(matrix.classes) - len(classes))
