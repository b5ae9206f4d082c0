"""Small tables, and ways to save them."""

import csv
import io

from openpyxl import Workbook

from tests.support.scoring import CASES

ROWS = [
    ["id", "text", "reviewer", "model"],
    [1, 'Said "no, thanks"; left', "None", "None"],
    [2, "Two\nlines", "N/A", "Très"],
    [3, "", "Très", ""],
    [4, "Fine", "", ""],
]
CELLS = {("None", "None"): 1, ("N/A", "Très"): 1, ("Très", None): 1}
LONG = (CASES / "long.csv").read_text()


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_workbook(path, **sheets):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append([cell if cell != "" else None for cell in row])
    workbook.save(path)
    return path


def accuracies(result):
    return {one.id: one.scores.accuracy for one in result.by_labeler}
