"""A confusion matrix as a shaded sheet."""

from collections import Counter

from labelscore.models.results import Matrix
from labelscore.report.heat_map import Square, heatmap
from labelscore.report.wording import class_name
from labelscore.report.workbook import COUNT, HEADING, NOTE, TITLE, Sheet, Style

# A sheet has at most this many classes. A larger grid is of no use to the eye, and slow to open.
MOST_CLASSES = 250

_TOTAL: Style = {**COUNT, **HEADING, "align": "center"}
_UPRIGHT_NAME_LENGTH = 24


def write_matrix(sheet: Sheet, matrix: Matrix) -> None:
    """Write the matrix with a total for each row and column."""
    drawn = heatmap(matrix, MOST_CLASSES)
    columns: Counter[str | None] = Counter()
    for cell in matrix.cells:
        columns[cell.predicted] += cell.count

    sheet.line((matrix.name, TITLE))
    sheet.line(("Each cell is shaded by its share of the row. The diagonal is agreement.", NOTE))
    if drawn.left_out:
        cut = f"The {len(drawn.columns)} most confused of {len(matrix.classes):,} classes"
        sheet.line((f"{cut}; the totals count all. The sheet Cells lists every pair.", NOTE))
    sheet.row += 1
    _write_heading(sheet, list(map(class_name, drawn.columns)))
    for row in drawn.rows:
        sheet.put(0, class_name(row.truth), HEADING)
        for column, square in enumerate(row.squares, 1):
            if not square.is_counted:
                sheet.put(column, "N/A", {**NOTE, "align": "center"})
            elif square.count:
                sheet.put(column, square.count, _style(square))
        sheet.put(len(row.squares) + 1, row.total, _TOTAL)
        sheet.row += 1
    totals = [*(columns[column.id] for column in drawn.columns), columns.total()]
    sheet.line(("Total", HEADING), *((total, _TOTAL) for total in totals))


def _write_heading(sheet: Sheet, names: list[str]) -> None:
    longest = max(map(len, names))
    style: Style = {**HEADING, "align": "center"}
    if len(names) > 12 or longest > _UPRIGHT_NAME_LENGTH:
        style |= {"rotation": 90, "valign": "bottom"}
        height, width = min(max(6 * longest, 40), 180), 9
    else:
        height, width = 32, 15
    sheet.layout.set_row(sheet.row, height)
    sheet.layout.set_column(0, 0, min(max(longest + 2, 24), 50))
    sheet.layout.set_column(1, len(names) + 1, width)
    sheet.line(("Reviewer ↓   Labeler →", HEADING), *((name, style) for name in [*names, "Total"]))
    sheet.layout.freeze_panes(sheet.row, 1)


def _style(square: Square) -> Style:
    centred = {**COUNT, "align": "center", "valign": "vcenter"}
    return {**centred, "bg_color": square.colour, "bold": square.agrees}
