"""Each score that can be estimated, written as ratios of weighted answers."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.design import Design
from labelscore.analysis.review.intervals import Intervals, Mean, Ratios, Unreviewed
from labelscore.analysis.review.weights import Weighted
from labelscore.labels.arrays import Floats, Ints, Mask, number_keys, starts_of, sum_by_slot
from labelscore.scoring.classes import LEFT_OUT, Spelling
from labelscore.scoring.kinds.multi_answer import Members, MultiAnswerTarget
from labelscore.scoring.kinds.ratings import RatingTarget
from labelscore.scoring.targets import Target

OF_A_CLASS = ("precision", "recall", "f1")
# Correlations are no ratios of counts.
NOT_ESTIMATED = ("pearson", "spearman", "quadratic_kappa")
# An answer that the review never met is taken for a class of the whole if it was given this often.
_OFTEN = 5
# With more than this share of a labeler's items in strata with no review, only bounds are given.
_MOST_UNKNOWN = 0.1


class ClassCodes(NamedTuple):
    """The labeler, question and class of each ratio by class."""

    labeler: Ints
    question: Ints
    code: Ints


class Extent(NamedTuple):
    """For each labeler: their answers, those reviewed, and those in strata with no review."""

    items: Ints
    reviewed: Ints
    unknown: Ints


class _ClassEntries(NamedTuple):
    """An entry for each class that either side gave in a reviewed answer."""

    classes: ClassCodes
    answer: Ints
    ratio: Ints
    is_true: Floats
    is_predicted: Floats
    # For each ratio, the unreviewed answers that give its class, and all those to its question.
    giving: Unreviewed
    everything: Unreviewed


class Estimator:
    """Estimates every labeler's scores at once, on questions of one kind that are pooled."""

    def __init__(
        self, answers: Weighted, questions: Sequence[tuple[Target, list[Spelling]]], labelers: int
    ) -> None:
        self._questions, self._labelers = questions, labelers
        self._reviewed = answers.take(answers.is_reviewed)
        self._unreviewed = answers.take(~answers.is_reviewed)
        # A row of an ignored class was reviewed, so it has a weight, but it adds to no score.
        self._counted = (self._reviewed.truth != LEFT_OUT).nonzero()[0]
        self._design = Design(self._reviewed)
        groups = (slice(None), answers.is_reviewed, answers.weight == 0)
        self.extent = Extent._make(
            sum_by_slot(answers.labeler[group], answers.times[group], labelers).astype(np.int64)
            for group in groups
        )
        self.members = [members_of(*question) for question in questions]
        # A ranking asks for the same scores once for each labeler.
        self.estimate, self.mean = cache(self._estimate), cache(self._mean)
        self.difference = lru_cache(2)(self._difference)

    def _estimate(self, metric: str) -> Intervals:
        """Estimate one score of each labeler, by their code. It is none of `NOT_ESTIMATED`."""
        value, low, high = self.mean(metric).intervals()
        if metric in ("mae", "rmse"):
            power = 1 if metric == "mae" else 0.5
            return Intervals._make(self.scale * (1 - one) ** power for one in (value, high, low))
        if metric.removeprefix("supported_") in OF_A_CLASS:
            share = self._share_of_unmet_classes()
            low, high = low * (1 - share), high * (1 - share) + share
        return Intervals(value, low, high)

    def _difference(self, metric: str, other: int) -> Intervals:
        """Estimate each labeler's score less that of another, from their intervals.

        The two move together where they rest on the same rows, which narrows the difference
        (Zou and Donner, 2008). Items that nobody reviewed could go either way for each.
        """
        value, low, high = self.estimate(metric)
        correlation = self.mean(metric).correlations(other)
        correlation[(self.extent.unknown > 0) | (self.extent.unknown[other] > 0)] = -1

        def joint(own: Floats, others: float) -> Floats:
            return np.sqrt(np.maximum(own**2 + others**2 - 2 * correlation * own * others, 0))

        under, over, difference = value - low, high - value, value - value[other]
        return Intervals(
            difference,
            difference - joint(under, over[other]),
            difference + joint(over, under[other]),
        )

    @property
    def is_mostly_known(self) -> Mask:
        """For each labeler, whether the review bears on enough items for a figure to be given."""
        return self.extent.unknown <= _MOST_UNKNOWN * self.extent.items

    @property
    def is_listed(self) -> Mask:
        """Mark those of `classes` that are classes, or that the review may just not have met."""
        true, predicted = self.reviewed_by_class()
        is_likely = (self._entries.giving.answers >= _OFTEN) & (self.classes.code > 0)
        is_listed: Mask = self._is_class | (is_likely & (true + predicted == 0))
        return is_listed

    def by_class(self, metric: str) -> Intervals:
        """Estimate one of `OF_A_CLASS` for each of `classes`."""
        return Mean.of_each(self._design, self._class_ratios(metric)).intervals()

    @property
    def classes(self) -> ClassCodes:
        """Each class that a labeler gave anywhere, or that the reviewer gave on their rows."""
        return self._entries.classes

    def reviewed_by_class(self) -> tuple[Floats, Floats]:
        """For each of `classes`, how often the reviewer gave it, and the labeler in the review."""
        entries, count = self._entries, len(self.classes.code)
        return (
            sum_by_slot(entries.ratio, entries.is_true, count),
            sum_by_slot(entries.ratio, entries.is_predicted, count),
        )

    def _mean(self, metric: str) -> Mean:
        """Write a score as a mean of ratios. For an error of ratings, it rises as that falls."""
        average, _, of_class = metric.rpartition("_")
        if of_class not in OF_A_CLASS:
            return Mean.of_each(self._design, self._row_ratios(metric))
        if average == "micro" and self._questions[0][0].in_headline:
            return self.mean("accuracy")
        ratios, labeler = self._class_ratios(of_class), self.classes.labeler
        if average == "micro":
            hits, misses = (
                Unreviewed._make(sum_by_slot(labeler, one, self._labelers) for one in side)
                for side in (ratios.hits, ratios.misses)
            )
            pooled = ratios._replace(ratio=labeler[ratios.ratio], hits=hits, misses=misses)
            return Mean.of_each(self._design, pooled)
        return Mean(self._design, ratios, labeler, self._coefficients(average), self._labelers)

    def _coefficients(self, average: str) -> Floats:
        """Weigh each class equally within its question, and each question equally."""
        labeler, question, code = self.classes
        true, predicted = self.reviewed_by_class()
        if average == "positive":
            positives = [target.positive(found) for target, found in self._questions]
            is_in = code == np.array([-1 if one is None else one for one in positives])[question]
        elif average == "supported":
            is_in = true > 0
        else:
            is_in = (true + predicted > 0) & self._is_class
        matrix = labeler * len(self._questions) + question
        classes = sum_by_slot(matrix, is_in * 1.0, self._labelers * len(self._questions))
        questions = (classes > 0).reshape(self._labelers, -1).sum(axis=1)
        coefficients: Floats = is_in / np.maximum(classes[matrix] * questions[labeler], 1)
        return coefficients

    def _share_of_unmet_classes(self) -> Floats:
        """The share of each labeler's classes that the review never met, and so cannot judge."""
        true, predicted = self.reviewed_by_class()
        unmet, met = (
            sum_by_slot(self.classes.labeler, one * 1.0, self._labelers)
            for one in (self.is_listed & (true + predicted == 0), true > 0)
        )
        share: Floats = unmet / np.maximum(unmet + met, 1)
        return share

    @cached_property
    def _is_class(self) -> Mask:
        firsts = starts_of(np.array([len(one.ids) for one in self.members]))
        is_class = np.concatenate([one.is_class for one in self.members])
        found: Mask = is_class[firsts[self.classes.question] + self.classes.code]
        return found

    @cached_property
    def _ratings(self) -> Floats:
        target, found = self._questions[0]
        assert isinstance(target, RatingTarget)
        return target.numbers(found)

    @property
    def scale(self) -> float:
        """The largest error that a rating can have, on the scale as far as it was used."""
        return float(np.ptp(self._ratings[1:])) or 1.0

    def _row_ratios(self, metric: str) -> Ratios:
        """The mean credit of each labeler's answers."""
        reviewed, at, miss_size = self._reviewed, self._counted, 1.0
        truth, predicted = reviewed.truth[at], reviewed.predicted[at]
        if metric in ("mae", "rmse"):
            error = np.abs(self._ratings[truth] - self._ratings[predicted]) / self.scale
            credit = 1 - (error if metric == "mae" else error**2)
            miss_size = float(1 - credit.min(initial=1)) or 1.0
        elif metric == "jaccard":
            entries, count = self._entries, len(reviewed.row)
            both = sum_by_slot(entries.answer, entries.is_true * entries.is_predicted, count)
            either = np.bincount(entries.answer, minlength=count)
            credit = np.where(either > 0, both / np.maximum(either, 1), 1)[at]
        else:
            credit = (truth == predicted) * 1.0
        others = self._count(slice(None), self._unreviewed.labeler, self._labelers)
        ones = np.ones(len(at))
        return Ratios(at, reviewed.labeler[at], credit, ones, others, others, miss_size=miss_size)

    def _class_ratios(self, metric: str) -> Ratios:
        _, answer, ratio, is_true, is_predicted, giving, everything = self._entries
        both = is_true * is_predicted
        if metric == "precision":
            return Ratios(answer, ratio, both, is_predicted, giving, giving)
        if metric == "recall":
            return Ratios(answer, ratio, both, is_true, giving, everything.minus(giving))
        return Ratios(answer, ratio, 2 * both, is_true + is_predicted, giving, everything, 2)

    @cached_property
    def _entries(self) -> _ClassEntries:
        reviewed, unreviewed, questions = self._reviewed, self._unreviewed, len(self._questions)
        size = max(len(one.ids) for one in self.members)
        (true_at, true), (given_at, given), (other_at, other) = (
            self._expand(self._counted, reviewed.truth),
            self._expand(self._counted, reviewed.predicted),
            self._expand(np.arange(len(unreviewed.row)), unreviewed.predicted),
        )
        pairs = np.concatenate([true_at * size + true, given_at * size + given])
        keys, entry = number_keys(pairs, len(reviewed.row) * size)
        answer, code = np.divmod(keys, size)
        is_true, is_predicted = (
            np.bincount(side, minlength=len(keys)) * 1.0 for side in np.split(entry, [len(true)])
        )
        matrix, other_matrix = (
            one.labeler * questions + one.question for one in (reviewed, unreviewed)
        )
        owners = np.concatenate(
            [matrix[answer] * size + code, other_matrix[other_at] * size + other]
        )
        classes, ratio = number_keys(owners, self._labelers * questions * size)
        of_matrix, codes = np.divmod(classes, size)
        return _ClassEntries(
            ClassCodes(*np.divmod(of_matrix, questions), codes),
            *(answer, ratio[: len(keys)], is_true, is_predicted),
            giving=self._count(other_at, ratio[len(keys) :], len(classes)),
            everything=self._count(slice(None), other_matrix, self._labelers * questions).take(
                of_matrix
            ),
        )

    def _expand(self, at: Ints, codes: Ints) -> tuple[Ints, Ints]:
        """Give an entry for each class in these answers: the answer, and the class."""
        if not isinstance(self._questions[0][0], MultiAnswerTarget):
            return at, codes[at].astype(np.int64)
        index, classes = self.members[0].of(codes[at])
        return at[index], classes

    def _count(self, answers: Ints | slice, slots: Ints, size: int) -> Unreviewed:
        weight, times = self._unreviewed.weight[answers], self._unreviewed.times[answers]
        columns = (times, times * (weight == 0), times * weight)
        return Unreviewed._make(sum_by_slot(slots, column, size) for column in columns)


def members_of(target: Target, found: list[Spelling]) -> Members:
    """A question's classes. Unless it takes several answers, each answer is a set of one."""
    if isinstance(target, MultiAnswerTarget):
        return target.members(found)
    codes = np.arange(target.size(found))
    return Members(*target.classes(found), np.ones_like(codes), codes, target.averaged(found))
