"""Questions that are answered with a number."""

import random

import pytest
from scipy import stats
from sklearn import metrics as sklearn

from tests.support.scoring import row_project, team_project, warned


def rated(truth, answers):
    return row_project(truth, answers, type="rating")


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("scale", [range(-2, 11), [step / 7 for step in range(60)]])
def test_scores_equal_scipys_and_scikit_learns(scored, seed, scale):
    rng = random.Random(seed)
    truth = rng.choices([*scale, None], k=40)
    labelers = {name: rng.choices([*scale, None], k=40) for name in "ab"}

    [found] = scored(team_project(truth, labelers, type="rating")).ratings

    checks = [(found.scores, truth * 2, labelers["a"] + labelers["b"])]
    checks += [(one.scores, truth, labelers[one.id]) for one in found.by_labeler]
    for scores, *sides in checks:
        pair = list(zip(*(row for row in zip(*sides, strict=True) if None not in row), strict=True))
        kappa = None
        if isinstance(scale, range):
            kappa = sklearn.cohen_kappa_score(*pair, weights="quadratic", labels=list(scale))
        assert scores.model_dump(exclude={"correct"}) == pytest.approx(
            {
                "total": len(pair[0]),
                "mae": sklearn.mean_absolute_error(*pair),
                "rmse": sklearn.root_mean_squared_error(*pair),
                "pearson": stats.pearsonr(*pair).statistic,
                "spearman": stats.spearmanr(*pair).statistic,
                "quadratic_kappa": kappa,
                "bias": (sum(pair[1]) - sum(pair[0])) / len(pair[0]),
            }
        )


def test_a_side_with_one_number_has_no_correlation(scored):
    scores = scored(rated([0.1, 0.1, 0.1], [1, 2, 3])).ratings[0].scores

    assert (scores.pearson, scores.spearman) == (None, None)
    assert scored(rated([3, 3], [3, 3])).ratings[0].scores.quadratic_kappa is None


def test_a_number_is_one_rating_however_it_is_written(scored):
    scores = scored(rated([4, 3.5, 10, 0], ["4.0", "3,5", " 1e1", "-0"])).ratings[0].scores

    assert (scores.correct, scores.total) == (4, 4)


@pytest.mark.parametrize("junk", ["refused", "inf", "1e999", "1,000", True, {"a": 1}, [1, 2]])
def test_what_is_no_number_is_left_out_with_a_warning(scored, junk):
    result = scored(rated([1, 2], [1, junk]))

    assert warned(result) == {"unreadable_answer": 1}
    assert (result.ratings[0].scores.total, result.by_labeler[0].coverage) == (1, 0.5)


def test_words_can_be_mapped_and_cleaned_into_numbers(scored):
    result = scored(rated([5, 4], ["great", "Rating: **4**"]), map="great=5", clean_answers=True)

    assert result.ratings[0].scores.correct == 2


def test_the_plot_shows_a_harsh_rater(scored):
    [found] = scored(rated([2, 2, 10], [1, 2, 7])).ratings

    assert [tuple(dict(cell).values()) for cell in found.cells] == [
        (2, 1, 1),
        (2, 2, 1),
        (10, 7, 1),
    ]
    steps = [tuple(dict(step).values()) for step in found.by_labeler[0].per_rating]
    assert steps == [(2, 2, 1.5, 0.5), (10, 1, 7, 3)]
    assert found.rounded_to is None


def test_the_plot_of_a_fine_scale_is_rounded(scored):
    [found] = scored(rated(list(range(101)), list(range(101)))).ratings

    assert found.rounded_to == 5
    assert [cell.truth for cell in found.cells] == list(range(0, 101, 5))
    assert sum(cell.count for cell in found.cells) == 101
