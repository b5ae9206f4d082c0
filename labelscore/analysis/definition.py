"""What makes an analysis: its parameters, its function and its report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Annotated, Any, Generic, TypeVar, get_args

from pydantic import ConfigDict, Field

from labelscore.models.contract import Contract, validated
from labelscore.models.findings import AnalysisResult
from labelscore.models.results import Filters
from labelscore.report import data
from labelscore.report.context import conditions, title
from labelscore.report.data import DataFile, DataFormat, DataTable, TableFormat
from labelscore.report.parts import Bullets, Paragraph, Report
from labelscore.report.warnings import other_warnings, reading, urgent_warnings
from labelscore.scoring.scored_run import ScoredRun

# A report's file lists this many items unless another limit is asked for.
ITEMS_IN_A_FILE = 100_000
# No list of items is longer than this.
NO_LIMIT = 2**31 - 1

Limit = Annotated[int, Field(ge=0, description="How many items to list.")]
Offset = Annotated[int, Field(ge=0, description="How many items to pass over.")]


class Parameters(Contract):
    """Each field becomes a flag, a keyword, a query parameter and a field of a form.

    A field is text, a number, a boolean, a `Literal` or a list of texts, and has a description.
    """

    model_config = ConfigDict(extra="forbid")


Asked = TypeVar("Asked", bound=Parameters)
Found = TypeVar("Found", bound=AnalysisResult)


@dataclass(frozen=True)
class Analysis(Generic[Asked, Found]):
    """One definition, from which the command, the route, the page and the downloads are made."""

    title: str
    parameters: type[Asked]
    run: Callable[[ScoredRun, Filters, Asked], Found]
    # Puts a result into words and tables. `report` adds its warnings and what it covers.
    explain: Callable[[Found], Report]
    # These parameters are the command's positional arguments.
    arguments: tuple[str, ...] = ()
    # These parameters name labelers, so a form offers them in a menu.
    labeler_parameters: tuple[str, ...] = ()
    needs_reviewer: bool = True
    # It does without ground truth, but a source's own must be found as it is for scoring.
    seeks_reviewer: bool = False
    # Its report is handed to one labeler, so nothing that names the others is added to it.
    private: bool = False
    # The command exits with 1 where this is true of what was found, as for a failed gate.
    failed: Callable[[Found], bool] = lambda _: False
    # Whether the page offers it for a run. It must answer from the counts, without loading labels.
    applies: Callable[[ScoredRun], bool] = lambda _: True
    # Where its product is data, this gives all the rows, whatever `limit` and `offset` are. They
    # make its CSV, xlsx, Parquet and JSON Lines files, and its DataFrame. It must agree with `run`.
    table: Callable[[ScoredRun, Filters, Asked], DataTable] | None = None
    # Python runs a lazy one only once a field or the report is read, since most callers want just
    # the table. It must have no parameter that `run` could refuse.
    is_lazy: bool = False
    # Where that data has spans, this writes them as CoNLL.
    conll: Callable[[ScoredRun, Filters, Asked], DataFile] | None = None

    @property
    def data_formats(self) -> tuple[DataFormat, ...]:
        """The formats in which it writes a data file, and not a report."""
        return get_args(DataFormat if self.conll else TableFormat) if self.table else ()

    def data_file(
        self, scored_run: ScoredRun, filters: Filters, asked: Asked, format_: DataFormat
    ) -> DataFile:
        """Write all its rows in one of its `data_formats`."""
        if format_ == "conll":
            assert self.conll
            return self.conll(scored_run, filters, asked)
        assert self.table
        return data.write(self.table(scored_run, filters, asked), format_)

    def parse(self, values: dict[str, Any]) -> Asked:
        """Check what was asked. Bad values raise an InputError that says what to change."""
        return validated(self.parameters, values)

    def report(self, found: Found) -> Report:
        """Build the report of a result.

        Urgent warnings come first, what it covers follows its opening sentences, and the other
        warnings come last.
        """
        report = self.explain(found)
        said = report.sentences
        covered = found.covered.sentences if found.covered else []
        notes = [Paragraph(sentence, "note") for sentence in covered if sentence not in said]
        opening = list(takewhile(lambda part: isinstance(part, Paragraph | Bullets), report.parts))
        warnings = getattr(found, "warnings", None) or []
        filters = found.covered.filters if found.covered else Filters()
        parts = [urgent_warnings(warnings, filters), *opening, *notes]
        parts += [*report.parts[len(opening) :], *other_warnings(warnings, filters)]
        return replace(report, parts=parts, caption=[*report.caption, *covered[:1]])

    def describe(self, found: Found, scored_run: ScoredRun, filters: Filters) -> Report:
        """Build the report, headed by the project, options and filters that it is about."""
        report = self.report(found)
        if self.private:
            filters = filters.model_copy(update={"labeler": []})
        about = conditions_of(scored_run, filters)
        notes = [Paragraph(line, "note") for line in about]
        read = reading([] if self.private else scored_run.counts.warnings.reading(), filters)
        heading = f"{report.title}: {title(scored_run.project)}"
        return Report(
            heading, [*notes, read, *report.parts], report.main, [*about, *report.caption]
        )

    def labelers_named(self, asked: Asked) -> list[str]:
        """List the labelers that the parameters name."""
        values = [getattr(asked, name) or [] for name in self.labeler_parameters]
        return [name for value in values for name in ([value] if isinstance(value, str) else value)]


def conditions_of(scored_run: ScoredRun, filters: Filters) -> list[str]:
    """Name the run, its options and the filters, in a sentence each. Nothing is scored for it."""
    counts, matrices = scored_run.counts, {target.id: target.name for target in scored_run.targets}
    names = {
        "document": dict(zip(counts.documents, counts.names, strict=True)),
        "labeler": counts.labelers,
        "question": matrices,
        "label_set": matrices,
    }
    return conditions(scored_run.run, scored_run.selector.select(filters).filters, names)
