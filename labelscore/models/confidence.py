"""What a model's confidences say about which of its labels can be accepted unseen."""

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


class ClassThreshold(Class):
    """The threshold for the labels that the model gave one class. Each is a promise of its own."""

    matrix: MatrixName
    total: int
    precision: float
    accept: Threshold | None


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


class Confidence(AnalysisResult):
    """One model's confidences against the reviewer's labels."""

    labeler: Named
    # The precision that was asked for.
    target: float
    verdict: str
    # The reviewed labels that have a confidence, and those that have none and are never accepted.
    total: int
    without_confidence: int
    # AUROC is null unless some labels are right and some wrong. The other two are null unless
    # every confidence lies from 0 to 1.
    auroc: float | None = None
    brier: float | None = None
    ece: float | None = None
    # The lowest threshold that keeps the target on new items, with 95% confidence.
    accept: Threshold | None = None
    # With no threshold, an estimate of how many more reviewed labels would give one.
    more_labels: int | None = None
    curve: list[Threshold] = []
    calibration: list[CalibrationBin] = []
    by_class: list[ClassThreshold] = []
    confident_errors: ConfidentErrors = ConfidentErrors(total=0, offset=0, items=[])
    warnings: list[ResultWarning] = []
