"""The tabs that help to decide, each against the analysis behind it."""

import re

import pytest
from playwright.sync_api import expect

from labelscore.analysis.mistakes.span_errors import break_down
from labelscore.analysis.mistakes.suspects import list_suspects
from labelscore.analysis.verdicts.compare import compare
from labelscore.models.results import Filters
from labelscore.report import wording
from labelscore.report.parts import TableColumn
from tests.support.page import (
    answers_project,
    csv_rows,
    download,
    named_table,
    open_tab,
    percent,
    rows_project,
    spans_project,
    table,
    yes_and_no,
)


def test_intervals_are_shown_on_request(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?question=tone")
    expect(page.locator(".headline")).not_to_contain_text("interval")

    page.get_by_role("link", name="How sure are these scores?").click()

    result = site.get("/projects/tickets/metrics", question="tone", intervals=True)
    low, high = map(percent, result["intervals"]["f1"])
    expect(page.locator(".headline > div").last).to_contain_text(f"95% interval: {low} to {high}")


def test_two_labelers_are_compared_under_the_filters(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?question=topic")

    open_tab(page, "Compare")
    page.get_by_label("Against", exact=True).select_option("keyword-rules")

    scored_run, filters = site.store.runs.load("tickets"), Filters(question=["topic"])
    expected = compare(scored_run, filters, "large-model", "keyword-rules")
    expect(page.locator(".ls-verdict")).to_have_text(expected.verdict)
    f1 = expected.differences["f1"]
    assert [
        "F1 Decides",
        percent(expected.a.scores.f1),
        percent(expected.b.scores.f1),
        wording.points(f1.difference),
        wording.points_interval(f1.interval),
        TableColumn("p", "p", "p_value").show(f1.p_value),
    ] in table(named_table(page, "differences"))
    expect(page.get_by_role("heading", name="Only large-model was right")).to_contain_text(
        f"{expected.a.only_right.total} items"
    )


def test_span_errors_are_broken_down_and_lead_to_their_spans(site, page):
    site.complete(spans_project())
    page.goto("/projects/news?labeler=small-model&tab=errors")

    counts = break_down(site.store.runs.load("news"), Filters(labeler=["small-model"])).overall
    kinds = named_table(page, "kinds")
    assert [(row[0], int(row[1])) for row in table(kinds)] == [
        (name, getattr(counts, kind)) for kind, name in wording.SPAN_ERROR_NAMES.items()
    ]
    kinds.get_by_role("row", name="Wrong boundary").get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{counts.wrong_boundary} spans.")
    expect(page.locator("dialog li").first.locator("mark")).to_have_count(2)


def test_items_where_labelers_outvote_the_reviewer_are_listed(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?question=tone")

    open_tab(page, "Review")

    suspects = list_suspects(site.store.runs.load("tickets"), Filters(question=["tone"]), limit=25)
    assert suspects.total
    expect(page.locator(".ls-examples [dir]")).to_have_text(
        [item.excerpt.text for item in suspects.items]
    )


def test_a_comparison_reaches_its_classes_past_the_tenth(site, page):
    classes = [f"class-{number}" for number in range(14)]
    site.complete(answers_project(classes * 3, a=classes * 3, b=classes * 2 + classes[::-1]))
    page.goto("/projects/p?tab=compare")
    shown = named_table(page, "classes").locator("tbody tr:visible")
    expect(shown).to_have_count(10)

    page.get_by_text("4 more", exact=True).click()

    expect(shown).to_have_count(14)


@pytest.mark.parametrize("match", ["exact", "overlap"])
def test_the_errors_tab_has_one_total_which_its_kinds_add_up_to(site, page, match):
    site.complete(spans_project(), match=match)
    page.goto("/projects/news?labeler=small-model&tab=errors")

    scores = site.get("/projects/news/metrics", labeler="small-model")["scores"]
    total = scores["total"] - scores["correct"]
    expect(page.locator(".ls-verdict")).to_contain_text(f"{total} errors")
    assert sum(int(row[2]) for row in table(named_table(page, "kinds"))) == total
    assert len(csv_rows(download(page, "CSV"))) == total


def test_suspects_can_be_narrowed_to_one_kind_and_downloaded_so(site, page):
    site.complete(spans_project())
    page.goto("/projects/news?tab=suspects")
    by_kind = site.get("/projects/news/suspects")["by_kind"]
    assert 0 < by_kind["left_out"] < sum(by_kind.values())

    page.get_by_label("Kind", exact=True).and_(page.locator("select")).select_option("left_out")

    expect(page).to_have_url(re.compile("kind=left_out"))
    expect(page.locator(".ls-examples > li")).to_have_count(min(by_kind["left_out"], 25))
    assert [row["kind"] for row in csv_rows(download(page, "CSV"))] == ["left_out"] * by_kind[
        "left_out"
    ]


def test_where_nothing_was_checked_the_page_does_not_say_that_nothing_is_wrong(site, page):
    project = rows_project()
    document = project["documents"][0]
    del document["labelers"]["small-model"]
    site.complete(project)

    page.goto("/projects/tickets?tab=suspects&labeler=small-model")
    expect(page.locator(".ls-verdict")).to_contain_text("Nothing was checked")
    page.goto(f"/projects/tickets?tab=errors&labeler=small-model&document={document['id']}")
    expect(page.locator(".ls-verdict.ls-warning")).to_contain_text("Nothing was checked")


def test_a_long_text_can_be_read_to_its_end(site, page):
    project = answers_project(["yes"], a=["no"], b=["no"])
    project["documents"][0]["rows"] = ["word " * 200 + "THE END"]
    site.complete(project)

    for tab in ("errors", "suspects"):
        page.goto(f"/projects/p?tab={tab}")
        expect(page.get_by_text("THE END").first).to_be_hidden()
        page.get_by_text("Read the whole text").first.click()
        expect(page.get_by_text("THE END").first).to_be_visible()


def test_a_labelers_feedback_is_one_file_about_nobody_else(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?tab=feedback")
    expect(page.locator("#missing")).to_have_text("Choose the labeler to begin.")

    page.locator("#parameters").get_by_label("Labeler").select_option("small-model")

    expect(page.locator("#findings")).to_contain_text("small-model")
    html = download(page, "HTML").decode()
    assert "small-model" in html
    assert "large-model" not in html


def test_two_versions_of_a_model_stand_side_by_side_and_can_be_gated(site, page):
    site.complete(answers_project(yes_and_no(200)))
    for version, wrong in (("v1", 4), ("v2", 60)):
        predictions = {"documents": [{"id": "d", "answers": {"q": yes_and_no(200, wrong)}}]}
        site.predict("p", "model", predictions, version=version)
    page.goto("/projects/p")

    open_tab(page, "Versions")
    expect(page.locator(".failed .ls-verdict")).to_be_visible()
    assert ["Accuracy", "70.0%", "98.0%"] in [
        row[:3] for row in table(named_table(page, "differences"))
    ]
    expect(page.get_by_role("heading", name="Only model@v1 was right")).to_contain_text("56 items")
    assert b"model@v1" in download(page, "HTML")

    open_tab(page, "Gate")
    page.get_by_label("No worse than").select_option("previous")
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#gate .verdict.bad")).to_be_visible()
    assert [row[:2] for row in table(page.locator("#gate"))] == [["model", "Falls short"]]
