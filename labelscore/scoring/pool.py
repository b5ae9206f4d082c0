"""Testing each labeler's accuracy against that of all the others together, the pool.

SciPy has Fisher's test and this correction, but importing `scipy.stats` takes longer than most
scoring does, and every result needs them.
"""

from math import lgamma

import numpy as np

from labelscore.labels.arrays import Floats, Mask

FALSE_DISCOVERY_RATE = 0.05
# A tail is added up this many terms at a time, until a term is this small a part of it.
_TERMS_AT_ONCE, _NEGLIGIBLE = 32, 1e-12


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
    """Compute the hypergeometric chance of at least `hits` among `drawn` of all the labels."""
    misses, all_misses = drawn - hits, everything - all_hits
    term = np.exp(
        _log_choose(all_hits, hits)
        + _log_choose(all_misses, misses)
        - _log_choose(np.array([everything]), drawn)
    )
    tail = term.copy()
    # Each term of the hypergeometric distribution is a simple multiple of the one before.
    step = np.arange(_TERMS_AT_ONCE)[:, None]
    while len(at := (term > _NEGLIGIBLE * tail).nonzero()[0]):
        gained = (all_hits[at] - hits[at] - step).clip(0) * (misses[at] - step).clip(0)
        lost = (hits[at] + step + 1) * (all_misses[at] - misses[at] + step + 1)
        terms = term[at] * (gained / lost).cumprod(axis=0)
        tail[at] += terms.sum(axis=0)
        term[at] = terms[-1]
        step += _TERMS_AT_ONCE
    return tail


def _log_choose(n: Floats, k: Floats) -> Floats:
    return _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)


def _log_factorial(values: Floats) -> Floats:
    """Compute log(n!) for each value."""
    return np.fromiter(map(lgamma, (values + 1).tolist()), np.float64)


def _discoveries(p_values: Floats) -> Mask:
    """Mark the p-values that are significant under Benjamini and Hochberg's method."""
    ordered = np.sort(p_values)
    allowed = FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / len(ordered)
    found: Mask = p_values <= ordered[ordered <= allowed].max(initial=-1)
    return found
