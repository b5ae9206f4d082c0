"""Finding where the share of rows that is reviewed changes along a signal."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.signals import Signal
from labelscore.labels.arrays import Floats, Ints, Mask, narrow

# How often a test may find a pattern in a simple random sample.
FALSE_ALARMS = 0.001
# Neighbouring cuts give nearly the same test, so a scan counts as no more tests than this.
_INDEPENDENT_CUTS = 50
# A chi-squared of one degree of freedom exceeds x about this many times as often as exp(-x / 2).
_TAIL = 0.2
_DEEPEST = 8


class Cut(NamedTuple):
    """A rule that moves some rows of a part into a new one, whose number is the next free one."""

    part: int
    # The signal's place among those that were tried.
    signal: int
    # The rows that move have values up to this one, or else are of these classes.
    moved: float | Ints


def apply_cuts(cuts: Sequence[Cut], signals: Sequence[Signal]) -> Ints:
    """Find the part of each row that has these signals."""
    part = np.zeros(len(signals[0].values), np.int64)
    for new, cut in enumerate(cuts, 1):
        members = (part == cut.part).nonzero()[0]
        values = signals[cut.signal].values[members]
        moves = values <= cut.moved if isinstance(cut.moved, float) else np.isin(values, cut.moved)
        part[members[moves]] = new
    return part


def names_of(cuts: Sequence[Cut], signals: Sequence[Signal]) -> list[str]:
    """Name the signals that were cut, each once."""
    names = (name for cut in cuts for name in signals[cut.signal].name.split(" and "))
    return list(dict.fromkeys(names))


def split_by_review(
    signals: Sequence[Signal], rows: Ints, is_reviewed: Mask
) -> tuple[Ints, list[Cut]]:
    """Split the rows in two, again and again, at the cut that best tells the reviewed ones.

    Returns each row's part, and the cuts that make those parts.
    """
    part = np.zeros(len(rows), np.int64)
    if is_reviewed.all() or not is_reviewed.any():
        return part, []
    binned = [_binned(signal, rows, is_reviewed) for signal in signals]
    made: list[Cut] = []
    waiting = [(np.arange(len(rows)), 0)]
    while waiting:
        members, depth = waiting.pop()
        seen = members[is_reviewed[members]]
        if depth == _DEEPEST or len(seen) in (0, len(members)):
            continue
        cuts = [_best_cut(signal, members, seen) for signal in binned]
        best = int(np.argmax([evidence for evidence, _ in cuts]))
        evidence, is_left = cuts[best]
        if evidence > 2 * log(_TAIL * len(binned) / FALSE_ALARMS):
            goes_left = is_left[binned[best].values[members].astype(np.int64)]
            moved = _moved(signals[best], rows[members], goes_left, is_reviewed[members])
            made.append(Cut(int(part[members[0]]), best, moved))
            part[members[goes_left]] = len(made)
            waiting += [(members[goes_left], depth + 1), (members[~goes_left], depth + 1)]
    return part, made


def _moved(signal: Signal, rows: Ints, goes_left: Mask, is_reviewed: Mask) -> float | Ints:
    """Describe the values that go left. Those between the sides join the one with less review."""
    values = signal.values[rows]
    if not signal.is_ordered:
        return np.unique(values[goes_left]).astype(np.int64)
    if is_reviewed[goes_left].mean() > is_reviewed[~goes_left].mean():
        return float(values[goes_left].max())
    return float(np.nextafter(float(values[~goes_left].min()), -np.inf))


def _binned(signal: Signal, rows: Ints, is_reviewed: Mask) -> Signal:
    """Give each value of a reviewed row a bin, and each gap between them another.

    The best cut never lies within a gap, so a million rows need few more bins than the review has.
    """
    values = signal.values[rows]
    if values.dtype.kind != "f":
        return signal._replace(values=values)
    edges = np.unique(values[is_reviewed])
    below = edges.searchsorted(values)
    is_edge = edges[np.minimum(below, len(edges) - 1)] == values
    return signal._replace(values=narrow(2 * below + is_edge))


def _best_cut(signal: Signal, members: Ints, seen: Ints) -> tuple[float, Mask]:
    """Find the evidence for a signal's best cut, and the bins on one side of it.

    The evidence is the likelihood ratio statistic, less Bonferroni's penalty for the cuts tried.
    """
    bins = signal.values
    sizes = np.bincount(bins[members])
    reviewed = np.bincount(bins[seen], minlength=len(sizes))
    order, is_left = sizes.nonzero()[0], np.zeros(len(sizes), np.bool_)
    if len(order) < 2:
        return -np.inf, is_left
    if signal.is_ordered:
        tried = np.log(np.full(len(order) - 1, min(len(order) - 1, _INDEPENDENT_CUTS)))
    else:
        order = order[np.argsort(reviewed[order] / sizes[order], kind="stable")]
        # Any other group of as many classes could have been the first.
        taken = np.arange(1, len(order))
        tried = np.log((len(order) + 1 - taken) / taken).cumsum() + log(len(taken))
    left, left_seen = sizes[order].cumsum(), reviewed[order].cumsum()
    split = _log_likelihood(left_seen, left)
    split += _log_likelihood(left_seen[-1] - left_seen, left[-1] - left)
    evidence = 2 * (split[:-1] - split[-1] - tried)
    is_left[order[: evidence.argmax() + 1]] = True
    return float(evidence.max()), is_left


def _log_likelihood(reviewed: Ints, rows: Ints) -> Floats:
    def x_log_x(count: Ints) -> Floats:
        product: Floats = np.log(np.maximum(count, 1.0)) * count
        return product

    return x_log_x(reviewed) + x_log_x(rows - reviewed) - x_log_x(rows)
