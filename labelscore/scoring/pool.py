"""Whether each labeler's accuracy differs from all the others' beyond chance."""

from collections.abc import Callable
from math import erfc, lgamma, sqrt

import numpy as np

from labelscore.labels.arrays import Floats, Mask

FALSE_DISCOVERY_RATE = 0.05
# Up to this standard deviation a tail is added up exactly, from this many of its terms.
_WIDEST_EXACT, _TERMS = 30, 200


def versus_pool(correct: Floats, total: Floats) -> list[str]:
    """Judge each labeler "better", "worse" or "unclear" from their right and counted labels.

    Each is tested against the rest by Fisher's exact test, with the smaller tail doubled, and the
    tests are corrected by Benjamini and Hochberg's method.
    """
    verdicts = np.full(len(total), "unclear")
    all_correct, all_total = correct.sum(), total.sum()
    tested = ((total > 0) & (total < all_total)).nonzero()[0]
    if len(tested):
        correct, total = correct[tested], total[tested]
        is_ahead = correct * all_total > all_correct * total
        # The lower tail of right labels is the upper tail of wrong ones.
        hits = np.where(is_ahead, correct, total - correct)
        all_hits = np.where(is_ahead, all_correct, all_total - all_correct)
        differs = _discoveries(2 * _upper_tail(hits, total, all_hits, all_total))
        verdicts[tested[differs]] = np.where(is_ahead, "better", "worse")[differs]
    return list(verdicts.tolist())


def _upper_tail(hits: Floats, drawn: Floats, all_hits: Floats, everything: float) -> Floats:
    """The chance of at least these hits among so many labels drawn from all of them."""
    misses, all_misses = drawn - hits, everything - all_hits
    first = np.exp(
        _log_choose(all_hits, hits)
        + _log_choose(all_misses, misses)
        - _log_choose(np.array([everything]), drawn)
    )
    step = np.arange(min(_TERMS, misses.max()))[:, None]
    gained = np.maximum(all_hits - hits - step, 0) * np.maximum(misses - step, 0)
    ratios = gained / ((hits + step + 1) * (all_misses - misses + step + 1))
    exact = first * (1 + ratios.cumprod(axis=0).sum(axis=0))

    share = all_hits / everything
    spread = np.sqrt(drawn * share * (1 - share) * (everything - drawn) / (everything - 1))
    distance = (hits - 0.5 - drawn * share) / np.maximum(spread, _WIDEST_EXACT)
    return np.where(spread <= _WIDEST_EXACT, exact, _each(erfc, distance / sqrt(2)) / 2)


def _log_choose(n: Floats, k: Floats) -> Floats:
    return _each(lgamma, n + 1) - _each(lgamma, k + 1) - _each(lgamma, n - k + 1)


def _each(function: Callable[[float], float], values: Floats) -> Floats:
    """SciPy has these functions for arrays, but importing it takes longer than most scoring."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.fromiter(map(function, distinct.tolist()), np.float64)[places]


def _discoveries(p_values: Floats) -> Mask:
    ordered = np.sort(p_values)
    allowed = FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / len(ordered)
    found: Mask = p_values <= ordered[ordered <= allowed].max(initial=-1)
    return found
