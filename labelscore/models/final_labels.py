"""The final labels, as the JSON of `export` gives them."""

from typing import Literal

from labelscore.models.contract import Contract
from labelscore.models.findings import AnalysisResult, Page, Span
from labelscore.models.results import ResultWarning

Origin = Literal["correction", "reviewer", "consensus"]
# Why an item has no final label: its vote is tied, no answer is a class, or nobody answered.
NoLabel = Literal["tie", "no_class", "unanswered"]


class FinalSpan(Span):
    """One of a document's final spans."""

    label: str
    origin: Origin
    # The share of the labelers who marked it, or a lone model's own confidence.
    confidence: float | None


class FinalLabel(Contract):
    """The label of one item for one question or label set."""

    id: str
    document: str
    # Its name, or its id where two of the project's have the same name.
    question: str
    # Null where the source had no text, or the text was not stored.
    text: str | None
    # With an origin, null is the empty answer. Without one, the item has no final label.
    answer: str | float | list[str] | list[FinalSpan] | None
    origin: Origin | None
    # Only the consensus has one. It is too high under the warning `uncalibrated_consensus`.
    confidence: float | None


class Export(AnalysisResult, Page):
    """A page of the final labels, and where they all came from."""

    items: list[FinalLabel]
    by_origin: dict[Origin, int]
    without_label: dict[NoLabel, int]
    summary: str
    warnings: list[ResultWarning] = []
