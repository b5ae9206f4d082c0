"""Where a stored run says that an item with no id is."""

import pytest

SHEET = [
    "Round one",
    "",
    "document,text,reviewer,ann,bo,cy",
    "b,First,yes,yes,yes,yes",
    "a,Second,no,no,no,no",
    ",,,,,",
    'b,"Third, in two\nlines",no,no,no,no',
    "a,Outvoted,yes,no,no,no",
    "b,Disputed,yes,yes,no,yes",
]


@pytest.fixture(params=[True, False], ids=["with text", "without text"])
def store_text(request, monkeypatch):
    monkeypatch.setenv("LABELSCORE_STORE_TEXT", str(request.param))


def row_of(text):
    return next(number for number, row in enumerate(SHEET, 1) if text in row)


def test_errors_suspects_and_disputes_name_the_row_that_a_spreadsheet_shows(store_text, site):
    site.complete_table("p", SHEET)

    [error] = site.get("/projects/p/items", labeler="ann")["items"]
    [suspect] = site.get("/projects/p/suspects")["items"]
    disputed = site.get("/projects/p/agreement")["questions"][0]["most_disputed"]

    assert error["file_row"] == suspect["file_row"] == row_of("Outvoted")
    assert f"row {row_of('Outvoted')}, " in error["title"]
    assert row_of("Disputed") in [item["file_row"] for item in disputed]
