"""The tabs that help to decide, each against the analysis behind it."""

from playwright.sync_api import expect

from labelscore.analysis.compare import compare
from labelscore.analysis.span_errors import break_down
from labelscore.analysis.suspects import list_suspects
from labelscore.models.results import Filters
from labelscore.report import wording
from tests.support.page import (
    choose,
    headline,
    headline_of,
    percent,
    rows_project,
    spans_project,
    table,
)


def open_tab(page, name):
    with page.expect_navigation():
        page.get_by_role("navigation", name="Views").get_by_role("link", name=name).click()


def test_intervals_are_shown_on_request(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?question=tone")
    expect(page.locator(".headline")).not_to_contain_text("interval")

    page.get_by_role("link", name="How sure are these scores?").click()

    result = site.get("/projects/tickets/metrics", question="tone", intervals=True)
    low, high = map(percent, result["intervals"]["f1"])
    expect(page.locator(".headline > div").last).to_contain_text(f"95% interval: {low} to {high}")


def test_the_ranking_shows_which_neighbours_cannot_be_told_apart(site, page):
    project = rows_project()
    for document in project["documents"]:
        versions = document["labelers"]
        document["labelers"] = {
            "best": versions["large-model"],
            "best-twin": versions["large-model"],
            "worst": versions["keyword-rules"],
        }
    site.complete(project)
    page.goto("/projects/tickets")

    open_tab(page, "Labelers")

    expect(page.locator(".ranking tbody th")).to_have_text(["best", "best-twin", "worst"])
    verdicts = page.locator(".ranking .badge")
    expect(verdicts).to_have_text(["Cannot be told from the next", "Better than the next"])
    verdicts.last.click()
    expect(page.get_by_label("Against")).to_have_value("worst")


def test_the_overview_of_a_large_team_shows_who_needs_help(site, page):
    def version(right):
        return {"answers": {"q": ["yes"] * right + ["no"] * (10 - right)}}

    team = {f"labeler-{right}": version(right) for right in range(1, 10)}
    site.complete(
        {
            "id": "team",
            "questions": [{"id": "q", "type": "single_choice"}],
            "documents": [{"id": "d", "reviewer": version(10), "labelers": team}],
        }
    )
    page.goto("/projects/team")

    shown = [row[:2] for row in table(page.locator("#labelers"))]
    assert shown == [[str(10 - right), f"labeler-{right}"] for right in (9, 8, 7, 3, 2, 1)]


def test_two_labelers_are_compared_under_the_filters(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?question=topic")

    open_tab(page, "Compare")
    page.get_by_label("Against").select_option("keyword-rules")
    with page.expect_navigation():
        page.get_by_role("button", name="Compare").click()

    scored_run, filters = site.store.runs.load("tickets"), Filters(question=["topic"])
    expected = compare(scored_run, filters, "large-model", "keyword-rules")
    expect(page.locator(".verdict")).to_have_text(expected.verdict)
    f1 = expected.differences["f1"]
    assert [
        "F1",
        percent(expected.a.scores.f1),
        percent(expected.b.scores.f1),
        wording.points(f1.difference),
        wording.points_interval(f1.interval),
        wording.p_value(f1.p_value),
    ] in table(page.locator("#differences"))
    only = page.locator("header", has_text="Only large-model got these right")
    expect(only.locator("p")).to_have_text(f"{expected.a.only_right.total} items")


def test_the_gate_names_who_falls_short(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?tab=gate")

    page.get_by_label("F1", exact=True).fill("90")
    page.keyboard.press("Enter")

    expect(page.locator(".verdict")).to_have_text("Failed. 2 of 3 labelers fell short.")
    assert [row[:2] for row in table(page.locator("#gate"))] == [
        ["large-model", "Passes"],
        ["small-model", "Falls short"],
        ["keyword-rules", "Falls short"],
    ]
    choose(page, "Labelers", "large-model")
    expect(page.locator(".verdict")).to_contain_text("Passed.")


def test_span_errors_are_broken_down_and_lead_to_their_spans(site, page):
    site.complete(spans_project())
    page.goto("/projects/news?labeler=small-model&tab=errors")

    counts = break_down(site.store.runs.load("news"), Filters(labeler=["small-model"])).overall
    kinds = page.locator("#span-errors table").first
    assert [(row[0], int(row[2])) for row in table(kinds)] == [
        (name, getattr(counts, kind)) for kind, name in wording.SPAN_ERROR_NAMES.items()
    ]
    kinds.get_by_role("row", name="Wrong boundary").get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"{counts.wrong_boundary} spans.")
    expect(page.locator("dialog li").first.locator("mark")).to_have_count(2)


def test_items_where_labelers_outvote_the_reviewer_are_listed(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?question=tone")

    open_tab(page, "Suspects")

    suspects = list_suspects(site.store.runs.load("tickets"), Filters(question=["tone"]), limit=25)
    assert suspects.total
    expect(page.locator(".excerpt")).to_have_text([item.excerpt.text for item in suspects.items])


def test_runs_show_what_changed_and_an_earlier_one_can_be_opened(site, page):
    site.complete(spans_project())
    site.complete(spans_project(), match="overlap")
    before, after = (site.get("/projects/news/metrics", run=run) for run in (1, 2))
    page.goto("/projects/news?tab=runs")

    difference = 100 * (after["scores"]["f1"] - before["scores"]["f1"])
    assert table(page.locator("#changes"))[2][-1] == f"{difference:+.1f}" != "+0.0"
    expect(page.locator("#changes")).to_contain_text("option match changed")

    page.get_by_role("link", name="Run 1").click()
    expect(page.get_by_text("This is an earlier run.")).to_be_visible()
    assert headline(page) == headline_of(before)
