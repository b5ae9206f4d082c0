"""Score by metadata, and name the slices where a labeler is clearly worse than elsewhere."""

from pydantic import Field

from labelscore.analysis.covered import cover, decisive_warnings
from labelscore.analysis.definition import Analysis, Parameters
from labelscore.analysis.slices import weak_slices
from labelscore.labels.metadata import BATCH
from labelscore.models.findings import Slices
from labelscore.models.results import Filters
from labelscore.report.columns import LABELER, LABELS
from labelscore.report.parts import Paragraph, Part, Report, Table, TableColumn, Value
from labelscore.report.slices import slice_parts, weak_slices_part
from labelscore.report.wording import counted
from labelscore.scoring.scored_run import ScoredRun

# Apart from `batch`, a field with more values gets a table of scores only when it is named.
_MOST_VALUES_UNASKED = 50
_WEAK_SHOWN = 20
_COLUMNS = [
    LABELER,
    TableColumn("field", "Field"),
    TableColumn("value", "Value"),
    TableColumn("metric", "Score"),
    TableColumn("score", "In the slice", "number"),
    TableColumn("elsewhere", "Elsewhere", "number"),
    LABELS,
    TableColumn("question", "Question"),
]


class SlicesParameters(Parameters):
    by: list[str] = Field(
        [], title="Fields", description="A metadata field. By default, all of them."
    )


def _run(scored_run: ScoredRun, filters: Filters, asked: SlicesParameters) -> Slices:
    few = [
        field.name
        for field in scored_run.metadata_fields
        if field.values and (len(field.values) <= _MOST_VALUES_UNASKED or field.name == BATCH)
    ]
    by_slice = scored_run.result(filters, by=asked.by or few).by_slice or []
    named = [one.field for one in by_slice] if asked.by else None
    weak, tried = weak_slices(scored_run, filters, named)
    tests = f"Each labeler was tested on each slice, which makes {counted(tried, 'test')}."
    if weak:
        summary = f"Found {counted(len(weak), 'weak slice')}. {tests}"
    elif tried:
        summary = f"No labeler is clearly worse on a slice than elsewhere. {tests}"
    elif scored_run.metadata_fields:
        summary = "Nothing was tested: no field has two values with enough labels."
    else:
        summary = "Nothing was tested: the items have no metadata, such as a table's other columns."
    selection = scored_run.selector.select(filters)
    covered = cover(scored_run, selection, matrices=selection.targets)
    return Slices(
        summary=summary,
        tried=tried,
        weak=weak,
        by_slice=by_slice,
        main_metric=scored_run.main_metric(selection),
        warnings=decisive_warnings(scored_run),
        covered=covered,
    )


def _report(found: Slices) -> Report:
    rows: list[list[Value]] = [
        [
            *(one.labeler.name, one.field, one.value, one.metric, one.score, one.elsewhere),
            one.labels,
            one.question.name if one.question else None,
        ]
        for one in found.weak
    ]
    selected = found.covered.matrices if found.covered else []
    parts: list[Part] = [
        Paragraph(found.summary, "verdict"),
        weak_slices_part(found.weak, title="", most=_WEAK_SHOWN),
        Table("weak", "Weak slices", _COLUMNS, rows, only_for="files"),
        *slice_parts(found.by_slice, found.main_metric, selected),
    ]
    return Report("Slices", parts)


ANALYSIS = Analysis(
    "Slices",
    SlicesParameters,
    _run,
    _report,
    applies=lambda scored_run: bool(scored_run.metadata_fields),
)
