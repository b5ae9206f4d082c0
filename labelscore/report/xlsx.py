"""A report as a workbook: the report on the first sheet, then a sheet for each table and matrix."""

from dataclasses import replace

from labelscore.report import workbook
from labelscore.report.columns import interval_column, metric_column
from labelscore.report.matrix_sheet import write_matrix
from labelscore.report.parts import (
    Bullets,
    ConfusionMatrix,
    Heading,
    Headline,
    Leaf,
    Paragraph,
    Report,
    Table,
    TableColumn,
    Unit,
    cut_notes,
)
from labelscore.report.workbook import Sheet, SheetColumn, Style, Workbook

# Each sheet holds a file open until the workbook is closed, and nobody leafs through more.
MOST_MATRIX_SHEETS = 100

_STYLES: dict[Unit, Style] = {
    "text": workbook.TEXT,
    "count": workbook.COUNT,
    "percent": workbook.PERCENT,
    "points": workbook.PERCENT,
    "number": workbook.COEFFICIENT,
    "exact": {"valign": "top"},
    "p_value": workbook.COEFFICIENT,
}


def render(report: Report) -> bytes:
    """Write the report and its tables. It begins by naming any table that is cut."""
    book = Workbook()
    summary = book.add_summary(report.title)
    for note in cut_notes(report.tables.values()):
        summary.prose(note)
    for part in report.shown_parts:
        _summarise(summary, part)
    for table in report.tables.values():
        name = table.key.replace("_", " ").capitalize()
        book.add_table(name, _sheet_columns(table), table.flat_rows())
    matrices = [part.matrix for part in report.shown_parts if isinstance(part, ConfusionMatrix)]
    if len(matrices) > MOST_MATRIX_SHEETS:
        summary.prose(f"Only the first {MOST_MATRIX_SHEETS} matrices have sheets of their own.")
    for matrix in matrices[:MOST_MATRIX_SHEETS]:
        write_matrix(book.add_sheet(matrix.name), matrix)
    return book.close()


def _summarise(sheet: Sheet, part: Leaf) -> None:
    match part:
        case Heading(text):
            sheet.heading(text)
        case Paragraph():
            sheet.prose(part.plain_text)
        case Bullets(title, lines) if lines:
            sheet.heading(title)
            for line in part.texts:
                sheet.prose(line)
        case Headline():
            _summarise(sheet, _as_one_row(part))
        case Table():
            if part.title:
                sheet.heading(part.title)
            sheet.table(
                _sheet_columns(part), replace(part, rows=part.rows[: part.shown]).flat_rows()
            )
            for note in part.notes():
                sheet.prose(note)
            sheet.row += 1


def _as_one_row(headline: Headline) -> Table:
    """Give each score a column, so that it is a number in its own format."""
    columns = {
        metric_column(metric)._replace(title=headline.marked_title(metric)): value
        for metric, value in headline.scores.items()
    }
    if headline.intervals:
        row = [*columns.values(), headline.intervals.get(headline.main)]
        interval = interval_column(headline.main)._replace(title="Main score's 95% interval")
        return Table("scores", "", [*columns, interval], [row])
    return Table("scores", "", list(columns), [list(columns.values())])


def _sheet_columns(table: Table) -> list[SheetColumn]:
    return list(map(_sheet_column, table.flat_columns()))


def _sheet_column(column: TableColumn) -> SheetColumn:
    if column.key == "text":
        return SheetColumn(column.title, workbook.PROSE, 80)
    return SheetColumn(column.title, _STYLES[column.unit], 24 if column.unit == "text" else 12)
