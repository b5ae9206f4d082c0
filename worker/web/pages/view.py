"""What a project's URL says besides its filters."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from labelscore.models.findings import Gated, SpanError
from labelscore.models.metrics import Metric
from labelscore.report.wording import SCORE_NAMES
from worker.web.pages.paging import PageNumber

Tab = Literal[
    "overview",
    "matrix",
    "items",
    "labelers",
    "documents",
    "errors",
    "compare",
    "suspects",
    "gate",
    "runs",
]
# A form sends a field that was left blank as an empty text.
_Percentage = Annotated[
    Annotated[float, Field(ge=0, le=100)] | None, BeforeValidator(lambda text: text or None)
]


class View(BaseModel):
    tab: Tab = "overview"
    run: int | None = None
    page: PageNumber = 1
    search: str = ""
    cells: Literal["counts", "percentages"] = "counts"
    intervals: bool = False

    # One matrix, as KIND:ID, and one of its cells. An empty text is the empty class.
    matrix: str | None = None
    truth: str | None = None
    predicted: str | None = None
    error: SpanError | None = None

    # What ranks or compares labelers, and the two to compare.
    metric: Metric = "f1"
    a: str | None = None
    b: str | None = None

    min_accuracy: _Percentage = None
    min_precision: _Percentage = None
    min_recall: _Percentage = None
    min_f1: _Percentage = None
    min_micro_precision: _Percentage = None
    min_micro_recall: _Percentage = None
    min_micro_f1: _Percentage = None
    min_coverage: _Percentage = None

    def thresholds(self) -> dict[Gated, float]:
        typed = ((metric, getattr(self, f"min_{metric}")) for metric in SCORE_NAMES)
        return {metric: least / 100 for metric, least in typed if least is not None}
