import numpy as np
import pytest

from labelscore.analysis.bootstrap.buckets import Buckets
from labelscore.analysis.bootstrap.counters import CellCounters, ClassCounters, tabulate
from labelscore.analysis.bootstrap.resampling import Resamples
from labelscore.analysis.bootstrap.samples import Sample, Sampler
from labelscore.models.metrics import metrics_in
from labelscore.models.results import Filters
from tests.support.analysis import mixed_project, rows_project

METRICS = metrics_in("matrices")


def bucketed(scored_run):
    sampler = Sampler(scored_run, scored_run.selector.select(Filters()))
    whole = Sample.join(list(sampler.blocks()))
    buckets = Buckets(sampler, [whole])
    [(_, bucket)] = buckets.assign([whole])
    return sampler, whole._replace(unit=bucket), buckets.draws()[:, :50]


def test_counting_by_class_gives_the_results_own_scores(evaluated):
    scored_run = evaluated(mixed_project(), block_bytes=4000)
    sampler, sample, _ = bucketed(scored_run)
    counters = ClassCounters(sampler)

    found = counters.score(Resamples(tabulate(counters, sample)), ["total", "correct", *METRICS])

    scores = {name: None if np.isnan(values[0]) else values[0] for name, values in found.items()}
    assert scores == pytest.approx(dict(scored_run.result().scores))


def test_counting_by_class_and_by_cell_agree_on_resamples_that_lose_classes(evaluated):
    truth, answers = np.random.default_rng(0).integers(40, size=(2, 60)).tolist()
    sampler, sample, draws = bucketed(
        evaluated(rows_project(truth, model=truth[:30] + answers[30:]))
    )

    by_class, by_cell = (
        counters.score(Resamples(weighted=tabulate(counters, sample), weights=draws), METRICS)
        for counters in (ClassCounters(sampler), CellCounters(sampler))
    )

    for metric in METRICS:
        assert by_class[metric] == pytest.approx(by_cell[metric], nan_ok=True)
