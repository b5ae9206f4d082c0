"""Dividing rows into strata, within which the reviewed ones can be taken for a random sample.

Only which rows are reviewed is looked at, and never what the reviewer found. The rows are first
split into parts wherever the share reviewed changes along a signal, as at the edge of "the 500
least confident". Each part is then divided by the cells that `sample` draws in.
"""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.lottery import was_drawn
from labelscore.analysis.review.signals import CELLS, Signal, Signals
from labelscore.analysis.review.unreviewed import LEAST_MOVED
from labelscore.labels.arrays import Floats, Ints, Mask, narrow

# A stratum needs this many reviewed rows to show a variance. One with fewer joins its neighbour.
FEWEST_REVIEWED = 2
# How often a simple random sample may be taken for an uneven one, by each of the three tests.
_FALSE_ALARMS = 0.001
_TREND_DEVIATIONS = 3.29
# Neighbouring cuts give nearly the same test, so a scan counts as no more tests than this.
_INDEPENDENT_CUTS = 50
# A chi-squared of one degree of freedom exceeds x about this many times as often as exp(-x / 2).
_TAIL = 0.2
_DEEPEST = 8


class Strata(NamedTuple):
    """The strata of some rows. Each lies within one part."""

    # For each row.
    part: Ints
    stratum: Ints
    # For each stratum.
    rows: Ints
    reviewed: Ints
    # The names of the signals that the review clearly followed. Empty if it is like the rest.
    followed: list[str]


def stratify(signals: Signals, rows: Ints, is_reviewed: Mask) -> Strata:
    """Stratify these rows. `is_reviewed` and the results have an entry for each of them."""
    part, followed = split_by_review(signals, rows, is_reviewed)
    cell = part * CELLS + signals.cell[rows]
    parts = int(part.max(initial=0)) + 1
    stratum = _merged(np.bincount(cell[is_reviewed], minlength=parts * CELLS))[cell]
    sizes = np.bincount(stratum)
    reviewed = np.bincount(stratum[is_reviewed], minlength=len(sizes))
    moved = np.abs(sizes / max(len(rows), 1) - reviewed / max(reviewed.sum(), 1)).sum() / 2
    if moved < LEAST_MOVED:
        followed = []
    elif not followed and (
        _has_trend(signals.rank[rows], is_reviewed)
        or was_drawn(rows, is_reviewed, stratum, _FALSE_ALARMS)
    ):
        followed = [signals.all[0].name]
    return Strata(part, stratum, sizes, reviewed, followed)


def split_by_review(signals: Signals, rows: Ints, is_reviewed: Mask) -> tuple[Ints, list[str]]:
    """Split the rows in two, again and again, at the cut that best tells the reviewed ones.

    Returns each row's part, and the names of the signals that were cut.
    """
    part = np.zeros(len(rows), np.int64)
    if is_reviewed.all() or not is_reviewed.any():
        return part, []
    binned = [_binned(signal, rows, is_reviewed) for signal in signals.all]
    followed, parts = [], 1
    waiting = [(np.arange(len(rows)), 0)]
    while waiting:
        members, depth = waiting.pop()
        seen = members[is_reviewed[members]]
        if depth == _DEEPEST or len(seen) in (0, len(members)):
            continue
        cuts = [_best_cut(signal, members, seen) for signal in binned]
        best = int(np.argmax([evidence for evidence, _ in cuts]))
        evidence, is_left = cuts[best]
        if evidence > 2 * log(_TAIL * len(binned) / _FALSE_ALARMS):
            goes_left = is_left[binned[best].values[members].astype(np.int64)]
            part[members[goes_left]] = parts
            parts += 1
            followed += binned[best].name.split(" and ")
            waiting += [(members[goes_left], depth + 1), (members[~goes_left], depth + 1)]
    return part, list(dict.fromkeys(followed))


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


def _has_trend(rank: Floats, is_reviewed: Mask) -> bool:
    """Whether the reviewed rows are more or less doubtful than a random sample would be.

    This rank-sum test notices a gradual lean, which no single cut shows in a small review.
    """
    rows, reviewed = len(rank), int(np.count_nonzero(is_reviewed))
    if reviewed in (0, rows) or not np.ptp(rank):
        return False
    deviation = sqrt(rank.var() * (rows - reviewed) / (reviewed * (rows - 1)))
    return bool(abs(rank[is_reviewed].mean() - rank.mean()) > _TREND_DEVIATIONS * deviation)


def _merged(reviewed: Ints) -> Ints:
    """Give each cell of each part a stratum, by joining neighbours until enough are reviewed."""
    strata, count = [], 0
    for cells in reviewed.reshape(-1, CELLS).tolist():
        so_far = 0
        for place, own in enumerate(cells):
            strata.append(count)
            so_far += own
            if so_far >= FEWEST_REVIEWED and sum(cells[place + 1 :]) >= FEWEST_REVIEWED:
                so_far, count = 0, count + 1
        count += 1
    return np.array(strata, np.int64)
