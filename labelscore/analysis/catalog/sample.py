"""Choose the rows to review, as a file for the reviewer to fill in."""

from pydantic import Field

from labelscore.analysis.definition import Analysis, Limit, Offset, Parameters
from labelscore.analysis.review.sampling import DEFAULT_SIZE, Draw, Request
from labelscore.analysis.review.unreviewed import has_unreviewed_rows
from labelscore.models.estimates import Sample
from labelscore.models.results import Filters
from labelscore.report.columns import DOCUMENT
from labelscore.report.data import DataTable
from labelscore.report.parts import Bullets, Paragraph, Part, Report, Table, TableColumn
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_LARGEST = 1_000_000
_TEXT_SHOWN = 200
_HINT = "`--output sample.xlsx` writes them all, with a menu of the classes. CSV has no menu."


class SampleParameters(Parameters):
    size: int | None = Field(
        None,
        ge=1,
        le=_LARGEST,
        title="Rows to review",
        description=f"How many rows to draw. By default it is {DEFAULT_SIZE}.",
    )
    margin: float | None = Field(
        None,
        ge=0.001,
        le=0.25,
        title="Margin of error",
        description="In place of a size, how near the estimated accuracy must be, such as 0.02.",
        json_schema_extra={"unit": "percent"},
    )
    seed: int = Field(0, ge=0, description="Another seed gives other rows.")
    limit: Limit = 10
    offset: Offset = 0


def _draw(scored_run: ScoredRun, filters: Filters, asked: SampleParameters) -> Draw:
    return Draw(scored_run, filters, Request(asked.size, asked.margin, asked.seed))


def _run(scored_run: ScoredRun, filters: Filters, asked: SampleParameters) -> Sample:
    return _draw(scored_run, filters, asked).as_sample(asked.offset, asked.limit)


def _table(scored_run: ScoredRun, filters: Filters, asked: SampleParameters) -> DataTable:
    return _draw(scored_run, filters, asked).as_table()


def _report(found: Sample) -> Report:
    notes = Bullets("", list(map(Sentence, found.notes)), "note")
    parts: list[Part] = [Paragraph(found.summary, "verdict"), notes]
    if found.items:
        columns = [TableColumn("id", "Id"), DOCUMENT, TableColumn("question", "Question")]
        columns.append(TableColumn("text", "Text"))
        rows = [
            (one.id, one.document.name, one.question.name, one.text and one.text[:_TEXT_SHOWN])
            for one in found.items
        ]
        # A document or a question that is the same on every row needs no column, nor does no text.
        kept = [
            at for at, cells in enumerate(zip(*rows, strict=True)) if not at or len({*cells}) > 1
        ]
        shown = [[row[at] for at in kept] for row in rows]
        title = f"Items {found.offset + 1:,} to {found.offset + len(rows):,} of {found.total:,}"
        columns = [columns[at] for at in kept]
        parts.append(Table("sample", title, columns, shown, hint=_HINT, total=found.total))
    return Report("Sample", parts)


ANALYSIS = Analysis(
    "Sample",
    SampleParameters,
    _run,
    _report,
    needs_reviewer=False,
    seeks_reviewer=True,
    applies=has_unreviewed_rows,
    table=_table,
)
