"""What a gate found when it held a labeler against a baseline."""

from labelscore.models.contract import Contract
from labelscore.models.metrics import AnyMetric
from labelscore.models.results import Named


class PassedOver(Named):
    """An earlier version that did not become the baseline."""

    reason: str


class BaselineTest(Contract):
    """One labeler against their baseline, on the items that both had."""

    labeler: Named
    # For `previous`, this is the version that it stood for.
    baseline: Named
    # If that is a version, the job that brought it.
    baseline_job_id: int | None = None
    # Null unless it is about a question that is scored apart, such as a rating.
    question: Named | None
    metric: AnyMetric
    score: float | None
    baseline_score: float | None
    # The labeler's score less the baseline's, so 0.02 is 2 points. Null if they share no item.
    difference: float | None
    # These two are null with too little data. The interval is at 95%.
    interval: tuple[float, float] | None
    p_value: float | None
    margin: float
    passed: bool
    message: str
    # The latest of the versions between the baseline and this one, oldest first.
    passed_over: list[PassedOver] = []
