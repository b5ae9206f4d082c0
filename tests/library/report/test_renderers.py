"""One report of every kind of part, as each format writes it."""

import csv as python_csv
import io
import re

import openpyxl
import pytest

from labelscore import score_answers
from labelscore.report import csv, html, markdown, xlsx
from labelscore.report.parts import (
    Bullets,
    Heading,
    Paragraph,
    Plot,
    Report,
    Series,
    Table,
    TableColumn,
)

NAME = "=<b>@ann</b> | #12"
SHARE = TableColumn("share", "Share", "percent")
COLUMNS = [
    TableColumn("name", "Name"),
    SHARE,
    TableColumn("range", "Range", "percent", is_interval=True),
]
ROWS = [(NAME, 1 / 3, (0.25, 0.5)), ("second", None, None)]
REPORT = Report(
    "Title",
    [
        Paragraph("The verdict.", "verdict", hint="Add --flag."),
        Heading("Section"),
        Bullets("Nothing to list", []),
        Table("people", "Only to read", [SHARE], [[0.5]], only_for="people"),
        Table("main", "Shares", COLUMNS, ROWS, shown=1),
        Table("files", "Only to keep", [SHARE], [[0.25]], only_for="files"),
        Plot("Curve", SHARE, SHARE, [Series("line", [(0, 1), (1, 0.5)])]),
    ],
)


@pytest.mark.parametrize("render", [markdown.render, html.render])
def test_people_see_rounded_figures_and_nothing_meant_for_files_or_the_terminal(render):
    text = render(REPORT)

    for shown in ("The verdict.", "Only to read", "33.3%", "25.0% to 50.0%", "1 more"):
        assert shown in text
    for hidden in ("Only to keep", "--flag", "Nothing to list", "<b>"):
        assert hidden not in text


def test_markdown_makes_no_column_mention_or_link_of_a_name():
    assert r"| =\<b\>@&#8288;ann\</b\> \| \#&#8288;12 | 33.3% |" in markdown.render(REPORT)


def test_csv_has_every_row_of_the_main_table_unrounded_and_no_formula():
    rows = list(python_csv.reader(io.StringIO(csv.render(REPORT).decode("utf-8-sig"))))

    assert rows == [
        ["name", "share", "range_low", "range_high"],
        [f"'{NAME}", str(1 / 3), "0.25", "0.5"],
        ["second", "", "", ""],
    ]


def test_a_workbook_has_a_sheet_for_each_table_with_numbers_as_numbers():
    book = openpyxl.load_workbook(io.BytesIO(xlsx.render(REPORT)))

    assert book.sheetnames == ["Summary", "Main", "Files"]
    name, share, *_ = book["Main"][2]
    assert (name.value, name.data_type, share.value) == (NAME, "s", pytest.approx(1 / 3))


def test_markdown_lists_a_tables_errors_without_its_made_up_document():
    text = score_answers(["a"], ["b"]).errors().to_markdown()

    assert "| row 1 | answer | model | a | b |\n" in text
    assert "table" not in text


def test_a_p_value_too_small_to_show_is_not_given_as_exact():
    assert list(map(TableColumn("p", "p", "p_value").show, [1e-9, 0.02])) == ["< 0.001", "0.020"]


def test_a_plots_ticks_are_round():
    plot = Plot("Curve", SHARE, SHARE, [Series("line", [(0, 1), (1, 0.929)])])

    ticks = re.findall(r">([\d.]+)%</text>", html.render(Report("", [plot])))

    assert list(map(float, ticks)) == [94, 96, 98, 100, 0, 20, 40, 60, 80, 100]
