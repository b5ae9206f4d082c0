"""Whether a column's values are answers, judged by those that the reviewer gave."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from labelscore.errors import quote
from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.decoration import bare_answers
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


class Verdict(NamedTuple):
    # None if the column holds answers.
    why_not: str | None = None
    # It holds answers, and also a good share of values that the reviewer never gave.
    is_doubtful: bool = False


class Vocabulary:
    """The classes in some cells, allowing for what the options will do to each answer."""

    def __init__(self, cells: Iterable[str], kind: Kind, options: Options) -> None:
        self._kind = kind
        self._separator = options.multi_answer
        self._renames = {fold(old): fold(new) for old, new in options.map.items()}
        self._blanks = {"", *map(fold, options.missing)}
        self._ignored = set(map(fold, options.ignore_class))
        filled = {cell for cell in cells if fold(cell) not in self._blanks}
        self._classes = {class_ for cell in filled for class_ in self._classes_in(cell)}
        numbers = [number for cell in filled if (number := as_number(cell)) is not None]
        low, high = min(numbers, default=0), max(numbers, default=0)
        # A labeler may use more of a scale than the reviewer did.
        self._scale = low - max(high - low, 5), high + max(high - low, 5)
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
            return Verdict(why_not)
        respelled = sum(times for cell, times in cells.items() if self._is_respelled(cell))
        return Verdict(None, strange.total() + respelled > _DOUBTFUL_SHARE * cells.total())

    def knows(self, cell: str) -> bool:
        """Whether a cell holds one of these answers, perhaps with quotes or marks around it."""
        if self._kind is Kind.RATING:
            number = as_number(self._renames.get(fold(cell), cell))
            return number is not None and self._scale[0] <= number <= self._scale[1]
        found = self._classes_in(cell)
        if not found or not (self._classes.isdisjoint(found) and self._ignored.isdisjoint(found)):
            return True
        bare = (self._class(answer) for class_ in found for answer in bare_answers(class_))
        return self._is_respelled(cell) or not self._classes.isdisjoint(bare)

    def _is_respelled(self, cell: str) -> bool:
        """Whether it is True or False against 1 and 0, or the reverse."""
        return self._is_binary and _OTHER_SPELLING.get(self._class(cell)) in self._classes

    def _class(self, answer: str) -> str:
        return self._renames.get(folded := fold(answer), folded)

    def _classes_in(self, cell: str) -> set[str]:
        several = self._kind is Kind.SEVERAL_ANSWERS
        return set(map(self._class, split_cell(cell, self._separator) if several else [cell])) - {
            ""
        }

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
