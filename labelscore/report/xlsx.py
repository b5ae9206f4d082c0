"""A report as a workbook: what it says on the first sheet, then a sheet for each table."""

from labelscore.report import workbook
from labelscore.report.parts import Column, ConfusionMatrix, Report, Table, Unit
from labelscore.report.score_files.matrix_sheet import write_matrix
from labelscore.report.workbook import Style, Workbook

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
    """Write the whole report, with every row of every table."""
    book = Workbook()
    summary = book.add_sheet("Summary")
    summary.layout.hide_gridlines(2)
    summary.layout.set_column(0, 0, 110)
    summary.line((report.title, workbook.TITLE))
    for sentence in report.sentences:
        summary.line((sentence, workbook.PROSE))
    for table in report.tables.values():
        summary.line((f"{table.title or table.key}. {table.note}".strip(), workbook.PROSE))
        add_table(book, table)
    for part in report.parts:
        if isinstance(part, ConfusionMatrix):
            write_matrix(book.add_sheet(part.matrix.name), part.matrix)
    return book.close()


def add_table(book: Workbook, table: Table) -> None:
    """Give a table a sheet of its own, named after its key."""
    columns = list(map(_sheet_column, table.flat_columns()))
    book.add_table(table.key.replace("_", " ").capitalize(), columns, table.flat_rows())


def _sheet_column(column: Column) -> workbook.Column:
    if column.key == "text":
        return workbook.Column(column.title, workbook.PROSE, 80)
    return workbook.Column(column.title, _STYLES[column.unit], 24 if column.unit == "text" else 12)
