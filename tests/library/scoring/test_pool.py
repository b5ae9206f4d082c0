"""Whether a labeler differs from all the others beyond chance."""

import numpy as np
import pytest
from scipy import stats

from labelscore.scoring.pool import versus_pool
from tests.support.scoring import team_project


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("most", [30, 2000, 200_000])
def test_verdicts_equal_scipys_exact_test_under_false_discovery_control(seed, most):
    rng = np.random.default_rng(seed)
    total = rng.integers(1, most, size=20)
    correct = rng.binomial(total, (0.7 + rng.normal(size=20) / most**0.5).clip(0, 1))
    draws = stats.hypergeom(total.sum(), correct.sum(), total)
    p_values = np.minimum(2 * np.minimum(draws.cdf(correct), draws.sf(correct - 1)), 1)
    direction = np.where(correct > draws.mean(), "better", "worse")
    expected = np.where(stats.false_discovery_control(p_values) <= 0.05, direction, "unclear")

    assert versus_pool(correct.astype(float), total.astype(float)) == expected.tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("correct", "total"),
    [([], []), ([3], [9]), ([5, 0], [5, 0]), ([9, 1], [9, 1]), ([0, 0], [1, 1])],
)
def test_with_no_pool_or_no_difference_it_is_unclear(correct, total):
    verdicts = versus_pool(np.array(correct, float), np.array(total, float))

    assert verdicts == ["unclear"] * len(total)


def test_the_pool_is_all_the_others_whatever_the_labeler_filter(scored):
    project = team_project(["a"] * 60, {"good": ["a"] * 60, "weak": ["a", "b"] * 30})

    assert [one.versus_pool for one in scored(project).by_labeler] == ["better", "worse"]
    assert scored(project, filters={"labeler": ["weak"]}).by_labeler[0].versus_pool == "worse"
