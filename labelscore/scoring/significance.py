"""The test behind `versus_pool`, and its correction for testing many labelers.

SciPy has Fisher's test and this correction, but importing `scipy.stats` takes longer than most
scoring does, and every result needs them.
"""

from math import lgamma

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask, starts_of, sum_by_slot

FALSE_DISCOVERY_RATE = 0.05
# A tail is added up this many terms at a time, until a term is this small a part of it.
_TERMS_AT_ONCE, _NEGLIGIBLE = 32, 1e-12
# Drawing from this many times as many labels is as good as drawing with replacement.
_ENDLESS = 1e4


def stratified_test(
    who: Ints, stratum: Ints, right: Floats, counted: Floats, size: int
) -> tuple[Floats, Ints]:
    """Test whether each of `size` labelers is right more or less often than the others.

    The arguments have an entry for each labeler in each stratum. If all are alike, a labeler's
    right labels in a stratum are a draw without replacement from everyone's, as in the
    Cochran-Mantel-Haenszel test. Its normal approximation fails for a crowd's few labels each, so
    the sum over the strata is held against a hypergeometric distribution with the same mean and
    at least the same variance. With one stratum, this is Fisher's exact test.

    Returns:
        The two-sided p-values, with NaN for a labeler who has nobody to be tested against, and
        the sign of each labeler's lead.
    """
    all_right, everything = (np.bincount(stratum, one)[stratum] for one in (right, counted))
    is_compared = (counted > 0) & (counted < everything)
    p_values = np.where(sum_by_slot(who, is_compared, size) > 0, 1.0, np.nan)
    # Where all are right, or all wrong, there is nothing to learn.
    telling = is_compared & (all_right > 0) & (all_right < everything)
    who, right, counted = who[telling], right[telling], counted[telling]
    all_right, everything = all_right[telling], everything[telling]
    rate = all_right / everything
    spread = counted * rate * (1 - rate)
    variance = spread * (everything - counted) / (everything - 1)
    sums = np.array(
        [sum_by_slot(who, one, size) for one in (right, counted, counted * rate, spread, variance)]
    )
    tested = (sums[1] > 0).nonzero()[0]
    right, drawn, expected, spread, variance = sums[:, tested]

    is_ahead = right > expected
    # The lower tail of right labels is the upper tail of wrong ones.
    hits = np.where(is_ahead, right, drawn - right)
    rate = np.where(is_ahead, expected, drawn - expected) / drawn
    # This population has the strata's mean correction for drawing without replacement, and is
    # large enough to hold what was drawn.
    correction = variance / spread
    population = np.maximum.reduce(
        [
            np.where(
                correction < 1 - 1 / _ENDLESS,
                (drawn - correction) / np.maximum(1 - correction, 1 / _ENDLESS),
                drawn * _ENDLESS,
            ),
            hits / rate,
            (drawn - hits) / (1 - rate),
        ]
    )
    p_values[tested] = np.minimum(2 * _upper_tail(hits, drawn, rate * population, population), 1)
    sign = np.zeros(size, np.int64)
    sign[tested] = np.where(is_ahead, 1, -1)
    return p_values, sign


def discoveries(p_values: Floats, family: Ints) -> Mask:
    """Mark the p-values that are significant by Benjamini and Hochberg's method, in each family.

    A NaN is no test.
    """
    if not np.count_nonzero(p_values <= FALSE_DISCOVERY_RATE):
        return np.zeros(len(p_values), np.bool_)
    tested = (~np.isnan(p_values)).nonzero()[0]
    order = tested[np.lexsort((p_values[tested], family[tested]))]
    sizes = np.bincount(family[tested], minlength=int(family.max(initial=0)) + 1)
    rank = np.arange(1, len(order) + 1) - starts_of(sizes)[family[order]]
    passed = order[p_values[order] <= FALSE_DISCOVERY_RATE * rank / sizes[family[order]]]
    largest = np.full(len(sizes), -1.0)
    np.maximum.at(largest, family[passed], p_values[passed])
    found: Mask = p_values <= largest[family]
    return found


def _upper_tail(hits: Floats, drawn: Floats, all_hits: Floats, everything: Floats) -> Floats:
    """Compute the hypergeometric chance of at least `hits` among `drawn` of all the labels."""
    misses, all_misses = drawn - hits, everything - all_hits
    totals, chosen = np.array([[all_hits, all_misses, everything], [hits, misses, drawn]])
    ways_to_hit, ways_to_miss, ways_to_draw = _log_choose(totals, chosen)
    term: Floats = np.exp(ways_to_hit + ways_to_miss - ways_to_draw)
    tail = term.copy()
    # Each term of the hypergeometric distribution is a simple multiple of the one before.
    step = np.arange(_TERMS_AT_ONCE)[:, None]
    while len(at := (term > _NEGLIGIBLE * tail).nonzero()[0]):
        hits_left, misses_left = all_hits[at] - hits[at] - step, misses[at] - step
        gained = np.maximum(hits_left, 0) * np.maximum(misses_left, 0)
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
    return np.fromiter(map(lgamma, (values + 1).ravel().tolist()), np.float64).reshape(values.shape)
