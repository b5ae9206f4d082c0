"""The one report: every format reaches the page's conclusions, and the page can act on them."""

import io
import re
from html import unescape

import openpyxl
from playwright.sync_api import expect

import labelscore as library
from tests.support.page import (
    NARROW,
    csv_rows,
    download,
    headline,
    headline_of,
    named_table,
    next_page,
    reviews_project,
    table,
    wait_for_findings,
    yes_and_no,
)

# The model is wrong on half of the German rows, and writes one answer in bold.
TRUTH = yes_and_no(200)
COLUMNS = {
    "reviewer": TRUTH,
    "ann": yes_and_no(200, 2),
    "ben": TRUTH,
    "model": [*yes_and_no(199, 40), "**no**"],
    "lang": ["de"] * 80 + ["en"] * 120,
}
LINES = [",".join(row) for row in [COLUMNS, *zip(*COLUMNS.values(), strict=True)]]


def words(text):
    """Only the letters and digits, which no format's markup or line breaks change."""
    return re.sub(r"[\W_]", "", unescape(text)).replace("\u2060", "")


def test_every_format_and_the_page_reach_the_same_conclusions(site, page, labelscore):
    site.complete_table("p", LINES, fail_under=["f1=0.9"])
    page.goto("/projects/p")
    expect(page.locator("#remarks")).to_be_visible()
    result, gate = site.get("/projects/p/metrics"), site.store.runs.summary("p").gate
    [weak] = site.get("/projects/p/slices")["weak"]
    book = openpyxl.load_workbook(io.BytesIO(download(page, "Excel")))
    evaluation = library.score(site.settings.source_root / "table.csv")

    stored = {
        "page": page.locator("main").inner_text(),
        "html": download(page, "HTML").decode(),
        "xlsx": " ".join(str(cell) for row in book["Summary"].values for cell in row if cell),
        "csv": " ".join(row["note"] for row in csv_rows(download(page, "CSV"))),
        "text": labelscore("show", "p").stdout,
        "markdown": labelscore("show", "p", "--format", "markdown").stdout,
    }
    everywhere = stored | {"print": str(evaluation), "notebook": evaluation._repr_html_()}

    said = [weak["message"], "give each other's answer on 99.0%"]
    said += [point["message"] for point in result["reading"]]
    assert not gate.passed
    assert len(result["reading"]) > 1
    for name, text in everywhere.items():
        expected = said + [gate.summary, gate.shortfalls[0].message] * (name in stored)
        expected += ["The number to quote is the F1"] * (name != "csv")
        assert [one for one in expected if words(one) not in words(text)] == [], name
        assert "Not scored" not in text, name


def test_a_weak_slice_leads_to_that_labelers_scores_on_it(site, page):
    site.complete_table("p", LINES)
    page.goto("/projects/p")

    with next_page(page):
        page.get_by_role("link", name="'model' is clearly worse where").click()

    result = site.get("/projects/p/metrics", labeler="model", where="lang=de")
    assert headline(page) == headline_of(result)
    assert headline(page)[0] == "50.0%"


def test_what_is_about_the_whole_run_says_so_under_a_filter(site, page):
    site.complete_table("p", LINES)
    site.complete_table("team", ["ana,ben,cy", "a,a,a", "b,b,b"], agreement=True)

    page.goto("/projects/p?labeler=ben")
    expect(page.locator("#reading h2")).to_contain_text("the whole run")
    page.goto("/projects/team?labeler=ana&labeler=ben")
    expect(page.locator("#urgent h2")).to_contain_text("the whole run")


def test_the_peoples_agreement_is_not_called_a_ceiling(site, page):
    site.complete_table("p", LINES)
    page.goto("/projects/p")

    expect(page.locator("#remarks")).to_contain_text("How well the people agree")
    expect(page.locator("main")).not_to_contain_text("ceiling")


def test_the_most_confused_pairs_of_spans_are_pairs_of_classes(site, page):
    # Each of 20 classes is missed three times, and only one is taken for another.
    truth = [[at, at + 1, f"class-{at % 20}"] for at in range(61)]
    versions = {"m": {"spans": {"ner": [[60, 61, "class-1"]]}}}
    document = {"id": "d", "reviewer": {"spans": {"ner": truth}}, "labelers": versions}
    site.complete({"id": "p", "label_sets": [{"id": "ner"}], "documents": [document]})
    page.goto("/projects/p")

    assert table(named_table(page, "pairs")) == [["class-0", "class-1", "1", "25.0%"]]
    named_table(page, "classes").get_by_role("link", name="3").first.click()
    expect(page.locator("dialog li")).to_have_count(3)


def test_a_plots_text_keeps_its_size_and_stays_in_sight_on_a_phone(site, open_page):
    site.complete(reviews_project())
    page = open_page(site.url, viewport=NARROW)

    for path in ("/projects/reviews", "/projects/reviews?tab=confidence&question=sentiment"):
        page.goto(path)
        wait_for_findings(page)
        boxes = [text.bounding_box() for text in page.locator(".ls-plot text").all()]
        assert min(box["height"] for box in boxes) >= 12
        assert all(0 <= box["x"] <= NARROW["width"] - box["width"] for box in boxes)


def test_a_downloads_name_has_the_number_that_the_page_gives_the_run(site, page):
    site.complete_table("other", LINES[:9])
    site.complete_table("p", LINES[:9])
    assert site.store.runs.summary("p").id == 2

    for tab, name in (("overview", "labelscore-p-run-1"), ("errors", "labelscore-p-run-1-errors")):
        page.goto(f"/projects/p?tab={tab}")
        page.locator("#download summary").click()
        with page.expect_download() as started:
            page.locator("#download").get_by_role("link", name="CSV").click()
        assert started.value.suggested_filename == f"{name}.csv"
