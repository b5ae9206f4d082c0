from collections import Counter

import numpy as np
import pytest

from labelscore.labels.arrays import number_keys, sum_by_key

# Summed in place, sorted with their indexes packed in, and too wide for that.
pytestmark = [
    pytest.mark.parametrize("space", [50, 2**40, 2**62]),
    pytest.mark.parametrize("size", [0, 300]),
]


def some_keys(space, size):
    rng = np.random.default_rng(0)
    return rng.choice([space - 1, *rng.integers(space, size=30)], size), rng.integers(1, 9, size)


def test_weights_add_up_by_key(space, size):
    keys, weights = some_keys(space, size)

    for given, repeated in [(None, keys), (weights, keys.repeat(weights))]:
        found = zip(*sum_by_key(keys, space, given), strict=True)
        assert list(found) == sorted(Counter(repeated).items())


def test_keys_are_numbered_in_order(space, size):
    keys, _ = some_keys(space, size)

    distinct, places = number_keys(keys, space)

    assert (list(distinct), list(distinct[places])) == (sorted(set(keys)), list(keys))
