"""A request for one of a project's tabs, and the computations that a tab can run for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator

from labelscore.analysis import catalog
from labelscore.analysis.definition import Parameters
from labelscore.analysis.overview import scored_result
from labelscore.models.findings import SpanError
from labelscore.models.metrics import METRICS, POSITIVE_METRICS, AnyMetric, Section, metrics_in
from labelscore.models.results import Filters, Result
from labelscore.report.wording import metric_title
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.store import Store
from worker.web.computations import from_counts, from_labels, with_versions
from worker.web.pages.address import Address, Value, project_path
from worker.web.paging import PAGE_SIZE, Page, PageNumber
from worker.web.runner import Runner

# What a tab gives its template.
Context = dict[str, Any]


class Query(BaseModel):
    """The query parameters that tabs share, other than the filters."""

    tab: str | None = None
    run: int | None = None
    # The page waits for this job's scores.
    job: int | None = None
    # The Review tab says what this job saved.
    saved: int | None = None
    # The Options tab and the Review tab say why this job failed.
    failed: int | None = None
    page: PageNumber = 1
    search: str = ""
    cells: Literal["counts", "percentages"] = "counts"
    intervals: bool = False
    # A long list, such as a crowd's ranking, is shown whole only on request.
    everyone: bool = False
    # A form sends a menu that was left unset as an empty text.
    metric: Annotated[AnyMetric | None, BeforeValidator(lambda text: text or None)] = None

    # These name one matrix, as KIND:ID, and one of its cells. An empty text is the empty class.
    matrix: str | None = None
    truth: str | None = None
    predicted: str | None = None
    error: SpanError | None = None


@dataclass(frozen=True)
class View:
    """One run under some filters. A method that computes may raise `StillRunningError`."""

    store: Store
    runner: Runner
    scored_run: ScoredRun
    filters: Filters
    query: Query
    here: Address

    def page(self, size: int = PAGE_SIZE) -> Page:
        """Return the page that the address asks for, in a list with pages of this size."""
        return Page((self.query.page - 1) * size, size)

    def filtered(self, **filters: list[str]) -> Self:
        """Return a copy with these filters replaced."""
        return replace(self, filters=self.filters.model_copy(update=filters))

    def with_versions(self, names: list[str]) -> Self:
        """Return a copy whose run also holds the earlier versions of models that are named."""
        loading = with_versions(self.store, self.scored_run, names)
        return replace(self, scored_run=self.runner.result_soon(loading)) if loading else self

    def analyse(self, name: str, asked: Parameters) -> Any:
        """Run an analysis of the catalog under the view's filters."""
        run = catalog.load(name).run
        return self.runner.result_soon(from_labels(run, self.scored_run, self.filters, asked))

    def result(self, *, intervals: bool = False) -> Result:
        """Compute the scores under the view's filters."""
        computation = from_labels if intervals else from_counts
        scores = computation(scored_result, self.scored_run, self.filters, intervals=intervals)
        return self.runner.result_soon(scores)

    @cached_property
    def section(self) -> Section:
        """The kind of label that analyses use: single answers and spans, if any are selected."""
        result = self.result()
        if result.matrices or not (result.multi_answer or result.ratings):
            return "matrices"
        return "multi_answer" if result.multi_answer else "ratings"

    @property
    def metric(self) -> str | None:
        """The chosen metric, unless it was chosen for another kind of label."""
        metric = self.query.metric
        return metric if metric and self.section in METRICS[metric].sections else None

    @property
    def metric_menu(self) -> dict[str, str]:
        """The title of each metric that the selection has, as its reports name it."""
        main = [self.result().main_metric]
        lacking = () if self.positive_metrics else POSITIVE_METRICS
        metrics = (metric for metric in metrics_in(self.section) if metric not in lacking)
        return {metric: metric_title(metric, main) for metric in metrics}

    @property
    def positive_metrics(self) -> tuple[str, ...]:
        """The scores of the positive class, if the selection's kind of label has one."""
        result = self.result()
        parts = result.matrices or result.multi_answer
        return POSITIVE_METRICS if any(part.positive for part in parts) else ()

    def download(self, name: str, **parameters: Value) -> Address:
        """Return the API's address for downloading this view. The template adds the format."""
        path = f"{project_path(self.scored_run.project.id, '/api/projects')}/{name}"
        return Address(path).but(run=self.scored_run.run.id, **dict(self.filters) | parameters)
