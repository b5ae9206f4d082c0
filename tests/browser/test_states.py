"""The list of projects, and what is shown where there are no scores."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.page import (
    answers_project,
    percent,
    rows_project,
    spans_project,
    table,
    yes_and_no,
)


def test_projects_are_listed_with_their_state_and_main_score_and_can_be_searched(site, page):
    site.complete(rows_project())
    site.complete(spans_project())
    site.send(type="agent.finished", project_id="later", labeler="model")
    site.work()
    page.goto("/")

    f1 = percent(site.get("/projects/news/metrics")["scores"]["micro_f1"])
    expect(page.locator("#project-news .badge")).to_have_text("Scored")
    expect(page.locator("#project-news .number").first).to_have_text(f"{f1} Micro F1")
    expect(page.get_by_role("row", name="later")).to_contain_text("Not completed")
    page.get_by_role("searchbox").fill("TICKET")
    page.keyboard.press("Enter")
    expect(page.locator("tbody th a")).to_have_text([rows_project()["name"]])
    page.goto("/?search=nothing")
    expect(page.get_by_text("No project fits that search")).to_be_visible()


def test_a_waiting_project_turns_into_its_scores_by_itself(site, page):
    site.send(type="agent.finished", project_id="tickets", labeler="large-model")
    site.work()
    page.goto("/projects/tickets")
    expect(page.get_by_text("It is waiting to be completed")).to_be_visible()

    site.complete(rows_project())

    expect(page.locator(".headline")).to_be_visible()


def test_filters_that_leave_nothing_say_so(site, page):
    project = rows_project()
    document = project["documents"][0]
    del document["labelers"]["small-model"]
    site.complete(project)

    page.goto(f"/projects/tickets?labeler=small-model&document={document['id']}")

    expect(page.get_by_text("No label fits all of these filters")).to_be_visible()


def test_a_link_that_no_longer_fits_gives_the_reason_and_a_way_on(site, page):
    site.complete(rows_project())

    assert page.goto("/projects/ticket").status == 404
    expect(page.locator("main")).to_contain_text("Did you mean 'tickets'?")
    assert page.goto("/projects/tickets?labeler=smal-model").status == 422
    expect(page.locator("main")).to_contain_text("Did you mean 'small-model'")
    page.get_by_role("link", name="Open the project without filters").click()
    expect(page.locator(".headline")).to_be_visible()


@pytest.mark.parametrize(
    "path",
    ["/nowhere", "/queue/99", "/queue/retry-dead", "/projects/none", "/?page=x", "/new?file=x"],
)
def test_error_pages_are_in_plain_words(page, path):
    page.goto(path)

    text = page.locator("main").inner_text()
    assert page.locator("main :is(.blank, [role=alert]:visible)").count()
    for jargon in ("`", "Not Found", "Not Allowed", "Input should", "unable to parse"):
        assert jargon not in text


def test_a_labelers_page_shows_their_trend_by_the_projects_own_dates(site, page):
    # The later project is loaded first.
    for id_, date, wrong in (("june", "2024-06-01", 2), ("march", "2024-03-01", 6)):
        project = answers_project(yes_and_no(20), ana=yes_and_no(20, wrong), ben=yes_and_no(20, 4))
        (site.settings.source_root / "p.json").write_text(json.dumps(project))
        site.send(type="project.completed", project_id=id_, source="p.json", occurred_at=date)
        site.work()
    page.goto("/labelers")

    page.get_by_role("link", name="ana").click()

    expect(page.locator(".trend .own circle")).to_have_count(2)
    rows = table(page.locator("#trend"))
    assert [[row[0], *row[2:5]] for row in rows] == [
        ["june", "F1 90.0%", "100.0%", "+10.0"],
        ["march", "F1 70.0%", "100.0%", "-10.0"],
    ]
    assert [row[-2:] for row in table(page.locator("#confusions"))] == [["4", "2"], ["4", "2"]]
