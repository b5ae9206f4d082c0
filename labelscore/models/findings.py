"""What is worked out from a run beyond its scores. docs/analyses.md describes each."""

from typing import Literal

from labelscore.models.contract import Contract
from labelscore.models.metrics import Metric
from labelscore.models.results import (
    Class,
    Filters,
    MatrixKind,
    Named,
    ResultWarning,
    Run,
    Scores,
    on_request,
)

SpanError = Literal["wrong_class", "wrong_boundary", "both", "missed", "spurious"]
# What the labelers did where they agree against the reviewer. For spans, the strongest is first.
SuspectKind = Literal["other_class", "added", "other_boundary", "left_out"]
Outcome = Literal["a_better", "b_better", "not_distinguishable", "too_little_data"]
# A metric, "coverage", or METRIC:CLASS.
Gated = str


class MatrixName(Named):
    """A question or a label set."""

    kind: MatrixKind


class Position(Contract):
    """A stretch of a document's text, counted in code points. The end is excluded."""

    start: int
    end: int


class Excerpt(Contract):
    """A row's text, or a span's with what surrounds it. An ellipsis marks a cut."""

    before: str
    text: str
    after: str
    # What `text` was cut from. It is there only if `text` was cut.
    full_text: str | None = on_request()


class Place(Contract):
    """Where an item is: a row for a question, a position for a label set."""

    # The place in words, such as "d1, row 3, tone". Ids are added where two names are alike.
    title: str = ""
    document: Named
    matrix: MatrixName
    # Rows count from 1. `row_id` is the source's own id for the row, if it has one.
    row: int | None
    row_id: str | None
    # Where two spans meet by overlap, it covers both.
    position: Position | None
    # Null where the source had no text, or the text was not stored.
    excerpt: Excerpt | None


class Span(Position):
    """A span's position, and its text if that was stored."""

    text: str | None


class Item(Place):
    """A labeler's label beside the reviewer's. It adds one to a cell of a matrix."""

    labeler: Named
    truth: Class
    predicted: Class
    # Null for a question, and for the side that has no span.
    truth_span: Span | None
    predicted_span: Span | None


class Items(Contract):
    """A page of items, in the project's order."""

    total: int
    offset: int
    items: list[Item]


class Suspect(Place):
    """An item where most labelers agree with each other against the reviewer."""

    kind: SuspectKind = "other_class"
    truth: Class
    suggested: Class
    # Null for a question, and for the side that has no span.
    truth_span: Span | None = None
    suggested_span: Span | None = None
    agreeing: list[Named]
    # How many labelers had the item, and how many of them sided with the reviewer.
    labelers: int
    with_reviewer: int


class Suspects(Contract):
    """A page of suspects, with the strongest first."""

    total: int
    offset: int
    items: list[Suspect]
    # How many there are of each kind, whichever kind is listed.
    by_kind: dict[SuspectKind, int] = {}
    # How many items had the two labelers that a suspect takes. With 0, nothing was checked.
    checked: int = 0
    summary: str = ""
    # Only the run's warnings that change the conclusion.
    warnings: list[ResultWarning] = []


class SpanCounts(Contract):
    """How many spans are of each kind when they are paired by overlap."""

    correct: int
    wrong_class: int
    wrong_boundary: int
    both: int
    missed: int
    spurious: int


class NamedSpanCounts(Named):
    """The span counts of one label set or one labeler."""

    counts: SpanCounts


class SpanBreakdown(Contract):
    """Span errors by kind. Spans are paired by overlap here, whatever the run's `match`."""

    overall: SpanCounts
    # How many errors each kind is in the run's scores. They add up to the spans' total - correct.
    in_scores: dict[SpanError, int] = {}
    by_label_set: list[NamedSpanCounts]
    by_labeler: list[NamedSpanCounts]


class Errors(Items):
    """A page of errors, with what they add up to."""

    # Null where no label set is selected, or only one cell or kind is asked for.
    span_breakdown: SpanBreakdown | None
    # How many labels the selection compares. With 0, nothing was checked.
    checked: int = 0
    summary: str = ""
    # Only the run's warnings that change the conclusion.
    warnings: list[ResultWarning] = []


class Difference(Contract):
    """A's score less B's. The interval and the p-value are null with too little data."""

    difference: float | None
    interval: tuple[float, float] | None
    p_value: float | None


class ComparedLabeler(Named):
    # On the items that both had.
    scores: Scores
    # The other's errors on items that this one got right.
    only_right: Items


class MovedClass(Class):
    matrix: MatrixName
    support: int
    a_f1: float
    b_f1: float
    difference: float


class PairedComparison(Contract):
    project: Named
    run: Run
    filters: Filters
    a: ComparedLabeler
    b: ComparedLabeler
    # What both had, of what is resampled: rows for questions, documents for label sets.
    rows: int
    documents: int
    # The score that the outcome and the verdict are about.
    metric: Metric
    outcome: Outcome
    verdict: str
    differences: dict[Metric, Difference]
    # The classes whose F1 differs, largest difference first.
    classes: list[MovedClass]
    warnings: list[ResultWarning]


class RankedLabeler(Named):
    # Equal scores share a rank. Null with nothing counted.
    rank: int | None
    score: float | None
    # This labeler as A against the next as B, on the items that both had. Null for the last.
    against_next: Outcome | None
    p_value: float | None


class Ranking(Contract):
    metric: Metric
    labelers: list[RankedLabeler]


class Shortfall(Contract):
    # Null where there is no labeler to test.
    labeler: Named | None
    metric: Gated | None
    found: float | None
    required: float | None
    message: str


class Gate(Contract):
    passed: bool
    thresholds: dict[Gated, float]
    shortfalls: list[Shortfall]
    tested: list[Named] = []
    # One sentence that gives the outcome and names whom it is about.
    summary: str = ""
    # What did not fail the gate but should be known, such as a skipped column. A sentence each.
    notes: list[str] = []


class LabelerChange(Named):
    """One labeler's scores in two runs."""

    # Null in the run that does not have the labeler.
    before: Scores | None
    after: Scores | None


class Changes(Contract):
    """What changed from one run to a later one."""

    since: Run
    # Null where the filters select nothing in the earlier run.
    before: Scores | None
    after: Scores
    # Only those that were added or removed, or whose scores changed.
    labelers: list[LabelerChange]
    documents_added: int
    documents_removed: int
    # In the documents that both runs have: answers that differ, and spans added, gone or reclassed.
    reviewer_labels_changed: int = 0
    # The names of the options that differ.
    options: list[str]


class RunChanges(Run):
    """A run, with what changed since the one before it."""

    scores: Scores
    # Null for the earliest run that is kept.
    changes: Changes | None
