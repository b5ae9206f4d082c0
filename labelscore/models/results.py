"""A result: the scores of one run, under filters. docs/metrics.md defines each score."""

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from labelscore.models.contract import Contract
from labelscore.models.header import Skipped
from labelscore.models.metrics import AnyMetric
from labelscore.models.options import Options

MatrixKind = Literal["question", "label_set"]
Intervals = dict[AnyMetric, tuple[float, float] | None]
VersusPool = Literal["better", "worse", "unclear"]


def on_request() -> Any:
    """A field that stays out of the JSON unless it was asked for."""
    return Field(default=None, exclude_if=lambda value: value is None)


class Named(Contract):
    """Something with an id for programs and a name for people."""

    id: str
    name: str


class Class(Contract):
    """A row and column of a matrix. The empty answer's id and name are null."""

    id: str | None
    name: str | None


class Run(Contract):
    """One scoring of a project, and the options that it was scored with."""

    # Null for `score`, which stores nothing.
    id: int | None
    created_at: datetime
    options: Options
    # A stored run's number within its project, from 1.
    number: int | None = None


class Filters(Contract):
    """Ids or unique names. An empty list means all."""

    document: list[str] = []
    labeler: list[str] = []
    question: list[str] = []
    label_set: list[str] = []
    # NAME=VALUE, on the items' metadata. Values of one field add up, and fields narrow each other.
    where: list[str] = []


class Scores(Contract):
    """The unrounded scores of confusion matrices. With nothing to count, each is null."""

    total: int
    correct: int
    accuracy: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    micro_precision: float | None
    micro_recall: float | None
    micro_f1: float | None
    # Also null in a headline that was stored before these scores existed.
    supported_precision: float | None = None
    supported_recall: float | None = None
    supported_f1: float | None = None
    # Null where there is no positive class, or neither side used it.
    positive_precision: float | None = None
    positive_recall: float | None = None
    positive_f1: float | None = None


class Cell(Contract):
    """How often the reviewer chose one class and a labeler another, or the same."""

    model_config = ConfigDict(from_attributes=True)

    truth: str | None
    predicted: str | None
    count: int


class ClassScores(Class):
    """The scores of one class against all the others."""

    precision: float
    recall: float
    f1: float
    # How often the reviewer chose the class, and how often the labelers did.
    support: int
    predicted: int


class Agreement(Contract):
    """A question's scores that allow for chance. Kappa is null where chance alone agrees fully."""

    kappa: float | None
    mcc: float
    weighted_f1: float


class Unrecognized(Contract):
    """A matrix's answers that are no class. They share one column, which is no row."""

    # That column's id in `classes` and `cells`.
    id: str
    count: int
    # The commonest of them.
    examples: list[str]


class Matrix(Named):
    """The confusion matrix of a question with one answer, or of a label set."""

    main_metric: AnyMetric = "supported_f1"
    # The class that the positive scores are of, if it has one.
    positive: Class | None = None
    kind: MatrixKind
    scores: Scores
    classes: list[Class]
    # Only the cells above zero.
    cells: list[Cell]
    # Only the classes that either side used: the ones in the macro scores.
    per_class: list[ClassScores]
    # Null for a label set, and where nothing is counted.
    agreement: Agreement | None
    # Null where every answer is a class.
    unrecognized: Unrecognized | None = None


class LabelerScores(Named):
    """One labeler's scores over the selected matrices."""

    coverage: float | None
    scores: Scores
    intervals: Intervals | None = on_request()
    # Whether they differ beyond chance from all the other labelers, on the items that they share.
    versus_pool: VersusPool = "unclear"
    # How many of their labels are on such items. Null if the run was stored without that count.
    shared: int | None = None
    is_model: bool = False
    # How many of their answers are no class of the question.
    unrecognized: int = 0


class DocumentScores(Named):
    """The selected labelers' scores on one document."""

    scores: Scores


class MultiAnswerScores(Contract):
    """The scores of a question that takes several answers. With no rows, each is null."""

    # The rows compared, and those on which the two sets are equal.
    total: int
    correct: int
    exact_match: float | None
    jaccard: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    micro_precision: float | None
    micro_recall: float | None
    micro_f1: float | None
    supported_precision: float | None
    supported_recall: float | None
    supported_f1: float | None
    # Null unless `--positive` names one of its classes.
    positive_precision: float | None = None
    positive_recall: float | None = None
    positive_f1: float | None = None


class MultiAnswerLabeler(Named):
    """One labeler's scores on a question that takes several answers."""

    coverage: float | None
    scores: MultiAnswerScores
    intervals: Intervals | None = on_request()


class MultiAnswer(Named):
    """A question that takes several answers."""

    main_metric: AnyMetric = "micro_f1"
    positive: Class | None = None
    scores: MultiAnswerScores
    intervals: Intervals | None = on_request()
    by_labeler: list[MultiAnswerLabeler]
    # The classes that either side used. A slice leaves them out.
    per_class: list[ClassScores] = []


class RatingScores(Contract):
    """The scores of a rating. A correlation is null where one side gave only one number."""

    # The rows where both sides gave a number, and those on which it is the same.
    total: int
    correct: int
    mae: float | None
    rmse: float | None
    pearson: float | None
    spearman: float | None
    # Null unless every rating is a whole number.
    quadratic_kappa: float | None
    bias: float | None


class RatingCell(Contract):
    """How often the reviewer gave one rating and a labeler another, or the same."""

    truth: float
    predicted: float
    count: int


class RatingStep(Contract):
    """What labelers gave on the rows to which the reviewer gave one rating."""

    truth: float
    count: int
    mean: float
    mae: float


class RatingLabeler(Named):
    """One labeler's scores on a rating."""

    coverage: float | None
    scores: RatingScores
    intervals: Intervals | None = on_request()
    per_rating: list[RatingStep] = []


AnyLabeler = LabelerScores | MultiAnswerLabeler | RatingLabeler


class Ratings(Named):
    """A question that is answered with a number on a scale."""

    main_metric: AnyMetric = "mae"
    scores: RatingScores
    intervals: Intervals | None = on_request()
    by_labeler: list[RatingLabeler]
    # These are for plotting the reviewer against the labelers. A slice leaves them out.
    cells: list[RatingCell] = []
    per_rating: list[RatingStep] = []
    # On a scale of many steps, the plot's ratings are rounded to multiples of this.
    rounded_to: float | None = None


class SliceScores(Contract):
    """The scores of the items that have one value in a metadata field."""

    # NAME=VALUE, as `Filters.where` takes it.
    id: str
    field: str
    # Null for the items that have no value in the field.
    value: str | None
    scores: Scores
    # Only the labelers who were given some of these items.
    by_labeler: list[LabelerScores]
    multi_answer: list[MultiAnswer] = []
    ratings: list[Ratings] = []


class MetadataField(Contract):
    """A field of the items' metadata, which scores can be sliced and filtered by."""

    name: str
    # How many rows or documents have each value, commonest first. Null if there are too many.
    values: dict[str, int] | None


class ResultWarning(Contract):
    """Something about the labels that a reader of the scores should know."""

    code: str
    message: str
    count: int
    # The scores cannot be understood without it, so it goes first.
    changes_conclusion: bool = False
    # Options that act on it, such as {"majority": true} where there is no reviewer.
    suggested_options: dict[str, Any] = {}
    # It was counted under the filters. Otherwise it is about the whole run, and this is left out.
    about_selection: bool = Field(default=False, exclude_if=lambda value: not value)


class ReadingPoint(Contract):
    """One thing that was decided about how the input is read."""

    code: str
    message: str
    # The options that read it otherwise, such as {"trim": false}. Empty if there are none.
    undo: dict[str, Any] = {}


class Result(Contract):
    """The scores of one run under some filters. `scores` are those of the `matrices`."""

    project: Named
    run: Run
    filters: Filters
    # The number to quote: a field of `scores` or, with no matrices, of the first other question's.
    main_metric: AnyMetric = "supported_f1"
    scores: Scores
    intervals: Intervals | None = on_request()
    matrices: list[Matrix]
    by_labeler: list[LabelerScores]
    by_document: list[DocumentScores]
    skipped: list[Skipped]
    warnings: list[ResultWarning]
    # How the input was read, such as which columns became labelers and what a blank means.
    reading: list[ReadingPoint] = []
    # The same as plain lines, each with the flags that undo it.
    notes: list[str] = []
    multi_answer: list[MultiAnswer] = []
    ratings: list[Ratings] = []
    by_slice: list[SliceScores] | None = on_request()
    # The labelers that `by_labeler` leaves out because they were given no selected item.
    absent_labelers: list[Named] = []
