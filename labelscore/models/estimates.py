"""The rows chosen for review, and the scores that a review of a part gives for the whole."""

from labelscore.models.contract import Contract
from labelscore.models.findings import AnalysisResult
from labelscore.models.metrics import AnyMetric, Section
from labelscore.models.results import Class, Named, ResultWarning


class SampledItem(Contract):
    """One answer to ask of the reviewer. Nothing in it shows what the labelers said."""

    id: str
    document: Named
    question: Named
    # Null where the source had no text, or the text was not stored.
    text: str | None


class Sample(AnalysisResult):
    """The rows to review, in random order. A row has an item for each unreviewed question."""

    summary: str
    # What it assumes, and what to do with it.
    notes: list[str]
    seed: int
    # How many rows were drawn, of how many, and how many of those are reviewed already.
    size: int
    rows: int
    reviewed: int
    # One page of the `total` items.
    total: int
    offset: int
    items: list[SampledItem]
    warnings: list[ResultWarning]


class Estimate(Contract):
    """A score on all the items, reviewed or not, with its 95% interval."""

    # Null where the review says too little: nothing bears on it, or many items are unknown.
    value: float | None
    low: float
    high: float


class ClassEstimate(Class):
    """A labeler's scores on one class of one question."""

    question: Named
    # How many of the labeler's reviewed items the reviewer gave this class.
    reviewed: int
    precision: Estimate
    recall: Estimate
    f1: Estimate


class LabelerEstimate(Named):
    """A labeler's scores on all their items. An item is a row's answer to one question."""

    # By the main score. Null for one whose work is reviewed too little.
    rank: int | None
    items: int
    reviewed: int
    # The items in strata with no review. The intervals allow for all being right, or all wrong.
    unknown: int
    # The share of answers that equal the reviewer's, with its 95% interval.
    accuracy: float | None
    low: float
    high: float
    main: Estimate
    # The main score less the leader's. Null for the leader, and where either has no estimate.
    against_leader: Estimate | None
    classes: list[ClassEstimate]


class Estimates(AnalysisResult):
    """Each labeler's scores on all the items, from a review of some."""

    verdict: str
    section: Section
    main_metric: AnyMetric
    # That score for all the labelers together.
    main: Estimate
    # The best comes first.
    labelers: list[LabelerEstimate]
    # How many rows there are, how many are reviewed, and in how many strata.
    rows: int
    reviewed: int
    strata: int
    # What the review clearly followed, such as "confidence". Empty if it is like the other rows.
    followed: list[str]
    # What it rests on, and what it assumes.
    notes: list[str]
    warnings: list[ResultWarning]
