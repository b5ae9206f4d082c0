"""Dividing rows into strata, within which the reviewed ones can be taken for a random sample.

Only which rows are reviewed is looked at, and never what the reviewer found. The rows are first
split into parts wherever the share reviewed changes along a signal, as at the edge of "the 500
least confident". Each part is then divided by the cells that `sample` draws in.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.cuts import FALSE_ALARMS, names_of, split_by_review
from labelscore.analysis.review.lottery import find_lottery
from labelscore.analysis.review.signals import CELLS, Signal, Signals
from labelscore.analysis.review.surplus import find_surplus
from labelscore.analysis.review.unreviewed import LEAST_MOVED
from labelscore.labels.arrays import Floats, Ints, Mask

# A stratum needs this many reviewed rows to show a variance. One with fewer joins its neighbour.
FEWEST_REVIEWED = 2
# A simple random sample leans by this many standard deviations as often as `FALSE_ALARMS`.
_TREND_DEVIATIONS = 3.29


class Strata(NamedTuple):
    """The strata of some rows. Each lies within one part."""

    # For each row.
    part: Ints
    stratum: Ints
    # Whether it is reviewed and yet stands for no other row. See `surplus.py`.
    is_surplus: Mask
    # For each stratum. The surplus is not among the reviewed.
    rows: Ints
    reviewed: Ints
    # The names of the signals that the review clearly followed. Empty if it is like the rest.
    followed: list[str]


def stratify(signals: Signals, rows: Ints, is_reviewed: Mask) -> Strata:
    """Stratify these rows. `is_reviewed` and the results have an entry for each of them."""

    def divided(by: list[Signal]) -> tuple[Ints, Ints, list[str]]:
        part, cuts = split_by_review(by, rows, is_reviewed)
        cell, parts = part * CELLS + signals.cell[rows], int(part.max(initial=0)) + 1
        cells = np.bincount(cell[is_reviewed], minlength=parts * CELLS)
        return part, merge_cells(cells)[cell], names_of(cuts, by)

    part, stratum, followed = divided(signals.all)
    lottery = find_lottery(keys := signals.key[rows], is_reviewed, stratum, FALSE_ALARMS)
    is_surplus = np.zeros_like(is_reviewed)
    if lottery is not None:
        # `sample` drew these rows, and it may have been given a filter.
        if signals.groups:
            part, stratum, followed = divided([*signals.all, *signals.groups])
        is_surplus = find_surplus(keys, is_reviewed, stratum, lottery, FEWEST_REVIEWED)
    sizes = np.bincount(stratum)
    reviewed = np.bincount(stratum[is_reviewed & ~is_surplus], minlength=len(sizes))
    has_surplus = bool(is_surplus.any())
    is_unexplained = not (followed or has_surplus)
    if is_unexplained and (lottery is not None or has_trend(signals.rank[rows], is_reviewed)):
        followed = [signals.all[0].name]
    followed = clearly_followed(followed, sizes, reviewed, has_surplus=has_surplus)
    return Strata(part, stratum, is_surplus, sizes, reviewed, followed)


def clearly_followed(
    found: list[str], sizes: Ints, reviewed: Ints, *, has_surplus: bool
) -> list[str]:
    """Keep the signals that the tests found only if weighting these strata would matter."""
    if has_surplus:
        return [*found, "chance of being drawn"]
    moved = np.abs(sizes / max(sizes.sum(), 1) - reviewed / max(reviewed.sum(), 1)).sum() / 2
    return found if moved >= LEAST_MOVED else []


def has_trend(rank: Floats, is_reviewed: Mask) -> bool:
    """Whether the reviewed rows are more or less doubtful than a random sample would be.

    This rank-sum test notices a gradual lean, which no single cut shows in a small review.
    """
    rows, reviewed = len(rank), int(np.count_nonzero(is_reviewed))
    if reviewed in (0, rows) or not np.ptp(rank):
        return False
    deviation = sqrt(rank.var() * (rows - reviewed) / (reviewed * (rows - 1)))
    return bool(abs(rank[is_reviewed].mean() - rank.mean()) > _TREND_DEVIATIONS * deviation)


def merge_cells(reviewed: Ints) -> Ints:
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
