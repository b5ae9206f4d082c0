"""What is worked out from a run beyond its scores. docs/analyses.md describes each."""

from typing import Literal

from labelscore.models.contract import Contract
from labelscore.models.metrics import Metric
from labelscore.models.results import Class, Filters, MatrixKind, Named, ResultWarning, Run, Scores

SpanError = Literal["wrong_class", "wrong_boundary", "both", "missed", "spurious"]
Outcome = Literal["a_better", "b_better", "not_distinguishable", "too_little_data"]
Gated = Metric | Literal["coverage"]


class MatrixName(Named):
    kind: MatrixKind


class Position(Contract):
    """In code points of the document's text, end excluded."""

    start: int
    end: int


class Excerpt(Contract):
    """A row's text, or a span's with what surrounds it. An ellipsis marks a cut."""

    before: str
    text: str
    after: str


class Place(Contract):
    """Where an item is: a row for a question, a position for a label set."""

    document: Named
    matrix: MatrixName
    # From 1, and the source's own id for the row if it has one.
    row: int | None
    row_id: str | None
    # Where two spans meet by overlap, it covers both.
    position: Position | None
    # Null where the source had no text, or the text was not stored.
    excerpt: Excerpt | None


class Span(Position):
    text: str | None


class Item(Place):
    """One count of one cell."""

    labeler: Named
    truth: Class
    predicted: Class
    # Null for a question, and for the side that has no span.
    truth_span: Span | None
    predicted_span: Span | None


class Items(Contract):
    """A page, in the project's order."""

    total: int
    offset: int
    items: list[Item]


class Suspect(Place):
    """An item where most labelers agree with each other against the reviewer."""

    truth: Class
    suggested: Class
    agreeing: list[Named]
    # How many labelers had the item, and how many of them sided with the reviewer.
    labelers: int
    with_reviewer: int


class Suspects(Contract):
    """A page, strongest first."""

    total: int
    offset: int
    items: list[Suspect]


class SpanCounts(Contract):
    """Spans paired by overlap, whatever the run's `match`."""

    correct: int
    wrong_class: int
    wrong_boundary: int
    both: int
    missed: int
    spurious: int


class NamedSpanCounts(Named):
    counts: SpanCounts


class SpanBreakdown(Contract):
    overall: SpanCounts
    by_label_set: list[NamedSpanCounts]
    by_labeler: list[NamedSpanCounts]


class Errors(Items):
    # Null where no label set is selected, or only one cell or kind is asked for.
    span_breakdown: SpanBreakdown | None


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
    # Null in the run that does not have the labeler.
    before: Scores | None
    after: Scores | None


class Changes(Contract):
    """From one run to a later one."""

    since: Run
    # Null where the filters select nothing in the earlier run.
    before: Scores | None
    after: Scores
    # Only those that were added or removed, or whose scores changed.
    labelers: list[LabelerChange]
    documents_added: int
    documents_removed: int
    # The names of the options that differ.
    options: list[str]


class RunChanges(Run):
    scores: Scores
    # Null for the earliest run that is kept.
    changes: Changes | None
