"""A confusion matrix as a shaded sheet."""

from collections import Counter
from math import ceil

from labelscore.models.results import Matrix
from labelscore.report.score_files.wording import class_names
from labelscore.report.workbook import COUNT, HEADING, NOTE, TITLE, Sheet, Style

# Along each axis. A larger grid is of no use to the eye, and slow to open.
MOST_CLASSES = 250

# From a small share of the row to all of it. Blue and orange differ for colour-blind readers too.
_AGREED = ("#EAF2FC", "#CFE1F7", "#A9C9F0", "#7FAEE6", "#5C97DD")
_CONFUSED = ("#FEF1E4", "#FDDDBC", "#FBC38C", "#F8A65C", "#F28B33")
_TOTAL: Style = {**COUNT, **HEADING, "align": "center"}
_UPRIGHT_NAME_LENGTH = 24


def write_matrix(sheet: Sheet, matrix: Matrix) -> None:
    names = class_names(matrix)
    shown = _shown_classes(matrix)
    counts = {(cell.truth, cell.predicted): cell.count for cell in matrix.cells}
    rows: Counter[str | None] = Counter()
    columns: Counter[str | None] = Counter()
    for cell in matrix.cells:
        rows[cell.truth] += cell.count
        columns[cell.predicted] += cell.count

    sheet.line((matrix.name, TITLE))
    sheet.line(("Each cell is shaded by its share of the row. The diagonal is agreement.", NOTE))
    if len(shown) < len(names):
        cut = f"The {len(shown)} most confused of {len(names):,} classes; the totals count all."
        sheet.line((f"{cut} The Confusions sheet lists every pair.", NOTE))
    sheet.row += 1
    _write_heading(sheet, [names[id_] for id_ in shown])
    for truth in shown:
        sheet.put(0, names[truth], HEADING)
        for column, predicted in enumerate(shown, 1):
            if count := counts.get((truth, predicted)):
                sheet.put(column, count, _shade(count / rows[truth], agreed=truth == predicted))
        if truth is None and matrix.kind == "label_set":
            sheet.put(len(shown), "N/A", {**NOTE, "align": "center"})
        sheet.put(len(shown) + 1, rows[truth], _TOTAL)
        sheet.row += 1
    totals = [*(columns[id_] for id_ in shown), rows.total()]
    sheet.line(("Total", HEADING), *((total, _TOTAL) for total in totals))


def _shown_classes(matrix: Matrix) -> list[str | None]:
    """In the matrix's order, so the empty class is last."""
    errors: Counter[str | None] = Counter()
    for cell in matrix.cells:
        if cell.truth != cell.predicted:
            errors[cell.truth] += cell.count
            errors[cell.predicted] += cell.count
    used = {scored.id for scored in matrix.per_class}
    ids = [known.id for known in matrix.classes]
    ranked = sorted(ids, key=lambda id_: (id_ is not None, -errors[id_], id_ not in used))
    kept = set(ranked[:MOST_CLASSES])
    return [id_ for id_ in ids if id_ in kept]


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


def _shade(share: float, *, agreed: bool) -> Style:
    shades = _AGREED if agreed else _CONFUSED
    shade = shades[ceil(share * len(shades)) - 1]
    return {**COUNT, "align": "center", "valign": "vcenter", "bg_color": shade, "bold": agreed}
