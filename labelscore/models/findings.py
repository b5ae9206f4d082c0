"""What is worked out from a run beyond its scores. docs/analyses.md describes each."""

from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict

from labelscore.models.baselines import BaselineTest
from labelscore.models.contract import Contract
from labelscore.models.metrics import AnyMetric, Section
from labelscore.models.results import (
    Class,
    ClassScores,
    Filters,
    MatrixKind,
    MultiAnswerScores,
    Named,
    RatingScores,
    ResultWarning,
    Run,
    Scores,
    SliceScores,
    on_request,
)

SpanError = Literal["wrong_class", "wrong_boundary", "both", "missed", "spurious"]
# What the labelers did where they agree against the reviewer. For spans, the strongest is first.
SuspectKind = Literal["other_class", "added", "other_boundary", "left_out"]
Outcome = Literal["a_better", "b_better", "not_distinguishable", "too_little_data"]
# A metric, "coverage", or METRIC:CLASS.
Gated = str
AnyScores = Scores | MultiAnswerScores | RatingScores
SCORE_MODELS: dict[Section, type[AnyScores]] = {
    "matrices": Scores,
    "multi_answer": MultiAnswerScores,
    "ratings": RatingScores,
}


class MatrixName(Named):
    """A question or a label set."""

    kind: MatrixKind


class LeftOut(Contract):
    """Something that the filters select and an analysis did not use."""

    what: Literal["questions", "labelers", "items"]
    # The questions and label sets, or the labelers. For items, the labelers who lack them.
    ids: list[str]
    message: str


class Covered(Contract):
    """What an analysis used, and what it left out and why."""

    summary: str
    filters: Filters
    matrices: list[MatrixName]
    labelers: list[Named]
    left_out: list[LeftOut]

    @property
    def sentences(self) -> list[str]:
        """The summary, then a sentence for each thing that was left out."""
        return [self.summary, *(one.message for one in self.left_out)]


class AnalysisResult(Contract):
    """The base of every analysis's result."""

    # Null only in a stored gate from before this field, or one that joins several gates.
    covered: Covered | None = None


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
    # What files and corrections call it: the row's id or a stand-in, or a span's document's id.
    id: str = ""
    document: Named
    matrix: MatrixName
    # Rows count from 1. `row_id` is the source's own id for the row, if it has one.
    row: int | None
    row_id: str | None
    # In a table with no ids, the row that a spreadsheet shows, which counts the header and blanks.
    file_row: int | None = on_request()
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


class Page(Contract):
    """Part of a list of `total` items, starting at `offset`."""

    total: int
    offset: int
    items: Sequence[Contract]


class Items(Page):
    """A page of items, in the project's order."""

    items: list[Item]


class Suspect(Place):
    """An item where the labelers agree against the reviewer, or a lone one is confident."""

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
    # That the reviewer's label is wrong, by the labelers alone. It is the consensus's, or a lone
    # labeler's own confidence, or for spans the share of the votes.
    probability: float


class Suspects(Page, AnalysisResult):
    """A page of suspects, with the strongest first."""

    items: list[Suspect]
    # How many there are of each kind, whichever kind is listed.
    by_kind: dict[SuspectKind, int] = {}
    # How many items had two labelers, or one with a confidence. With 0, nothing was checked.
    checked: int = 0
    # How many more there would be, if corrections had not confirmed their ground truth.
    settled: int = 0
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


class Errors(Items, AnalysisResult):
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
    """One of two labelers, on the items that both had."""

    scores: AnyScores
    # The other's errors on items that this one got right.
    only_right: Items


class MovedClass(Class):
    """A class on which two labelers' F1 differs."""

    matrix: MatrixName
    support: int
    a_f1: float
    b_f1: float
    difference: float
    # Who finds more of the class beyond chance, allowing for how many classes were tried.
    clearly_better: Literal["a", "b"] | None = None


class MoreToReview(Contract):
    """An estimate of how many more reviewed items would let a comparison decide."""

    rows: int
    documents: int


class PairedComparison(AnalysisResult):
    """Whether labeler A is better than labeler B."""

    project: Named
    run: Run
    filters: Filters
    a: ComparedLabeler
    b: ComparedLabeler
    # What both had, of what is resampled: rows for questions, documents for label sets.
    rows: int
    documents: int
    # Set where only one of those two is enough. The scores and the verdict are then of that one.
    only: Literal["rows", "documents"] | None = None
    # The score that the outcome and the verdict are about.
    metric: AnyMetric
    # The selection's main score, which is `metric` unless another was asked for.
    main_metric: AnyMetric = "supported_f1"
    # Whether the scores and differences are estimates for all the rows, from an uneven review.
    is_estimated: bool = False
    outcome: Outcome
    verdict: str
    # Null where the comparison decides, and where no likely amount of reviewing would.
    more_to_review: MoreToReview | None = None
    differences: dict[AnyMetric, Difference]
    # The largest difference comes first.
    classes: list[MovedClass]
    warnings: list[ResultWarning]


class RankedLabeler(Named):
    """A labeler's place. In each outcome this labeler is A, on the items that both had."""

    # Equal scores share a rank. Null with nothing counted, or with too few labels to rank.
    rank: int | None
    score: float | None
    # How many labels the score rests on.
    labels: int = 0
    # Null for the last.
    against_next: Outcome | None
    p_value: float | None
    # Null for the leader. `b_better` means that the leader is better.
    against_leader: Outcome | None = None


class Ranking(AnalysisResult):
    """The labelers, best first."""

    metric: AnyMetric
    # The selection's main score, which is `metric` unless another was asked for.
    main_metric: AnyMetric = "supported_f1"
    labelers: list[RankedLabeler]
    # Who leads, and who cannot be told from them.
    verdict: str = ""
    # Only the run's warnings that change the conclusion.
    warnings: list[ResultWarning] = []


class Shortfall(Contract):
    """One reason for which a gate fails."""

    # Null where it is about no labeler that could be tested.
    labeler: Named | None
    metric: Gated | None
    found: float | None
    # Against a baseline, this is the baseline's score.
    required: float | None
    message: str


class Check(Shortfall):
    """One thing that a gate tested."""

    passed: bool


class Gate(AnalysisResult):
    """Whether every selected labeler is good enough."""

    passed: bool
    thresholds: dict[Gated, float]
    shortfalls: list[Shortfall]
    tested: list[Named] = []
    # One sentence that gives the outcome and names whom it is about.
    summary: str = ""
    # All that was tested, whether it passed or not.
    checks: list[Check] = []
    # Each labeler against their baseline, with the difference and its interval.
    baselines: list[BaselineTest] = []
    # What got worse than the baseline beyond chance, in a sentence each.
    regressions: list[str] = []
    # What did not fail the gate but should be known, such as a skipped column. A sentence each.
    notes: list[str] = []
    # The run's warnings that change the conclusion, if any. Beside the scores they are left out.
    warnings: list[ResultWarning] | None = on_request()

    @property
    def reasons(self) -> list[str]:
        """The sentences that explain the summary: shortfalls, baselines met, and then notes."""
        met = [test.message for test in self.baselines if test.passed]
        return [*(shortfall.message for shortfall in self.shortfalls), *met, *self.notes]


class WeakSlice(Contract):
    """Items with one value in a metadata field, on which a labeler is clearly worse."""

    # NAME=VALUE, as `Filters.where` takes it.
    id: str
    field: str
    value: str
    labeler: Named
    # Null unless it is about a question that is scored apart, such as a rating.
    question: Named | None
    metric: AnyMetric
    labels: int
    score: float
    # The labeler's score on the items that have another value in the field.
    elsewhere: float
    message: str


class Slices(AnalysisResult):
    """Scores by metadata, and where a labeler is clearly worse than elsewhere."""

    summary: str
    # How many pairs of a labeler and a slice were tested. With 0, nothing was checked.
    tried: int
    # The clearest comes first.
    weak: list[WeakSlice]
    # As in a result.
    main_metric: AnyMetric = "supported_f1"
    by_slice: list[SliceScores]
    # Only the run's warnings that change the conclusion.
    warnings: list[ResultWarning] = []


class ScoreSheet(Contract):
    """A labeler's scores on the pooled matrices, or on one question that is scored apart."""

    # Null for the pooled matrices.
    question: Named | None
    coverage: float | None
    scores: AnyScores
    # The score to quote.
    main_metric: AnyMetric


class ClassFeedback(ClassScores):
    """A labeler's scores on one class."""

    matrix: MatrixName


class UsualConfusion(Contract):
    """A mistake that a labeler makes often."""

    matrix: MatrixName
    truth: Class
    predicted: Class
    count: int
    # The count as a share of the items where the reviewer has `truth`.
    share: float
    examples: list[Item]


class Feedback(AnalysisResult):
    """What one labeler needs in order to improve. It holds nothing about anyone else."""

    labeler: Named
    summary: str
    sheets: list[ScoreSheet]
    # The weakest comes first.
    classes: list[ClassFeedback]
    # The commonest comes first.
    confusions: list[UsualConfusion]
    # A page of all their errors, on every kind of question.
    errors: Items


class _LabelerInTwoRuns(Named):
    # Scores are on the same items only if these are equal. Null in a run without the labeler.
    coverage_before: float | None
    coverage_after: float | None
    # The coverages are equal, and yet the labeler had other items.
    other_items: bool = False
    # The main score.
    metric: str


class LabelerChange(_LabelerInTwoRuns):
    """One labeler's scores in two runs, on the single answers and spans."""

    # Null in the run that does not have the labeler.
    before: Scores | None
    after: Scores | None


class QuestionChange(_LabelerInTwoRuns):
    """One labeler's main score in two runs, on a rating or a question with several answers."""

    question: str
    # Null in a run that counted nothing of the labeler's on this question.
    before: float | None
    after: float | None


class OverallChange(Contract):
    """The scores of all the selected labelers together, in two runs."""

    # Null for the single answers and spans, which are pooled.
    question: Named | None
    main_metric: str
    before: AnyScores | None
    after: AnyScores
    # Whether both runs have the same labelers, each with all the items or with the same part of
    # them. If not, a difference between the scores is no gain or loss.
    comparable: bool


class Changes(AnalysisResult):
    """What changed from one run to a later one."""

    since: Run
    # Null where the filters select nothing in the earlier run.
    before: Scores | None
    after: Scores
    overall: list[OverallChange]
    # Only those that were added or removed, or whose main score or coverage changed.
    labelers: list[LabelerChange]
    documents_added: int
    documents_removed: int
    # In the documents that both runs have: answers that differ, and spans added, gone or reclassed.
    reviewer_labels_changed: int = 0
    # Corrections that the later run has and the earlier one has not, and the reverse.
    corrections_added: int = 0
    corrections_removed: int = 0
    # Whether the ground truth differs on items that both runs have.
    truth_changed: bool = False
    # Of the labelers whose scores differ, those who came, went or have other labels than before.
    labelers_changed: list[str] = []
    # The names of the options that differ.
    options: list[str]
    # The scores that changed on questions with several answers or ratings.
    questions: list[QuestionChange] = []


class RunScore(Contract):
    """The one figure that stands for a run, whatever its kinds of label."""

    model_config = ConfigDict(from_attributes=True)

    metric: str
    value: float | None
    # Set where the value is an estimate, since the reviewed rows are not like the rest.
    interval: tuple[float, float] | None = on_request()


class RunChanges(Run):
    """A run, with what changed since the one before it."""

    scores: Scores
    main_score: RunScore
    # Null for the earliest run that is kept.
    changes: Changes | None
