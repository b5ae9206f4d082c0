"""Pairing spans that share some text."""

from typing import NamedTuple

import numpy as np

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, concatenate, ints, ranges


class Side(NamedTuple):
    """One side's unpaired spans, in order of version, start, end and class id."""

    version: Ints
    start: Ints
    end: Ints
    classes: Ints


def pair_overlapping(truth: Side, predicted: Side) -> tuple[Ints, Ints]:
    """Indexes of the spans that pair, one to one.

    Equal classes pair first. Within that, the span that ends first takes the partner that ends
    first, which leaves the most text for the spans after it.
    """
    # Versions are laid end to end on one line, so spans of different ones never overlap.
    width = int(max(truth.end.max(initial=0), predicted.end.max(initial=0))) + 1
    truth_start, truth_end = (truth.version * width + at for at in (truth.start, truth.end))
    start, end = (predicted.version * width + at for at in (predicted.start, predicted.end))
    outer_truth, inner_predicted = _starting_within(truth_start, truth_end, start)
    outer_predicted, inner_truth = _starting_within(start + 1, end, truth_start)
    left = concatenate([outer_truth, inner_truth])
    right = concatenate([inner_predicted, outer_predicted])

    differ = truth.classes[left] != predicted.classes[right]
    order = np.lexsort((right, end[right], left, truth_end[left], differ))
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for one, other in zip(left[order].tolist(), right[order].tolist(), strict=True):
        if one not in partners and other not in taken:
            partners[one] = other
            taken.add(other)
    return ints(partners), ints(partners.values())


def _starting_within(start: Ints, end: Ints, other_starts: Ints) -> tuple[Ints, Ints]:
    firsts = other_starts.searchsorted(start)
    counts = other_starts.searchsorted(end) - firsts
    if counts.sum() > limits.OVERLAPS:
        raise InputError(
            f"Spans overlap in more than the limit of {limits.OVERLAPS:,} ways in a few "
            "documents. Match them exactly instead."
        )
    return np.arange(len(start)).repeat(counts), ranges(firsts, counts)
