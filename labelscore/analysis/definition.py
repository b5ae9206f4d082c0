"""What makes an analysis: its parameters, its function and its report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import ConfigDict, Field

from labelscore.models.contract import Contract, validated
from labelscore.models.results import Filters
from labelscore.report.context import conditions, title
from labelscore.report.parts import Paragraph, Report
from labelscore.scoring.scored_run import ScoredRun

# A file lists this many items unless another limit is asked for.
ITEMS_IN_A_FILE = 100_000

Limit = Annotated[int, Field(ge=0, description="How many items to list.")]
Offset = Annotated[int, Field(ge=0, description="How many items to pass over.")]


class Parameters(Contract):
    """Each field becomes a flag, a keyword, a query parameter and a field of a form.

    A field is text, a number, a boolean, a `Literal` or a list of texts, and has a description.
    """

    model_config = ConfigDict(extra="forbid")


Asked = TypeVar("Asked", bound=Parameters)
Found = TypeVar("Found", bound=Contract)


@dataclass(frozen=True)
class Analysis(Generic[Asked, Found]):
    """One definition, from which the command, the route, the page and the downloads are made."""

    title: str
    parameters: type[Asked]
    run: Callable[[ScoredRun, Filters, Asked], Found]
    report: Callable[[Found], Report]
    # These parameters are the command's positional arguments.
    arguments: tuple[str, ...] = ()
    # These parameters name labelers, so a form offers them in a menu.
    labeler_parameters: tuple[str, ...] = ()
    needs_reviewer: bool = True
    # Its report is handed to one labeler, so nothing that names the others is added to it.
    private: bool = False
    # The command exits with 1 where this is true of what was found, as for a failed gate.
    failed: Callable[[Found], bool] = lambda _: False
    # Whether the page offers it for a run. It must answer from the counts, without loading labels.
    applies: Callable[[ScoredRun], bool] = lambda _: True

    def parse(self, values: dict[str, Any]) -> Asked:
        """Check what was asked. Bad values raise an InputError that says what to change."""
        return validated(self.parameters, values)

    def describe(self, found: Found, scored_run: ScoredRun, filters: Filters) -> Report:
        """The report of what was found, with the project, options and filters that it is about."""
        report, counts = self.report(found), scored_run.counts
        matrices = {axis.id: axis.name for axis in scored_run.axes}
        names = {
            "document": dict(zip(counts.documents, counts.names, strict=True)),
            "labeler": counts.labelers,
            "question": matrices,
            "label_set": matrices,
        }
        if self.private:
            filters = filters.model_copy(update={"labeler": []})
        about = conditions(scored_run.run, scored_run.selector.select(filters).filters, names)
        about += [] if self.private else counts.warnings.reading_lines()
        notes = [Paragraph(line, "note") for line in about]
        heading = f"{report.title}: {title(scored_run.project)}"
        return Report(heading, [*notes, *report.parts], report.main)

    def labelers_named(self, asked: Asked) -> list[str]:
        """The labelers that the parameters name."""
        values = [getattr(asked, name) or [] for name in self.labeler_parameters]
        return [name for value in values for name in ([value] if isinstance(value, str) else value)]
