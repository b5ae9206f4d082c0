"""Looking up, counting and narrowing codes, in one chunk and in many."""

import numpy as np
import pytest

from labelscore.labels.arrays import codes_among, count_codes, look_up, narrow

LENGTHS = [0, 300, 300_001]


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("table_type", [np.int8, np.int64])
def test_each_code_is_looked_up(length, table_type):
    codes = np.random.default_rng(0).integers(100, size=length, dtype=np.int8)
    table = np.arange(50, -50, -1, dtype=table_type)

    entries = look_up(table, codes)

    assert entries.dtype == table_type
    assert np.array_equal(entries, table[codes])


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("size", [1, 11, 128, 200])
@pytest.mark.parametrize("step", [1, 2])
def test_codes_of_one_byte_are_counted(length, size, step):
    rng = np.random.default_rng(0)
    codes = rng.integers(min(size, 128), size=length * step, dtype=np.int8)[::step]

    assert np.array_equal(count_codes(codes, size), np.bincount(codes, minlength=size))


def test_a_code_is_found_however_late_it_comes():
    codes = np.append(np.full(300_000, 2), [3, 4])

    assert codes_among(codes, [2, 4, 5], 6) == {2, 4}


@pytest.mark.parametrize(
    ("values", "width"),
    [([], 1), ([127, 64], 1), ([128], 2), ([-127, 5], 1), ([-1, 40_000], 4), ([2**31], 8)],
)
def test_values_take_the_narrowest_type(values, width):
    narrowed = narrow(np.array(values, np.int64))

    assert (narrowed.tolist(), narrowed.itemsize) == (values, width)
