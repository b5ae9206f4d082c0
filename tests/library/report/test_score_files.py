"""The CSV table and the workbook, read back as a spreadsheet would."""

import csv
import io
import json

import pytest
from openpyxl import load_workbook

from labelscore.local import evaluate
from labelscore.models.results import Filters
from labelscore.report.matrix_sheet import MOST_CLASSES
from tests.support.page import many_classes_project
from tests.support.scoring import CASES, row_project, write
from worker.web.downloads import download_scores

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "{=1+1}"]
MARKUP = ["<script>", "<r><t>x</t></r>", "<r>&</r>", "https://example.org", "007"]


def score(path):
    with evaluate(str(path), keep_labels=True) as scored_run:
        return scored_run


def download(format_, scored_run):
    return download_scores(scored_run, Filters(), format_)


@pytest.fixture(scope="module")
def mixed():
    return score(CASES / "mixed.json")


@pytest.fixture
def awkward(tmp_path):
    names = FORMULAS + MARKUP
    project = row_project(names, names[::-1], name="=a/b:[c]*?" + "x" * 40)
    return score(write(tmp_path / "p.json", project | {"id": '../"é"\r\n'}))


def csv_rows(scored_run):
    text = download("csv", scored_run).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def workbook(scored_run):
    return load_workbook(io.BytesIO(download("xlsx", scored_run).content))


def test_the_json_is_the_result(mixed):
    assert json.loads(download("json", mixed).content) == mixed.result().model_dump(mode="json")


def test_the_csv_holds_the_unrounded_scores_and_every_cell(mixed):
    rows = csv_rows(mixed)

    assert float(rows[0]["f1"]) == mixed.result().scores.f1
    labelers = {row["id"]: float(row["f1"]) for row in rows if row["scope"] == "labeler"}
    assert labelers == {one.id: one.scores.f1 for one in mixed.result().by_labeler}
    assert (
        sum(int(row["count"]) for row in rows if row["scope"] == "cell")
        == mixed.result().scores.total
    )
    assert [row["id"] for row in rows if row["scope"] == "skipped"] == ["note"]


def test_no_cell_of_the_csv_starts_a_formula(awkward):
    rows = csv_rows(awkward)

    names = {row["name"] for row in rows if row["scope"] == "class"}
    assert names == {"'=1+1", "'+1+1", "'-1+1", "'@SUM(A1)", "{=1+1}", *MARKUP}
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "@"))]


def test_the_workbook_ranks_labelers_and_has_a_sheet_for_each_matrix(mixed):
    book = workbook(mixed)

    assert book.sheetnames[-4:] == ["tone", "urgent", "ner", "pii"]
    heading, *labelers = book["Labelers"].values
    expected = sorted((one.scores.f1 for one in mixed.result().by_labeler), reverse=True)
    assert [row[heading.index("F1")] for row in labelers] == pytest.approx(expected)
    assert list(book["ner"].values)[-4:] == [
        ("PER", 2, None, None, 2),
        ("LOC", 1, None, 1, 2),
        ("(empty)", None, 1, "N/A", 1),
        ("Total", 3, 1, 1, 5),
    ]


def test_names_stay_text_in_the_workbook(awkward):
    book = workbook(awkward)

    assert {row[1] for row in list(book["Classes"].values)[1:]} == {*FORMULAS, *MARKUP}
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]


def test_a_large_matrix_is_cut_to_its_most_confused_classes(tmp_path):
    book = workbook(score(write(tmp_path / "p.json", many_classes_project(classes=1000))))

    assert book["intent"].max_column == MOST_CLASSES + 2
    assert {"intent-7", "intent-90"} <= {row[0] for row in book["intent"].values}
    assert book["Classes"].max_row == 1001


def test_the_file_name_is_safe_in_a_header_and_a_path(awkward):
    assert download("csv", awkward).file_name == "labelscore-é.csv"
