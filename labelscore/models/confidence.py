"""What a model's confidences say about which of its labels can be accepted unseen."""

from typing import Literal

from labelscore.models.contract import Contract
from labelscore.models.findings import AnalysisResult, Item, MatrixName, Page
from labelscore.models.results import Class, Named, ResultWarning


class Threshold(Contract):
    """The labels at or above one confidence, as they were on the reviewed items."""

    threshold: float
    # How many there are, their share of the model's labels, and the share of them that is right.
    labels: int
    share: float
    precision: float
    # The share of the reviewer's spans that they find. Null where no label set is selected.
    recall: float | None = None


class Loss(Class):
    """How many of the reviewer's labels of a class would be accepted as another class."""

    matrix: MatrixName
    lost: int
    support: int


class ClassThreshold(Class):
    """The threshold for the labels that the model gave one class. Each is a promise of its own."""

    matrix: MatrixName
    total: int
    precision: float
    accept: Threshold | None
    # False with no threshold, and where accepting would lose most of another class.
    recommended: bool = False


class CalibrationBin(Contract):
    """The labels whose confidence lies in one tenth of the range from 0 to 1."""

    low: float
    high: float
    labels: int
    confidence: float
    precision: float


class ConfidentError(Item):
    """A wrong label, with the confidence that the model gave it."""

    confidence: float


class ConfidentErrors(Page):
    """A page of the wrong labels, most confident first."""

    items: list[ConfidentError]


class OperatingPoint(Contract):
    """What `--threshold` would give on the reviewed rows, for the positive class."""

    threshold: float
    # The rows that would be given the positive class.
    positives: int
    precision: float
    recall: float
    f1: float


Goal = Literal["best_f1", "precision", "safe_precision", "recall", "safe_recall"]


class PositiveClass(Class):
    """How well a model's probabilities rank the positive class of one question."""

    matrix: MatrixName
    # The reviewer's rows of this class, and the counted rows that have a probability or none.
    support: int
    total: int
    without_probability: int
    # Null unless the rows with a probability hold both classes.
    roc_auc: float | None
    average_precision: float | None
    # The threshold for each goal, or null if none reaches it. A safe one keeps the wanted precision
    # or recall on new items, with 95% confidence. The others are of the reviewed rows alone.
    thresholds: dict[Goal, OperatingPoint | None] = {}
    # Thresholds from the highest down, at even steps of recall and of the rows.
    curve: list[OperatingPoint] = []


class Confidence(AnalysisResult):
    """One model's confidences against the reviewer's labels."""

    labeler: Named
    # The precision that was asked for.
    target: float
    verdict: str
    # The reviewed labels that have a confidence, and those that have none and are never accepted.
    total: int
    without_confidence: int
    # Of the positive class, as scikit-learn has them, and the mean over questions with two classes.
    roc_auc: float | None = None
    average_precision: float | None = None
    positive_classes: list[PositiveClass] = []
    # The recall of the positive class that was asked for.
    recall_target: float = 0.95
    # `auroc` is of confidence against being right, and is null unless some labels are right and
    # some wrong. The other two are null unless every confidence lies from 0 to 1.
    auroc: float | None = None
    brier: float | None = None
    ece: float | None = None
    # The lowest threshold that keeps the target on new items, with 95% confidence.
    accept: Threshold | None = None
    # The positive class, and any class that `accept` would lose most of. The worst comes first.
    losses: list[Loss] = []
    # Whether to use `accept`. It is false with none, and where most of a class would be lost.
    recommended: bool = False
    # With no threshold, an estimate of how many more reviewed labels would give one.
    more_labels: int | None = None
    curve: list[Threshold] = []
    calibration: list[CalibrationBin] = []
    by_class: list[ClassThreshold] = []
    confident_errors: ConfidentErrors = ConfidentErrors(total=0, offset=0, items=[])
    warnings: list[ResultWarning] = []
