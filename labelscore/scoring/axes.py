"""A matrix's axis: which class each label stands for.

Class codes: 0 is empty, the declared classes follow in their order, and then the classes found.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints
from labelscore.labels.block import EMPTY, FIRST_VALUE
from labelscore.labels.names import Names, fold
from labelscore.models.header import DeclaredClass, Header, LabelSet, Question
from labelscore.models.results import MatrixKind

# In place of a class code: the row was not assigned.
NO_CLASS = -1

_TRUE_FALSE = [DeclaredClass(id="true"), DeclaredClass(id="false")]


class Spelling(NamedTuple):
    """How a class that nobody declared was written. The least is shown: the reviewer's first."""

    only_labelers: bool
    text: str


class Axis:
    def __init__(self, declared: Question | LabelSet) -> None:
        self.id = declared.id
        self.name = declared.name or declared.id
        self.kind: MatrixKind = "question" if isinstance(declared, Question) else "label_set"
        self.required = isinstance(declared, Question) and declared.required
        self._true_false = isinstance(declared, Question) and declared.type == "true_false"
        options = declared.options if isinstance(declared, Question) else declared.classes
        self._options = _TRUE_FALSE if self._true_false else options
        self.class_ids = [option.id for option in self._options]

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ').capitalize()} {quote(self.name)}"

    @cached_property
    def class_names(self) -> list[str]:
        """A hierarchical option is shown as its whole path."""
        by_id = {option.id: option for option in self._options}

        def path(option: DeclaredClass) -> str:
            name = option.name or option.id
            return name if option.parent is None else f"{path(by_id[option.parent])} > {name}"

        return [path(option) for option in self._options]

    @cached_property
    def _names(self) -> Names:
        aliases = ["1", "0"] if self._true_false else [option.name for option in self._options]
        return Names("option", self.class_ids, self.class_names, aliases)

    def classify(
        self, values: list[str], codes: Ints, reviewer_codes: Ints
    ) -> tuple[Ints, list[Spelling]]:
        """The class code for each of a block's label codes, and the classes found in it."""
        indexes = list(map(self._names.find, values))
        table = np.array([EMPTY, NO_CLASS, *(EMPTY if at is None else 1 + at for at in indexes)])
        undeclared = [code for code, at in enumerate(indexes, FIRST_VALUE) if at is None]
        if not undeclared:
            return table, []

        used = np.bincount(codes, minlength=len(table))
        by_reviewer = np.bincount(reviewer_codes, minlength=len(table))
        spellings = [
            (Spelling(not by_reviewer[code], values[code - FIRST_VALUE].strip()), code)
            for code in undeclared
            if used[code]
        ]
        found = FoundClasses(self, [spelling for spelling, _ in spellings])
        for spelling, code in spellings:
            table[code] = found.code(spelling.text)
        return table, found.spellings


class FoundClasses:
    """Classes that nobody declared. Spellings that differ only in case or space are one class."""

    def __init__(self, axis: Axis, spellings: list[Spelling]) -> None:
        best: dict[str, Spelling] = {}
        for spelling in sorted(set(spellings)):
            best.setdefault(fold(spelling.text), spelling)
        if len(axis.class_ids) + len(best) > limits.CLASSES:
            raise InputError(
                f"{axis} has more than the limit of {limits.CLASSES:,} classes. If it holds free "
                "text, declare it as a text question."
            )
        ordered = sorted(best, key=lambda key: best[key].text)
        self.spellings = [best[key] for key in ordered]
        self._codes = {key: code for code, key in enumerate(ordered, 1 + len(axis.class_ids))}

    def code(self, text: str) -> int:
        return self._codes[fold(text)]


def axes_of(header: Header) -> list[Axis]:
    """One axis for each matrix: the scored questions, then the label sets."""
    questions = [question for question in header.questions if not question.why_skipped]
    return [*map(Axis, questions), *map(Axis, header.label_sets)]


def row_weight(axes: list[Axis]) -> int:
    """How many items a row is, for coverage: one for each question, which may be assigned apart."""
    return max(1, sum(axis.kind == "question" for axis in axes))
