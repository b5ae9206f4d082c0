"""Pairing spans that share some text."""

from bisect import bisect_left, insort
from typing import NamedTuple

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, concatenate, ints


class Side(NamedTuple):
    """One side's unpaired spans, in order of version, start, end and class id."""

    version: Ints
    start: Ints
    end: Ints
    classes: Ints

    def take(self, spans: Ints) -> "Side":
        """Only these spans."""
        return Side._make(column[spans] for column in self)


def pair_overlapping(truth: Side, predicted: Side, limit: int | None) -> tuple[Ints, Ints]:
    """Indexes of the spans that pair, one to one. More overlaps than `limit` are an error.

    Equal classes pair first. Within that, the span that ends first takes the partner that ends
    first, which leaves the most text for the spans after it.
    """
    if limit and _Sweep(truth, predicted).overlaps > limit:
        raise InputError(
            f"Spans overlap in more than the limit of {limit:,} ways in a few "
            "documents. Match them exactly instead."
        )
    left, right = _Sweep(*_apart_by_class(truth, predicted)).pair()
    other_truth = np.delete(np.arange(len(truth.start)), left)
    other_predicted = np.delete(np.arange(len(predicted.start)), right)
    more_left, more_right = _Sweep(truth.take(other_truth), predicted.take(other_predicted)).pair()
    return (
        concatenate([left, other_truth[more_left]]),
        concatenate([right, other_predicted[more_right]]),
    )


def _apart_by_class(truth: Side, predicted: Side) -> tuple[Side, Side]:
    """Renumber the versions so that only spans of the same class can overlap."""
    version = concatenate([truth.version, predicted.version])
    classes = concatenate([truth.classes, predicted.classes])
    _, apart = np.unique(version * (classes.max(initial=0) + 1) + classes, return_inverse=True)
    size = len(truth.version)
    return truth._replace(version=apart[:size]), predicted._replace(version=apart[size:])


class _Sweep:
    """A sweep line over the true spans in order of end, which never lists every overlap."""

    def __init__(self, truth: Side, predicted: Side) -> None:
        # Versions are laid end to end on one line, so spans of different ones never overlap.
        width = int(max(truth.end.max(initial=0), predicted.end.max(initial=0))) + 1
        truth_start, truth_end = (truth.version * width + at for at in (truth.start, truth.end))
        start, end = (predicted.version * width + at for at in (predicted.start, predicted.end))
        self._truth_by_end = truth_end.argsort(kind="stable")
        self._by_start, self._by_end = start.argsort(kind="stable"), end.argsort(kind="stable")
        # For each true span: how many predicted ones start before its end, and end by its start.
        self._started = start[self._by_start].searchsorted(truth_end[self._truth_by_end])
        self._ended = end[self._by_end].searchsorted(truth_start[self._truth_by_end], "right")
        self.overlaps = int((self._started - self._ended).sum())

    def pair(self) -> tuple[Ints, Ints]:
        # A predicted span goes by its place in order of end.
        arriving = self._by_end.argsort()[self._by_start].tolist()
        meets = self._started > self._ended
        columns = (self._truth_by_end, self._started, self._ended)
        free: list[int] = []
        partners: dict[int, int] = {}
        arrived = 0
        for span, started, ended in zip(*(one[meets].tolist() for one in columns), strict=True):
            for place in arriving[arrived:started]:
                insort(free, place)
            arrived = started
            if (first := bisect_left(free, ended)) < len(free):
                partners[span] = free.pop(first)
        return ints(partners), self._by_end[ints(partners.values())]
