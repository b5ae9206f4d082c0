"""The one table of metrics: each one's name, meaning and direction.

A new metric is a row here, a field of its scores in `results.py`, and its formula.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

# The parts of a result. Each kind of label is scored in one of them.
Section = Literal["matrices", "multi_answer", "ratings"]

_OF_CLASSES: tuple[Section, ...] = ("matrices", "multi_answer")

# These need a model's probabilities, so they are in no `scores`. A gate can test them all the same.
OF_PROBABILITIES = ("roc_auc", "average_precision")


class MetricDefinition(NamedTuple):
    """What people are told about a metric, wherever it is shown."""

    title: str
    meaning: str
    # The sections whose `scores` hold it.
    sections: tuple[Section, ...] = ()
    higher_is_better: bool = True
    # A share is shown as a percentage, and a number as it is.
    unit: Literal["percent", "number"] = "percent"
    # The least and the greatest value that it can have.
    limits: tuple[float, float] = (0, 1)


def _error(title: str, meaning: str) -> MetricDefinition:
    return MetricDefinition(
        title,
        meaning,
        ("ratings",),
        higher_is_better=False,
        unit="number",
        limits=(0, float("inf")),
    )


def _correlation(title: str, meaning: str, *sections: Section) -> MetricDefinition:
    return MetricDefinition(title, meaning, sections, unit="number", limits=(-1, 1))


METRICS: dict[str, MetricDefinition] = {
    "accuracy": MetricDefinition(
        "Accuracy", "The share of labels that match the reviewer's.", ("matrices",)
    ),
    "exact_match": MetricDefinition(
        "Exact match", "The share of rows with just the reviewer's answers.", ("multi_answer",)
    ),
    "jaccard": MetricDefinition(
        "Jaccard",
        "The answers that both gave, as a share of those that either gave, averaged over rows.",
        ("multi_answer",),
    ),
    "precision": MetricDefinition(
        "Precision", "How often a chosen class was right, averaged over classes.", _OF_CLASSES
    ),
    "recall": MetricDefinition(
        "Recall", "How much of each class was found, averaged over classes.", _OF_CLASSES
    ),
    "f1": MetricDefinition(
        "F1", "Precision and recall in one score, averaged over classes.", _OF_CLASSES
    ),
    "micro_precision": MetricDefinition(
        "Micro precision", "Precision over all labels, so common classes weigh more.", _OF_CLASSES
    ),
    "micro_recall": MetricDefinition(
        "Micro recall", "Recall over all labels, so common classes weigh more.", _OF_CLASSES
    ),
    "micro_f1": MetricDefinition(
        "Micro F1", "F1 over all labels, so common classes weigh more.", _OF_CLASSES
    ),
    "supported_precision": MetricDefinition(
        "Supported precision",
        "Precision averaged over only the classes that the reviewer used.",
        _OF_CLASSES,
    ),
    "supported_recall": MetricDefinition(
        "Supported recall",
        "Recall averaged over only the classes that the reviewer used.",
        _OF_CLASSES,
    ),
    "supported_f1": MetricDefinition(
        "Supported F1", "F1 averaged over only the classes that the reviewer used.", _OF_CLASSES
    ),
    "positive_precision": MetricDefinition(
        "Positive precision", "How often the positive class was right when chosen.", _OF_CLASSES
    ),
    "positive_recall": MetricDefinition(
        "Positive recall", "How much of the positive class was found.", _OF_CLASSES
    ),
    "positive_f1": MetricDefinition(
        "Positive F1", "The positive class's precision and recall in one score.", _OF_CLASSES
    ),
    "mae": _error("Mean error", "How far a rating is from the reviewer's, on average (MAE)."),
    "rmse": _error("RMSE", "The root of the mean squared error, so large errors weigh more."),
    "pearson": _correlation(
        "Pearson", "Correlation with the reviewer's ratings, from -1 to 1.", "ratings"
    ),
    "spearman": _correlation(
        "Spearman", "How alike the two sides order the rows, from -1 to 1.", "ratings"
    ),
    "quadratic_kappa": _correlation(
        "Quadratic kappa",
        "Agreement beyond chance on a scale of whole numbers, where far misses cost more.",
        "ratings",
    ),
    "roc_auc": MetricDefinition(
        "ROC AUC",
        "How often a positive row has a higher probability than a negative one: 0.5 is chance.",
        unit="number",
    ),
    "average_precision": MetricDefinition(
        "Average precision",
        "The positive class's precision, averaged over every step of its recall.",
        unit="number",
    ),
    "coverage": MetricDefinition(
        "Coverage", "The share of reviewed items that the labeler was given."
    ),
    "bias": MetricDefinition(
        "Bias",
        "How far above the reviewer's the ratings are, on average. A harsh rater is below 0.",
        unit="number",
        limits=(float("-inf"), float("inf")),
    ),
    "kappa": _correlation(
        "Cohen's kappa", "Agreement with the reviewer beyond chance: 0 is chance, 1 is perfect."
    ),
    "mcc": _correlation("MCC", "Correlation with the reviewer's answers, from -1 to 1."),
    "weighted_f1": MetricDefinition(
        "Weighted F1", "F1 averaged over classes by how often the reviewer chose each."
    ),
}


# These exist only where a question or label set has a positive class.
POSITIVE_METRICS = ("positive_precision", "positive_recall", "positive_f1")


def main_metric(section: Section, kinds: Iterable[str] = (), *, positive: bool = False) -> str:
    """Name the main score, which is the number to quote, of one section of a result.

    `kinds` says of each selected matrix whether it is a "question" or a "label_set". With any
    label set, the supported F1 will not do: it leaves out spurious spans of an unused class.
    `positive` says that `--positive` names a class of one of them.
    """
    if positive:
        return "positive_f1"
    if section != "matrices":
        return "mae" if section == "ratings" else "micro_f1"
    if "label_set" not in (present := set(kinds)):
        return "supported_f1"
    return "f1" if "question" in present else "micro_f1"


def metrics_in(section: Section) -> tuple[str, ...]:
    """The metrics that a section's `scores` hold, in the order in which they are shown."""
    return tuple(name for name, metric in METRICS.items() if section in metric.sections)


if TYPE_CHECKING:
    Metric = str
    AnyMetric = str
else:
    # A score of a confusion matrix, and a score of any section. Pydantic checks them by name.
    Metric = Literal[metrics_in("matrices")]
    AnyMetric = Literal[tuple(name for name, metric in METRICS.items() if metric.sections)]
