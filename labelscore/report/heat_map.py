"""A confusion matrix laid out for the eye: at most so many classes, shaded by row."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from labelscore.models.results import Class, ClassScores, Matrix
from labelscore.report.wording import Confusion

# The greatest share of its row that each shade but the darkest stands for. The steps start
# small because errors do.
_SHADES = (0.03, 0.1, 0.3, 0.6)
# Past either, the columns' names are turned on their side.
_UPRIGHT_COLUMNS = 9
_UPRIGHT_WORD = 13


@dataclass(frozen=True)
class Square:
    predicted: Class
    count: int
    # Of the row.
    share: float

    @property
    def shade(self) -> int:
        return 1 + bisect_left(_SHADES, self.share)


@dataclass(frozen=True)
class Row:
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
    rows: list[Row]
    # How many of the matrix's classes are not shown.
    left_out: int

    @property
    def upright(self) -> bool:
        words = chain.from_iterable((row.truth.name or "").split() for row in self.rows)
        longest = max(map(len, words), default=0)
        return len(self.rows) <= _UPRIGHT_COLUMNS and longest <= _UPRIGHT_WORD


def heatmap(
    matrix: Matrix, room: int, pairs: Iterable[Confusion] = (), others: Iterable[Class] = ()
) -> Heatmap:
    """Every class if there is `room`. Otherwise the empty one, the pairs' and then the others."""
    totals: Counter[str | None] = Counter()
    for cell in matrix.cells:
        totals[cell.truth] += cell.count
    classes = matrix.classes
    if len(classes) > room:
        confused = chain.from_iterable((pair.truth, pair.predicted) for pair in pairs)
        wanted = dict.fromkeys([None, *(class_.id for class_ in chain(confused, others))])
        chosen = set(islice(wanted, room))
        classes = [class_ for class_ in classes if class_.id in chosen]

    counts = {(cell.truth, cell.predicted): cell.count for cell in matrix.cells}
    scores = {class_.id: class_ for class_ in matrix.per_class}

    def row(truth: Class) -> Row:
        total = totals[truth.id]
        numbers = ((column, counts.get((truth.id, column.id), 0)) for column in classes)
        squares = [Square(column, count, count / max(total, 1)) for column, count in numbers]
        return Row(truth, squares, total, scores.get(truth.id))

    return Heatmap(list(map(row, classes)), len(matrix.classes) - len(classes))
