"""Which rows `sample` draws."""

import numpy as np
import pytest

import labelscore
from tests.support.reviews import GeneratedModel, drawn

MODEL = GeneratedModel(4000)


def test_doubtful_rows_are_likelier_and_every_stratum_has_some():
    places = np.argsort(MODEL.least_confident)[drawn(MODEL.reviewed([]), 400)]

    by_tenth = np.bincount(places // 400)

    assert len(set(places)) == 400
    assert by_tenth[0] > 2 * by_tenth[5:].mean()
    assert by_tenth.min() > 10
    assert abs(np.corrcoef(places, np.arange(400))[0, 1]) < 0.15


def test_the_same_seed_gives_the_same_rows_and_the_file_shows_no_answer():
    evaluation = MODEL.reviewed([])
    sample = evaluation.sample(50)

    assert drawn(evaluation, 50).tolist() == drawn(evaluation, 50, seed=0).tolist()
    assert set(drawn(evaluation, 50)) != set(drawn(evaluation, 50, seed=1))
    assert [one.id for one in sample.items] == sample.to_arrow()["id"].to_pylist()[:10]
    assert sample.to_arrow().column_names == ["id", "reviewer"]
    assert sample.to_arrow()["reviewer"].null_count == 50


def test_a_top_up_goes_where_the_review_is_missing():
    before = MODEL.least_confident[:300]

    rows = drawn(MODEL.reviewed(before), 200)

    [model] = MODEL.reviewed([*before, *rows]).estimate().labelers
    assert (model.reviewed, model.unknown) == (500, 0)
    assert model.low <= MODEL.accuracy <= model.high


def test_a_rare_class_gets_enough_rows_for_its_own_scores():
    predicted = np.array(["fraud"] * 50 + ["fine"] * 4950)

    rows = drawn(labelscore.score_answers(None, predicted), 400)

    assert np.count_nonzero(rows < 50) == 30


@pytest.mark.parametrize("size", [1, 2, 7, 3999, 5000])
def test_any_size_is_drawn_exactly(size):
    assert len(set(drawn(MODEL.reviewed([]), size))) == min(size, 4000)


def test_a_margin_is_reached_and_takes_fewer_rows_after_a_first_review():
    first = drawn(MODEL.reviewed([]), 200)

    more = drawn(MODEL.reviewed(first), margin=0.025)

    [model] = MODEL.reviewed([*first, *more]).estimate().labelers
    assert max(model.accuracy - model.low, model.high - model.accuracy) <= 0.025
    assert 200 + len(more) < 0.7 * len(drawn(MODEL.reviewed([]), margin=0.025))
    assert not len(drawn(MODEL.reviewed([*first, *more]), margin=0.05))


def test_a_size_and_a_margin_together_are_refused():
    with pytest.raises(labelscore.InputError, match="not both"):
        MODEL.reviewed([]).sample(10, margin=0.1)


def test_a_whole_review_leaves_nothing_to_draw():
    assert "nothing to draw" in MODEL.reviewed(range(4000)).sample(10).summary
