"""The one table of metrics: each one's name, meaning and direction."""

from typing import Literal, NamedTuple

# The scores of a confusion matrix.
Metric = Literal[
    "accuracy", "precision", "recall", "f1", "micro_precision", "micro_recall", "micro_f1"
]


class MetricDefinition(NamedTuple):
    """What people are told about a metric, wherever it is shown."""

    title: str
    meaning: str
    higher_is_better: bool = True
    # A share is shown as a percentage, and a number as it is.
    unit: Literal["percent", "number"] = "percent"


METRICS: dict[str, MetricDefinition] = {
    "accuracy": MetricDefinition("Accuracy", "The share of labels that match the reviewer's."),
    "precision": MetricDefinition(
        "Precision", "How often a chosen class was right, averaged over classes."
    ),
    "recall": MetricDefinition(
        "Recall", "How much of each class was found, averaged over classes."
    ),
    "f1": MetricDefinition("F1", "Precision and recall in one score, averaged over classes."),
    "micro_precision": MetricDefinition(
        "Micro precision", "Precision over all labels, so common classes weigh more."
    ),
    "micro_recall": MetricDefinition(
        "Micro recall", "Recall over all labels, so common classes weigh more."
    ),
    "micro_f1": MetricDefinition("Micro F1", "F1 over all labels, so common classes weigh more."),
    "coverage": MetricDefinition(
        "Coverage", "The share of reviewed items that the labeler was given."
    ),
    "kappa": MetricDefinition(
        "Cohen's kappa",
        "Agreement with the reviewer beyond chance: 0 is chance, 1 is perfect.",
        unit="number",
    ),
    "mcc": MetricDefinition(
        "MCC", "Correlation with the reviewer's answers, from -1 to 1.", unit="number"
    ),
    "weighted_f1": MetricDefinition(
        "Weighted F1", "F1 averaged over classes by how often the reviewer chose each."
    ),
}
