"""The lowest confidence at which labels can be accepted unseen, with a promise that holds.

Trying many thresholds and keeping the best would break the promise, so they are tested in an order
that is fixed before any label is known to be right (Learn then Test; Angelopoulos and others,
2021). The order runs from the highest threshold down, and each test is an exact binomial one.

The first tests rest on few labels, so one early error could end the search. The 5% of risk is
therefore shared among a few starting points, and a test that passes hands its share to the next
(the fallback procedure; Wiens, 2003).
"""

from math import ceil, floor, log, log2
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from labelscore.analysis.confidence.calibration import tie_ends
from labelscore.labels.arrays import Floats, Ints, Mask, run_starts

RISK = 0.05
_THRESHOLDS = 200
_MOST_STARTS = 5
# An estimate of the labels needed allows for bad luck up to this many standard deviations.
_BAD_LUCK = 0.84
_GROWTHS = np.geomspace(1.05, 1000, 100)


class Candidates(NamedTuple):
    """Thresholds from the highest down, and the labels at or above each."""

    threshold: Floats
    accepted: Ints
    errors: Ints
    # How many of the accepted labels tell as much as one independent label does.
    design_effect: Floats


def candidates(confidence: Floats, is_wrong: Mask, unit: Ints) -> Candidates:
    """Choose thresholds at even steps through labels that are sorted by falling confidence.

    Labels of one unit, such as the spans of one document, may be right or wrong together.
    """
    # Equal confidences are accepted together, so a step ends where a run of them does.
    run_ends = tie_ends(confidence)
    steps = np.ceil(np.linspace(0, len(confidence), _THRESHOLDS + 1)[1:]) - 1
    last = np.unique(run_ends[run_ends.searchsorted(steps)])
    accepted, errors = last + 1, is_wrong.cumsum()[last]
    thresholds = np.array([plain_threshold(confidence, index) for index in last.tolist()])
    return Candidates(thresholds, accepted, errors, _design_effect(is_wrong, unit, last))


def lowest_safe(found: Candidates, precision: float) -> int | None:
    """Find the index of the lowest threshold whose labels are right this often, or None."""
    return _search(found.accepted, found.errors, found.design_effect, precision)


def labels_needed(found: Candidates, precision: float) -> int | None:
    """Estimate how many more labels would give a threshold. None if more are unlikely to help."""
    # Half an error is added, since a few labels with none do not show that there will be none.
    expected = found.errors + 0.5
    for growth in _GROWTHS.tolist():
        errors = found.errors + (growth - 1) * expected
        errors += _BAD_LUCK * np.sqrt((growth - 1) * expected * found.design_effect)
        if _search(growth * found.accepted, errors, found.design_effect, precision) is not None:
            return ceil(float(growth - 1) * int(found.accepted[-1]))
    return None


def fewest_labels(precision: float, risk: float = RISK) -> int:
    """Count the labels that it takes to promise this precision, if every one of them is right."""
    return ceil(log(risk) / log(precision))


def _search(
    accepted: Ints | Floats, errors: Ints | Floats, design_effect: Floats, precision: float
) -> int | None:
    size, wrong = accepted / design_effect, np.minimum(errors, accepted) / design_effect
    # This is the chance of so few errors if the labels were right only as often as was asked.
    p_values = np.where(wrong < size, betainc(size - wrong, wrong + 1, precision), 1)
    lowest, risk = None, 0.0
    for index, share in enumerate(_shares_of_risk(accepted, precision).tolist()):
        risk += share
        if risk and p_values[index] <= risk:
            lowest = index
        else:
            risk = 0
    return lowest


def _shares_of_risk(accepted: Ints | Floats, precision: float) -> Floats:
    """Share the risk among the starting thresholds, from the number of labels alone."""
    labels = float(accepted[-1])
    starts = min(max(floor(log2(labels / fewest_labels(precision))), 1), _MOST_STARTS)
    first = fewest_labels(precision, RISK / starts)
    sizes = np.geomspace(first, max(first, labels / 2), starts)
    at = np.minimum(accepted.searchsorted(sizes), len(accepted) - 1)
    return np.bincount(at, minlength=len(accepted)) * (RISK / starts)


def _design_effect(is_wrong: Mask, unit: Ints, last: Ints) -> Floats:
    """Estimate the design effect of errors that cluster by unit, up to each index in `last`.

    Few errors say little of how they cluster, so one unit that is wholly wrong is added to those
    seen. With no error at all, each unit then counts as a single label.
    """
    if np.bincount(unit).max() == 1:
        return np.ones(len(last))
    wrong = is_wrong.astype(np.int64)
    labels_before, errors_before = _before_in_unit(unit, np.ones_like(wrong), wrong)
    # These are sums over the units of labels squared, errors squared, and labels times errors.
    labels_squared = (2 * labels_before + 1).cumsum()[last]
    errors_squared = (wrong * (2 * errors_before + 1)).cumsum()[last]
    products = (errors_before + wrong * (labels_before + 1)).cumsum()[last]

    labels = last + 1
    rate = wrong.cumsum()[last] / labels
    unit_size = labels_squared / labels
    variance = errors_squared - 2 * rate * products + rate**2 * labels_squared
    effect: Floats = (variance + unit_size**2) / (labels * rate * (1 - rate) + unit_size)
    return effect.clip(1, unit_size)


def _before_in_unit(unit: Ints, *columns: Ints) -> list[Ints]:
    """Sum each column, for each label, over the earlier labels of the same unit."""
    order = unit.argsort(kind="stable")
    firsts = run_starts(unit[order])
    lengths = np.diff(firsts, append=len(unit))
    sums = []
    for column in columns:
        before = column[order].cumsum() - column[order]
        sums.append(np.empty_like(column))
        sums[-1][order] = before - before[firsts].repeat(lengths)
    return sums


def plain_threshold(confidence: Floats, index: int) -> float:
    """Find the number with the fewest decimals that accepts just the labels up to `index`."""
    lowest = float(confidence[index])
    rejected = float(confidence[index + 1]) if index + 1 < len(confidence) else -np.inf
    for decimals in range(2, 16):
        nearest = round(lowest, decimals)
        rounded = nearest if nearest <= lowest else round(nearest - 10**-decimals, decimals)
        if rounded > rejected:
            return rounded
    return lowest
