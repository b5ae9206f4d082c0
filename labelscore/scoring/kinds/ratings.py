"""A question that is answered with a number. Each number has one code, in order of size."""

import re
from math import floor, log10
from typing import Any, NamedTuple

import numpy as np

from labelscore import limits
from labelscore.answer_pattern import extract_answers
from labelscore.labels.arrays import Floats, Ints, Mask, count_codes, number_keys, sum_by_slot
from labelscore.labels.block import EMPTY, FIRST_VALUE
from labelscore.labels.decoration import bare_answers, find_class
from labelscore.labels.missing_values import is_missing_value
from labelscore.models.header import Question
from labelscore.models.options import Options
from labelscore.scoring.classes import NO_CLASS, CodeOrText, Spelling, Vocabulary
from labelscore.scoring.cleaning import cleaning_of, record_cleaned
from labelscore.scoring.counts import MatrixCounts
from labelscore.scoring.kinds.rows import RowTarget
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.scores import Cells

# A comma before three digits may group thousands, so it is not taken for a decimal mark.
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|\d+,(?!\d{3}$)\d+)", re.IGNORECASE)
# Past this, whole numbers lose digits as floats.
_LARGEST = 1e15
# A plot of more different ratings than this rounds them.
_PLOTTED_STEPS = 21


def parse_rating(text: str) -> float | None:
    """The number that a text is, with a decimal point or comma, or None."""
    if not _NUMBER.fullmatch(text := text.strip()):
        return None
    number = float(text.replace(",", "."))
    return number if abs(number) < _LARGEST else None


class RatingTarget(RowTarget):
    """A question of the type `rating`. Only rows where both sides gave a number are counted."""

    section = "ratings"
    most_classes = limits.ANSWER_VALUES
    counts_empty = False

    def __init__(self, question: Question, options: Options, reading: Reading) -> None:
        super().__init__(question, Vocabulary([], options), options, reading)
        # The texts so far in which a number had to be found.
        self._decorated: set[str] = set()

    def count(self, layout: BlockLayout) -> MatrixCounts:
        counts, answers = super().count(layout), self._answers(layout)
        if self._decorated:
            values = enumerate(answers.values, FIRST_VALUE)
            texts = {code: value for code, value in values if value in self._decorated}
            times = count_codes(answers.codes, FIRST_VALUE + len(answers.values))[list(texts)]
            record_cleaned(layout.warnings, times.sum(), texts.values(), self.options)
        return counts

    def read_answer(self, value: str) -> CodeOrText:
        written, cleans = cleaning_of(value, self.options)
        if (number := self._number(written)) is None:
            if is_missing_value(written, self.options):
                return EMPTY
            [part] = extract_answers([written], self.options.answer_pattern)
            number = self._cleaned(part or written) if cleans else self._number(part or written)
            if number is None:
                return NO_CLASS
            self._decorated.add(value)
        return str(int(number) if number.is_integer() else number)

    def _number(self, text: str) -> float | None:
        return parse_rating(str(self.vocabulary.read(text)))

    def _cleaned(self, text: str) -> float | None:
        if not self._as_written:
            return find_class(text, self._number)
        numbers = map(self._number, bare_answers(text))
        return next((number for number in numbers if number is not None), None)

    def with_non_classes(self, found: list[Spelling]) -> list[Spelling]:
        """Any number is a rating."""
        return found

    def by_class(self, found: list[Spelling], cells: Cells) -> None:
        return None

    def key(self, text: str) -> str:
        """A number has only one spelling."""
        return text

    def sort_key(self, text: str) -> float:
        return float(text)

    def numbers(self, found: list[Spelling]) -> Floats:
        """The rating that each class code stands for. The empty code is never counted."""
        return np.array([np.nan, *(float(spelling.text) for spelling in found)])

    def single_classes(self, found: list[Spelling]) -> tuple[list[str], list[str]]:
        """Numbers on a scale are no classes."""
        return [""], [""]

    def score(self, found: list[Spelling], cells: Cells, groups: int) -> dict[str, Floats]:
        numbers, means = self.numbers(found), _Means(cells, groups)
        truth, predicted = (
            _Distribution(cells, codes, numbers, groups) for codes in (cells.truth, cells.predicted)
        )
        error = numbers[cells.predicted] - numbers[cells.truth]
        bias, squared_error = means.of(error), means.of(error * error)

        def correlation(one: _Centred, other: _Centred) -> Floats:
            covariance = means.of(one.by_cell * other.by_cell)
            return np.clip(covariance / _unless_zero(np.sqrt(one.variance * other.variance)), -1, 1)

        values = truth.ratings(), predicted.ratings()
        by_chance = values[0].variance + values[1].variance + bias * bias
        is_whole = truth.is_whole() & predicted.is_whole()
        return {
            "total": means.total,
            "correct": cells.sum_by_group(cells.truth == cells.predicted, groups),
            "mae": means.of(np.abs(error)),
            "rmse": np.sqrt(squared_error),
            "pearson": correlation(*values),
            "spearman": correlation(truth.ranks(), predicted.ranks()),
            "quadratic_kappa": 1 - squared_error / _unless_zero(by_chance * is_whole),
            "bias": bias,
        }

    def details(self, found: list[Spelling], cells: Cells) -> dict[str, Any]:
        plotted, codes, step = _plotted(self.numbers(found))
        rounded = cells.recoded(codes).added_up(1, len(plotted))
        sides = (plotted[rounded.truth], plotted[rounded.predicted], rounded.number)
        return {
            "cells": [
                {"truth": truth, "predicted": predicted, "count": count}
                for truth, predicted, count in zip(*(one.tolist() for one in sides), strict=True)
            ],
            **self.labeler_details(found, cells, 1)[0],
            "rounded_to": step,
        }

    def labeler_details(
        self, found: list[Spelling], cells: Cells, groups: int
    ) -> list[dict[str, Any]]:
        numbers = self.numbers(found)
        plotted, codes, _ = _plotted(numbers)
        size = len(plotted)
        keys, step = number_keys(cells.group * size + codes[cells.truth], groups * size)
        means = _Means(cells._replace(group=step), len(keys))
        predicted = numbers[cells.predicted]
        columns = {
            "truth": plotted[keys % size],
            "count": means.total.astype(np.int64),
            "mean": means.of(predicted),
            "mae": means.of(np.abs(predicted - numbers[cells.truth])),
        }
        details: list[dict[str, Any]] = [{"per_rating": []} for _ in range(groups)]
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        for group, row in zip((keys // size).tolist(), rows, strict=True):
            details[group]["per_rating"].append(dict(zip(columns, row, strict=True)))
        return details


class _Means:
    """Means by group of values that come one for each cell. An empty group gives NaN."""

    def __init__(self, cells: Cells, groups: int) -> None:
        self._cells, self._groups = cells, groups
        self.total = cells.sum_by_group(1, groups)

    def of(self, values: Any) -> Floats:
        return self._cells.sum_by_group(values, self._groups) / _unless_zero(self.total)


class _Centred(NamedTuple):
    """One side's values with their group's mean subtracted, and each group's variance."""

    by_cell: Floats
    variance: Floats


class _Distribution:
    """How often one side gave each rating in each group."""

    def __init__(self, cells: Cells, codes: Ints, numbers: Floats, groups: int) -> None:
        size = len(numbers)
        keys, self._places = number_keys(cells.group * size + codes, groups * size)
        self._counts = sum_by_slot(self._places, cells.number, len(keys))
        self._group, self._groups, self._numbers = keys // size, groups, numbers[keys % size]

    def ratings(self) -> _Centred:
        return self._centred(self._numbers)

    def ranks(self) -> _Centred:
        """Equal ratings share their mean rank."""
        return self._centred(self._counts.cumsum() - self._counts / 2)

    def is_whole(self) -> Mask:
        whole: Mask = self._sum(self._counts * (self._numbers % 1 != 0)) == 0
        return whole

    def _centred(self, values: Floats) -> _Centred:
        total = _unless_zero(self._sum(self._counts))
        values = values - (self._sum(self._counts * values) / total)[self._group]
        # Rounding can leave a trace of variance where all the ratings are equal.
        varies = self._sum(self._counts > 0) > 1
        return _Centred(values[self._places], varies * self._sum(self._counts * values**2) / total)

    def _sum(self, values: Any) -> Floats:
        return sum_by_slot(self._group, values, self._groups)


def _unless_zero(divisor: Floats) -> Floats:
    return np.where(divisor > 0, divisor, np.nan)


def _plotted(numbers: Floats) -> tuple[Floats, Ints, float | None]:
    """The ratings that a plot shows, each code's place among them, and the step rounded to."""
    ratings, step = numbers[1:], None
    if len(ratings) > _PLOTTED_STEPS:
        least = max(float(ratings[-1] - ratings[0]) / (_PLOTTED_STEPS - 1), 1 / _LARGEST)
        power = floor(log10(least))
        step = next(size for n in (1, 2, 5, 10) if (size := float(f"{n}e{power}")) >= least)
        ratings = ((ratings / step).round() * step).round(max(-power, 0)) + 0.0
    plotted, codes = np.unique(ratings, return_inverse=True)
    return plotted, np.append(0, codes), step
