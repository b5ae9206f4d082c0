"""Whether a column's values are answers, judged by those that the reviewer gave."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from labelscore.answer_pattern import extract_answers
from labelscore.errors import quote
from labelscore.labels.answer_sets import EMPTY_LIST, SEPARATOR
from labelscore.labels.decoration import find_class, listed_answers, without_reasoning
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.sources.table.cells import Kind, as_list, as_number, holds_spans, split_cell
from labelscore.sources.table.column import Column

# How R, pandas, SQL and spreadsheets write a missing value.
MISSING_MARKS = frozenset({"na", "n/a", "nan", "null", "#n/a", "<na>"})

_OTHER_SPELLING = {"true": "1", "false": "0", "1": "true", "0": "false"}
# Free text has more than this many different values for each cell that happens to be an answer.
_TEXTS_PER_ANSWER = 20
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/%+\-etz]*\d[\d\s.,:/%+\-etz]*")
# A stray refusal or slip does not put a labeler in doubt. This share of its cells does.
_DOUBTFUL_SHARE = 0.05
_MOSTLY = 0.9
_SHORT_SCALE = 10


class Verdict(NamedTuple):
    # None if the column holds answers.
    why_not: str | None = None
    # It holds answers, and also a good share of values that the reviewer never gave.
    is_doubtful: bool = False
    # It holds no classes, but would hold answers if the reviewer's numbers are ratings.
    may_hold_ratings: bool = False


class Vocabulary:
    """The classes in some cells, allowing for what the options will do to each answer."""

    def __init__(self, cells: Iterable[str], kind: Kind, options: Options) -> None:
        self._kind = kind
        self._options = options
        self._renames = {fold(old): fold(new) for old, new in options.map.items()}
        # A map for one labeler is written NAME:FROM=TO, and shows as well what an answer may be.
        self._renames |= {old.partition(":")[2] or old: new for old, new in self._renames.items()}
        self._blanks = {"", *map(fold, options.missing)}
        self._ignored = set(map(fold, options.ignore_class))
        filled = {cell for cell in cells if fold(cell) not in self._blanks}
        self._classes = {class_ for cell in filled for class_ in self._classes_in(cell)}
        # Whether the cells hold several answers is decided later, so their parts are known too.
        self._parts = {part for class_ in self._classes for part in parts_of(class_)}
        numbers = [number for cell in filled if (number := as_number(cell)) is not None]
        low, high = min(numbers, default=0), max(numbers, default=0)
        # A labeler may use more of a scale than the reviewer did.
        self._scale = low - max(high - low, 5), high + max(high - low, 5)
        is_numeric = len(numbers) >= _MOSTLY * len(filled) and not options.as_classes
        has_decimals = not all(number.is_integer() for number in numbers)
        self._is_a_fine_scale = is_numeric and (has_decimals or high - low > _SHORT_SCALE)
        self._may_be_a_scale = is_numeric and (has_decimals or len(set(numbers)) > 2)
        self._is_binary = self._classes <= {"0", "1"} or self._classes <= {"true", "false"}

    def judge(self, column: Column) -> Verdict:
        """Whether a column holds answers like these."""
        if self._kind is Kind.SPANS:
            is_lists = holds_spans(column) or all(as_list(cell) == [] for cell in column.counts)
            return Verdict(None if is_lists else "The column holds no lists of spans.")
        cells = self._answered(column)
        strange = Counter({cell: times for cell, times in cells.items() if not self.knows(cell)})
        if not self._classes:
            return Verdict()
        if strange.total() * 2 > cells.total() and (why_not := self._why_not(cells, strange)):
            return Verdict(why_not, may_hold_ratings=self._is_on_the_scale(cells))
        respelled = sum(times for cell, times in cells.items() if self._is_respelled(cell))
        if self._is_on_the_scale(cells):
            # On a scale, a labeler gives many numbers that the reviewer happens not to.
            return Verdict(is_doubtful=len(strange) * 2 > len(cells))
        return Verdict(None, strange.total() + respelled > _DOUBTFUL_SHARE * cells.total())

    def knows(self, cell: str) -> bool:
        """Whether a cell holds one of these answers, perhaps inside some decoration."""
        if self._kind is Kind.RATING:
            return self._rating_in(cell) is not None
        found = self._classes_in(cell)
        if not found or not (self._classes.isdisjoint(found) and self._ignored.isdisjoint(found)):
            return True
        takes_several = self._kind is Kind.SEVERAL_ANSWERS or self._parts != self._classes
        if takes_several and self._parts.issuperset(parts_of(cell)):
            return True
        answers = found if self._kind is Kind.SEVERAL_ANSWERS else [cell]
        return self._is_respelled(cell) or any(map(self.class_in, answers))

    def class_in(self, answer: str) -> str | None:
        """The one of these classes, folded, that an answer is or has inside it."""

        def class_of(text: str) -> str | None:
            return class_ if (class_ := self._class(text)) in self._classes else None

        return class_of(answer) or find_class(self._extracted(answer), class_of)

    def _rating_in(self, cell: str) -> float | None:
        def number_of(text: str) -> float | None:
            number = as_number(self._renames.get(fold(text), text))
            low, high = self._scale
            return number if number is not None and low <= number <= high else None

        number = number_of(cell)
        return find_class(self._extracted(cell), number_of) if number is None else number

    def _extracted(self, cell: str) -> str:
        return extract_answers([cell], self._options.answer_pattern)[0] or cell

    def _is_on_the_scale(self, cells: Counter[str]) -> bool:
        has_decimals = any((as_number(cell) or 0) % 1 for cell in cells)
        if not (self._is_a_fine_scale or (self._may_be_a_scale and has_decimals)):
            return False
        rated = sum(times for cell, times in cells.items() if self._rating_in(cell) is not None)
        return rated >= _MOSTLY * cells.total()

    def _is_respelled(self, cell: str) -> bool:
        """Whether it is True or False against 1 and 0, or the reverse."""
        return self._is_binary and _OTHER_SPELLING.get(self._class(cell)) in self._classes

    def _class(self, answer: str) -> str:
        return self._renames.get(folded := fold(answer), folded)

    def _classes_in(self, cell: str) -> set[str]:
        several = self._kind is Kind.SEVERAL_ANSWERS
        answers = split_cell(cell, self._options.multi_answer) if several else [cell]
        return set(map(self._class, answers)) - {"", EMPTY_LIST}

    def _answered(self, column: Column) -> Counter[str]:
        """The column's cells, without marks of a missing value unless it has nothing else."""
        cells = {cell: n for cell, n in column.counts.items() if fold(cell) not in self._blanks}
        marks = MISSING_MARKS - self._classes
        return Counter({cell: n for cell, n in cells.items() if fold(cell) not in marks} or cells)

    def _why_not(self, cells: Counter[str], strange: Counter[str]) -> str | None:
        example = quote(next(iter(strange)).replace(SEPARATOR, ", "))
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


def parts_of(cell: str) -> set[str]:
    """The folded answers that a cell would hold, if it held several."""
    parts = listed_answers(cell) or re.split(f"[,;|{SEPARATOR}]", without_reasoning(cell))
    return set(map(fold, parts))
