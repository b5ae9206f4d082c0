"""What can be said with no reviewer: how well labelers agree, and whether a model matches them."""

from labelscore.models.contract import Contract
from labelscore.models.findings import AnalysisResult, MatrixName, Place
from labelscore.models.results import Class, Named, ResultWarning


class QuestionPair(Contract):
    """Two labelers, by id, on the rows that both were given."""

    a: str
    b: str
    items: int
    # The share of equal answers. Kappa is null where chance alone gives full agreement.
    agreement: float
    kappa: float | None
    # Only ratings have these: how far apart the two are on average, and a kappa in which a far miss
    # costs more than a near one.
    mae: float | None = None
    quadratic_kappa: float | None = None


class LabelSetPair(Contract):
    """Two labelers, by id, on the documents that both were given."""

    a: str
    b: str
    documents: int
    # Micro F1 of the one against the other. Null where neither marked a span.
    f1: float | None


class ClassAgreement(Class):
    """How often, when one labeler gave this class, another labeler of the same item did too."""

    labels: int
    agreement: float


class Vote(Class):
    """A class that some labelers gave an item."""

    labelers: list[str]


class DisputedItem(Place):
    """An item that labelers disagree on, with the commonest class first."""

    votes: list[Vote]


class _Agreed(Named):
    # The items that at least two labelers had, and how many of those they disagree on.
    items: int
    disputed: int
    # The least agreed first. Ratings have none.
    classes: list[ClassAgreement]
    # A page of the disputed items, starting at `offset`.
    most_disputed: list[DisputedItem]
    offset: int = 0


class QuestionAgreement(_Agreed):
    """Agreement on one question. Several answers agree only if they are the same set."""

    # Krippendorff's alpha: nominal, or interval for ratings. Null where every answer is the same.
    alpha: float | None
    # Only the pairs with a row in common.
    pairs: list[QuestionPair]
    # The pairs with a model that stands beside the agreement.
    model_pairs: list[QuestionPair] = []


class LabelSetAgreement(_Agreed):
    """Agreement on one label set. Two spans agree if their start, end and class are equal."""

    # The pairs' spans pooled. Null where nobody marked a span.
    f1: float | None
    pairs: list[LabelSetPair]
    model_pairs: list[LabelSetPair] = []


class LabelerAgreement(AnalysisResult):
    """How well the selected labelers agree with each other."""

    # The people, wherever there are two. The selected models then stand beside them.
    labelers: list[Named]
    models: list[Named] = []
    questions: list[QuestionAgreement]
    label_sets: list[LabelSetAgreement]
    warnings: list[ResultWarning] = []


class PersonAgainstModel(Named):
    """One person and the model, each scored against the remaining people on that person's rows."""

    rows: int
    # A tie is a win for both.
    model_wins: float
    person_wins: float
    p_value: float
    beaten: bool


class AltTestModel(Named):
    """One model's alt-test. With nobody to test against, `passed` and the figures are null."""

    winning_rate: float | None
    advantage_probability: float | None
    passed: bool | None
    verdict: str
    rows: int
    people: list[PersonAgainstModel]


class AltTest(AnalysisResult):
    """Whether models can stand in for the people (Calderon, Reichart and Dror, 2025)."""

    question: MatrixName
    epsilon: float
    people: list[Named]
    models: list[AltTestModel]
    warnings: list[ResultWarning] = []
