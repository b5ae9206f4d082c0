"""Whether a column gives a question's answers, and whether it follows another beyond chance."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from labelscore.answer_pattern import extract_answers
from labelscore.errors import quote
from labelscore.labels.answer_sets import EMPTY_LIST, SEPARATOR, WRITTEN_SEPARATORS
from labelscore.labels.arrays import Floats, Ints
from labelscore.labels.decoration import find_class, listed_answers, without_reasoning
from labelscore.labels.names import BOOLEAN_AS_NUMBER, fold
from labelscore.models.layout import SHORT_SCALE, Kind
from labelscore.models.options import Options
from labelscore.sources.table.cells import (
    LISTS,
    MISSING_MARKS,
    answers_in,
    as_list,
    as_number,
    holds_spans,
)
from labelscore.sources.table.column import Column

_COMMON_WORDS = {"yes", "no", "y", "n", *BOOLEAN_AS_NUMBER}
# Free text has more than this many different values for each cell that happens to be an answer.
_TEXTS_PER_ANSWER = 20
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/%+\-etz]*\d[\d\s.,:/%+\-etz]*")
_ANY_SEPARATOR = re.compile(f"[{WRITTEN_SEPARATORS}{SEPARATOR}]")
# A stray refusal or slip does not put a labeler in doubt. This share of its cells does.
_DOUBTFUL_SHARE = 0.05
_MOSTLY = 0.9
# Columns with this kappa or correlation answer one question. A feature goes less closely.
CLOSELY = 0.5


class Verdict(NamedTuple):
    # None if the column holds answers.
    why_not: str | None = None
    # It holds answers, and also a good share of values that the reviewer never gave.
    is_doubtful: bool = False


class Agreement(NamedTuple):
    """Cohen's kappa of two columns or, if that is higher, the correlation of their numbers."""

    value: float
    # How many rows both have filled.
    rows: int

    @property
    def luck(self) -> float:
        """The value that unrelated columns of so many rows stay under 99 times in 100."""
        return float(2.33 / max(self.rows, 1) ** 0.5)

    @property
    def follows(self) -> bool:
        """Whether the two agree clearly more than by chance."""
        return self.value >= min(max(self.luck, 0.2), 0.8)

    @property
    def is_unrelated(self) -> bool:
        """Whether there are enough rows to rule out even a weak labeler."""
        return abs(self.value) < min(self.luck, 0.5 - self.luck)


class Vocabulary:
    """The classes in some cells, allowing for what the options will do to each answer."""

    def __init__(self, cells: Iterable[str], kind: Kind, options: Options) -> None:
        self._kind, self._options = kind, options
        self._renames = {fold(old): fold(new) for old, new in options.map.items()}
        # A map for one labeler is written NAME:FROM=TO, and shows as well what an answer may be.
        self._renames |= {old.partition(":")[2] or old: new for old, new in self._renames.items()}
        self._blanks = {"", *map(fold, options.missing)}
        filled = {cell for cell in cells if fold(cell) not in self._blanks}
        self._classes = {class_ for cell in filled for class_ in self._classes_in(cell)}
        # Whether the cells hold several answers is decided later, so their parts are known too.
        self._parts = {part for class_ in self._classes for part in _parts_of(class_)}
        numbers = {number for cell in filled if (number := as_number(cell)) is not None}
        low, high = min(numbers, default=0), max(numbers, default=0)
        # A labeler may use more of a scale than the reviewer did.
        self._scale = low - max(high - low, 5), high + max(high - low, 5)
        words = {class_ for class_ in self._classes - MISSING_MARKS if as_number(class_) is None}
        is_numeric = len(words) <= (1 - _MOSTLY) * len(self._classes) and not options.as_classes
        has_decimals = not all(number.is_integer() for number in numbers)
        self._is_a_fine_scale = is_numeric and (has_decimals or high - low > SHORT_SCALE)
        self._may_be_a_scale = is_numeric and (has_decimals or len(numbers) > 2)
        self._numbers: dict[str, int] = {}
        self._coded = cache(self._code)

    def judge(self, column: Column) -> Verdict:
        """Whether a column holds answers like these."""
        cells = self._answered(column)
        if self._kind is Kind.SPANS:
            if holds_spans(column):
                return Verdict()
            is_empty = all(as_list(cell) == [] for cell in cells)
            return Verdict(None if is_empty else "The column holds no lists of spans.", is_empty)
        if not self._classes:
            return Verdict()
        strange = Counter({cell: times for cell, times in cells.items() if not self._knows(cell)})
        if self._is_on_the_scale(cells):
            # On a scale, a labeler gives many numbers that the reviewer happens not to.
            return Verdict(is_doubtful=len(strange) * 2 > len(cells))
        if strange.total() * 2 > cells.total() and (why_not := self._why_not(cells, strange)):
            return Verdict(why_not)
        return Verdict(None, strange.total() > _DOUBTFUL_SHARE * cells.total())

    def agreement(self, column: Column, other: Column) -> Agreement:
        """How far two columns of the same rows agree, as classes or as numbers."""
        (own, own_numbers), (theirs, their_numbers) = self._coded(column), self._coded(other)
        filled = (own >= 0) & (theirs >= 0)
        own, theirs, rows = own[filled], theirs[filled], int(filled.sum())
        sizes = (np.bincount(codes, minlength=len(self._numbers)) for codes in (own, theirs))
        by_chance = int(np.dot(*sizes))
        value = (rows * int((own == theirs).sum()) - by_chance) / max(rows**2 - by_chance, 1)
        numbers = np.stack([own_numbers, their_numbers])[:, ~np.isnan(own_numbers + their_numbers)]
        if numbers.size and np.ptp(numbers, axis=1).all():
            value = max(value, float(np.corrcoef(numbers)[0, 1]))
        # Against a column that never varies, nothing can show that it follows.
        return Agreement(value, rows if len(set(theirs.tolist())) > 1 else 0)

    def _code(self, column: Column) -> tuple[Ints, Floats]:
        """Each row's class as a code, which is -1 for a blank, and as a number if it is one."""
        cells, rows = column.coded
        # Several answers are the same in any order.
        classes = [",".join(sorted(_parts_of(self._class_in(one) or one))) for one in cells]
        known, blanks = self._numbers, self._blanks | MISSING_MARKS
        codes = [-1 if one in blanks else known.setdefault(one, len(known)) for one in classes]
        numbers = np.array(list(map(as_number, cells)), np.float64)
        return np.array(codes, np.int64)[rows], numbers[rows]

    def _knows(self, cell: str) -> bool:
        """Whether a cell holds one of these answers, perhaps inside some decoration."""
        if self._kind is Kind.RATING:
            return self._is_a_rating(cell)
        found = self._classes_in(cell)
        if not found or found & self._classes or found & {*map(fold, self._options.ignore_class)}:
            return True
        takes_several = self._kind in LISTS or self._parts != self._classes
        if takes_several and self._parts.issuperset(_parts_of(cell)):
            return True
        return any(map(self._class_in, found if self._kind in LISTS else [cell]))

    def _class_in(self, answer: str) -> str | None:
        """The one of these classes, folded, that an answer is or has inside it."""

        def class_of(text: str) -> str | None:
            return class_ if (class_ := self._class(text)) in self._classes else None

        return class_of(answer) or find_class(self._extracted(answer), class_of)

    def _is_a_rating(self, cell: str) -> bool:
        def number_of(text: str) -> float | None:
            number = as_number(self._class(text))
            return (
                number
                if number is not None and self._scale[0] <= number <= self._scale[1]
                else None
            )

        return (
            number_of(cell) is not None or find_class(self._extracted(cell), number_of) is not None
        )

    def _extracted(self, cell: str) -> str:
        return extract_answers([cell], self._options.answer_pattern)[0] or cell

    def _is_on_the_scale(self, cells: Counter[str]) -> bool:
        has_decimals = any((as_number(cell) or 0) % 1 for cell in cells)
        if not (self._is_a_fine_scale or (self._may_be_a_scale and has_decimals)):
            return False
        return (
            sum(n for cell, n in cells.items() if self._is_a_rating(cell))
            >= _MOSTLY * cells.total()
        )

    def _class(self, answer: str) -> str:
        class_ = self._renames.get(folded := fold(answer), folded)
        return BOOLEAN_AS_NUMBER.get(class_, class_)

    def _classes_in(self, cell: str) -> set[str]:
        return set(map(self._class, answers_in(cell, self._kind, self._options))) - {"", EMPTY_LIST}

    def _answered(self, column: Column) -> Counter[str]:
        """The column's cells, without marks of a missing value unless it has nothing else."""
        cells = {cell: n for cell, n in column.counts.items() if fold(cell) not in self._blanks}
        marks = MISSING_MARKS - self._classes
        return Counter({cell: n for cell, n in cells.items() if fold(cell) not in marks} or cells)

    def _why_not(self, cells: Counter[str], strange: Counter[str]) -> str | None:
        example = quote(strange.most_common(1)[0][0].replace(SEPARATOR, ", "))
        different = set(map(fold, strange))
        if len(strange) == len(cells):
            return (
                f"None of the column's values, such as {example}, is an answer of the reviewer's."
            )
        if len(different) > len(self._classes) and all(map(_NUMBER_OR_DATE.fullmatch, different)):
            return f"The column holds numbers or dates, such as {example}, and not answers."
        if len(different) > _TEXTS_PER_ANSWER * (cells.total() - strange.total()):
            return f"The column holds free text, such as {example}, and hardly any answers."
        return None


def has_common_answers(column: Column) -> bool:
    """Whether nearly all cells are numbers, yes or no, as those of many other columns are too."""
    cells = column.counts
    words = (cell for cell in cells if fold(cell) not in _COMMON_WORDS | MISSING_MARKS)
    rare = sum(cells[word] for word in words if as_number(word) is None)
    return rare <= _DOUBTFUL_SHARE * cells.total()


def _parts_of(cell: str) -> set[str]:
    """The folded answers that a cell would hold, if it held several."""
    parts = listed_answers(cell) or _ANY_SEPARATOR.split(without_reasoning(cell))
    return set(map(fold, parts))
