"""A gate's thresholds against the estimates, where the reviewed rows are not like the rest.

The estimate itself must meet the threshold, as a plain score must. But a review can be so thin
that the estimate means little, so its interval must not reach far past the threshold either.
"""

from collections.abc import Iterator, Sequence

from labelscore.analysis.review import wording
from labelscore.analysis.review.estimating import as_estimates
from labelscore.analysis.review.review import NOT_FOR_SPANS, Review
from labelscore.analysis.review.scores import NOT_ESTIMATED
from labelscore.analysis.verdicts.thresholds import against_threshold, meets
from labelscore.errors import InputError, quote
from labelscore.models.estimates import Estimate
from labelscore.models.findings import Check, Gated
from labelscore.models.metrics import METRICS
from labelscore.models.results import Class, Named
from labelscore.report.columns import metric_column
from labelscore.report.estimates import in_words
from labelscore.scoring.selection import Selection

# How far the interval's worse end may miss a threshold, as a share of the score's range.
_TOLERANCE = 0.05


def score_checks(
    review: Review,
    selection: Selection,
    labelers: Sequence[Named],
    metric: str,
    required: float,
    what: str,
) -> Iterator[Check]:
    """Test one score of each labeler. `what` names it in a sentence."""
    if metric in NOT_ESTIMATED:
        raise InputError(wording.not_estimated(metric))
    if review.selection.matrices != selection.matrices:
        raise InputError(
            "The reviewed rows are not like the rest, so their scores must be estimated. "
            f"{NOT_FOR_SPANS} Test each apart, with --question or --label-set."
        )
    estimator = review.estimator(selection.matrices)
    scores = as_estimates(estimator.estimate(metric), estimator.is_mostly_known)
    tolerance = _TOLERANCE * (1 if METRICS[metric].unit == "percent" else estimator.scale)
    for labeler in labelers:
        code = review.scored_run.selector.labelers.require(labeler.id)
        yield _check(labeler, metric, scores[code], required, what, tolerance)


def class_checks(
    review: Review,
    matrix: int,
    class_: Class,
    labelers: Sequence[Named],
    gated: Gated,
    required: float,
    what: str,
) -> Iterator[Check]:
    """Test one score of each labeler on one class of a question."""
    estimator = review.estimator([matrix])
    owners, _, codes = estimator.classes
    intervals = estimator.by_class(gated.partition(":")[0])
    scores, ids = (
        as_estimates(intervals, estimator.is_mostly_known[owners]),
        estimator.members[0].ids,
    )
    own = {
        owner: score
        for owner, code, score in zip(owners.tolist(), codes.tolist(), scores, strict=True)
        if (ids[code] or None) == class_.id
    }
    for labeler in labelers:
        code = review.scored_run.selector.labelers.require(labeler.id)
        score = own.get(code, Estimate(value=None, low=0, high=1))
        yield _check(labeler, gated, score, required, what, _TOLERANCE)


def _check(
    labeler: Named, gated: Gated, score: Estimate, required: float, what: str, tolerance: float
) -> Check:
    metric = gated.partition(":")[0]
    column, name = metric_column(metric), quote(labeler.name)
    worse_end, sign = (score.low, 1) if METRICS[metric].higher_is_better else (score.high, -1)
    if score.value is None:
        passed = meets(metric, worse_end, required)
        message = f"The review shows only that {name} has {what} {in_words(score, column)}."
        is_open = not passed
    else:
        is_met = meets(metric, score.value, required)
        passed = is_met and meets(metric, worse_end + sign * tolerance, required)
        message = (
            f"{name} has an estimated {what} {against_threshold(metric, score.value, required)} "
            f"(95% interval {column.show((score.low, score.high))})."
        )
        is_open = is_met and not passed
    if is_open:
        message += f" That is too unsure to pass {column.show(required)}. {wording.TOP_UP}"
    return Check(
        labeler=labeler,
        metric=gated,
        found=score.value,
        required=required,
        message=message,
        passed=passed,
    )
