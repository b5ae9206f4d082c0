"""Where is a labeler clearly worse than elsewhere? A test of every slice of the metadata.

Each label has a loss: 1 if it is wrong, or for a rating its distance from the reviewer's. A slice's
losses are held against the labeler's on the field's other values, by the likelihood-ratio test of
two shares. Labels of one row or document tend to be wrong together, so each count is first divided
by its design effect (Rao and Scott). Bonferroni's correction allows for all the slices tried.
"""

from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from labelscore.analysis.bootstrap.resampling import LEVEL
from labelscore.analysis.describer import Describer
from labelscore.analysis.scopes import Scope, scopes_of
from labelscore.analysis.slice_sums import Sums, sum_slices
from labelscore.errors import quote
from labelscore.labels.arrays import Floats, Ints
from labelscore.labels.metadata import NO_VALUE
from labelscore.models.findings import WeakSlice
from labelscore.models.metrics import METRICS
from labelscore.models.results import Filters, Named
from labelscore.report.columns import metric_column
from labelscore.report.wording import counted, in_sentence
from labelscore.scoring.scored_run import ScoredRun

# A slice, and the rest, need this many labels to be tried.
_FEWEST_LABELS = 5
# On a large project any difference is beyond chance. It must also be this much more loss.
_LEAST_RATIO = 1.1


class WeakSlices(NamedTuple):
    """The slices on which a labeler is clearly worse, clearest first, and how many were tried."""

    weak: list[WeakSlice]
    tried: int


class _FieldTests(NamedTuple):
    """One field's slices, with an entry for each labeler and value."""

    scope: Scope
    field: str
    labeler: Ints
    value: Ints
    labels: Floats
    loss: Floats
    loss_elsewhere: Floats
    # How many standard deviations worse the slice is than the rest.
    z: Floats


def weak_slices(
    scored_run: ScoredRun, filters: Filters, fields: list[str] | None = None
) -> WeakSlices:
    """Test each labeler on each value of these metadata fields, or of all that have few values.

    Where no labeler's quality depends on the metadata, nothing is found 19 times in 20. A run
    without metadata costs nothing, and any other takes one pass over its labels.
    """
    values = {
        field.name: list(field.values)
        for field in scored_run.metadata_fields
        if field.values and len(field.values) > 1 and (not fields or field.name in fields)
    }
    if not values:
        return WeakSlices([], 0)
    scopes = scopes_of(scored_run, scored_run.selector.select(filters))
    trials = [trial for scope in scopes for trial in _test_fields(scored_run, scope, [*values])]
    tried = sum(len(trial.z) for trial in trials)
    bar = NormalDist().inv_cdf(1 - (1 - LEVEL) / max(tried, 1))
    labelers = Describer(scored_run).labelers
    found = [
        (trial.z[at], _describe(trial, int(at), labelers[trial.labeler[at]], values[trial.field]))
        for trial in trials
        for at in np.flatnonzero(
            (trial.z > bar) & (trial.loss >= _LEAST_RATIO * trial.loss_elsewhere)
        )
    ]
    return WeakSlices([weak for _, weak in sorted(found, key=lambda one: -one[0])], tried)


def _test_fields(scored_run: ScoredRun, scope: Scope, fields: list[str]) -> Iterator[_FieldTests]:
    by_field, largest = sum_slices(scored_run, scope, fields)
    for field, (keys, sums) in by_field.items():
        value, labeler = np.divmod(keys, len(scored_run.counts.labelers))
        has_value = value != NO_VALUE
        yield _test(
            scope, field, labeler[has_value], value[has_value], sums[:, has_value], largest or 1
        )


def _test(
    scope: Scope, field: str, labeler: Ints, value: Ints, sums: Floats, largest: float
) -> _FieldTests:
    totals = np.stack([np.bincount(labeler, row)[labeler] for row in sums])
    tried = np.minimum(sums[0], totals[0] - sums[0]) >= _FEWEST_LABELS
    whole, inside, outside = (Sums(*one[:, tried]) for one in (totals, sums, totals - sums))
    mean = whole.loss / whole.labels
    # These are the variance of one label's loss, and the covariance of two in one cluster.
    variance = whole.square / whole.labels - mean**2
    residuals = whole.loss_loss - 2 * mean * whole.labels_loss + mean**2 * whole.labels_labels
    covariance = (residuals - variance * whole.labels) / np.maximum(
        whole.labels_labels - whole.labels, 1
    )
    # A few far misses can make a small slice look bad. This is 1 where losses are all 0 or 1.
    tail = whole.cube * whole.loss / np.maximum(whole.square**2, 1e-24)

    def as_trials(side: Sums) -> tuple[Floats, Floats]:
        """Convert sums to the effective numbers of independent trials and of failures."""
        spread = variance + covariance.clip(0) * (side.labels_labels / side.labels - 1)
        weight = mean * (largest - mean) / np.maximum(spread * tail, 1e-12)
        return side.labels * weight, side.loss / largest * weight

    z = _excess(*as_trials(inside), *as_trials(outside))
    loss, elsewhere = (side.loss / side.labels for side in (inside, outside))
    return _FieldTests(
        scope, field, labeler[tried], value[tried], inside.labels, loss, elsewhere, z
    )


def _excess(
    trials: Floats, failures: Floats, other_trials: Floats, other_failures: Floats
) -> Floats:
    """Compute the root of the G statistic with Yates's correction, or 0 if the first is better."""
    share = (failures + other_failures) / np.maximum(trials + other_trials, 1e-12)
    expected = np.stack([trials, other_trials, trials, other_trials]) * np.stack(
        [share, share, 1 - share, 1 - share]
    )
    excess = (failures - expected[0] - 0.5).clip(0)
    observed = (expected + excess * np.array([[1], [-1], [-1], [1]])).clip(1e-12)
    terms = observed * np.log(observed / expected.clip(1e-12))
    z: Floats = np.sqrt(2 * terms.sum(axis=0).clip(0))
    return z


def _describe(trial: _FieldTests, at: int, labeler: Named, values: list[str]) -> WeakSlice:
    scope, value, labels = trial.scope, values[trial.value[at] - 1], int(trial.labels[at])
    metric = scope.metrics[0]
    score, elsewhere = (
        1 - loss if METRICS[metric].higher_is_better else loss
        for loss in (float(trial.loss[at]), float(trial.loss_elsewhere[at]))
    )
    show, on = metric_column(metric).show, f" on {scope.subject}" if scope.subject else ""
    return WeakSlice(
        id=f"{trial.field}={value}",
        field=trial.field,
        value=value,
        labeler=labeler,
        question=scope.question,
        metric=metric,
        labels=labels,
        score=score,
        elsewhere=elsewhere,
        message=(
            f"{quote(labeler.name)} is clearly worse{on} where {quote(trial.field)} is "
            f"{quote(value)}: {in_sentence(metric)} {show(score)} on {counted(labels, 'label')}, "
            f"against {show(elsewhere)} elsewhere."
        ),
    )
