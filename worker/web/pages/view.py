"""What a project's URL asks for, and how a tab gets it computed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from pydantic import BaseModel, BeforeValidator

from labelscore.analysis import catalog
from labelscore.analysis.definition import Parameters
from labelscore.analysis.overview import scored_result
from labelscore.models.findings import SpanError
from labelscore.models.metrics import METRICS, AnyMetric, Section
from labelscore.models.results import Filters, Result
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.store import Store
from worker.web.computations import from_counts, from_labels, with_versions
from worker.web.pages.address import Address, Value, project_path
from worker.web.pages.naming import with_distinct_names
from worker.web.pages.paging import Page, PageNumber
from worker.web.runner import Runner

P = ParamSpec("P")
T = TypeVar("T")

# What a tab gives its template.
Context = dict[str, Any]


class Query(BaseModel):
    """The parameters that several tabs share. Filters and an analysis's own are read apart."""

    tab: str | None = None
    run: int | None = None
    # The page waits for this job's scores.
    job: int | None = None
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
    """One run under some filters. Whatever it computes may raise `StillRunningError`."""

    store: Store
    runner: Runner
    scored_run: ScoredRun
    filters: Filters
    query: Query
    here: Address

    def page(self, size: int = Page.size) -> Page:
        """The page that the address asks for, in a list with pages of this size."""
        return Page(self.query.page, size)

    def filtered(self, **filters: list[str]) -> Self:
        """The same view with these filters replaced."""
        return replace(self, filters=self.filters.model_copy(update=filters))

    def with_versions(self, names: list[str]) -> Self:
        """The same view, with any earlier versions among these labelers scored too."""
        loading = with_versions(self.store, self.scored_run, names)
        return replace(self, scored_run=self.runner.result_soon(loading)) if loading else self

    def compute(
        self, function: Callable[Concatenate[ScoredRun, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`function(scored_run, ...)`, within the server's bound on analyses."""
        return self.runner.result_soon(from_labels(function, self.scored_run, *args, **kwargs))

    def analyse(self, name: str, asked: Parameters) -> Any:
        """What an analysis of the catalog finds."""
        return self.compute(catalog.load(name).run, self.filters, asked)

    def result(self, *, intervals: bool = False) -> Result:
        """The scores, with names that tell namesakes apart."""
        computation = from_labels if intervals else from_counts
        scores = computation(scored_result, self.scored_run, self.filters, intervals=intervals)
        return self.runner.result_soon(scores.then(with_distinct_names))

    @cached_property
    def section(self) -> Section:
        """The kind of label that analyses are about: single answers and spans, if any is chosen."""
        result = self.result()
        if result.matrices or not (result.multi_answer or result.ratings):
            return "matrices"
        return "multi_answer" if result.multi_answer else "ratings"

    @property
    def metric(self) -> str | None:
        """The chosen metric, unless it was chosen for another kind of label."""
        metric = self.query.metric
        return metric if metric and self.section in METRICS[metric].sections else None

    def download(self, name: str, **parameters: Value) -> Address:
        """The API's address for a file of this run under these filters, without its format."""
        path = f"{project_path(self.scored_run.project.id, '/api/projects')}/{name}"
        return Address(path).but(run=self.scored_run.run.id, **dict(self.filters) | parameters)
