"""The address says what the page shows, and no control says otherwise."""

import pytest
from playwright.sync_api import expect

from tests.support.page import (
    answers_project,
    choose,
    headline,
    next_page,
    rows_project,
    yes_and_no,
)


def open_filter(page, name):
    page.get_by_role("region", name="Filters").locator("summary", has_text=name).click()


@pytest.mark.parametrize("query", ["", "?tab=errors", "?labeler=model"])
def test_a_copied_address_shows_the_same_run_after_a_newer_one(site, page, open_page, query):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10, 5)))
    page.goto(f"/projects/p{query}")
    page.wait_for_url("**run=*")
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10)))

    colleague = open_page(site.url)
    colleague.goto(page.url)

    expect(colleague.locator(".title")).to_contain_text("Run 1")
    expect(colleague.locator("#newer-run")).to_be_visible()


def test_scores_that_arrive_on_an_open_page_put_their_run_in_its_address(site, page):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10, 5)))
    job = site.send(type="rescore.requested", project_id="p", options={"trim": False})
    page.goto(f"/projects/p?job={job}")

    site.work()

    expect(page).to_have_url(f"{site.url}/projects/p?run={site.store.runs.summary('p').id}")


def test_the_address_keeps_its_page_and_its_anchor(site, page):
    site.complete(answers_project(yes_and_no(60), model=yes_and_no(60, 40)))

    page.goto("/projects/p?tab=errors&page=2#content")

    expect(page).to_have_url(f"{site.url}/projects/p?tab=errors&run=1&page=2#content")


def press_escape(page):
    page.keyboard.press("Escape")


def click_elsewhere(page):
    page.get_by_role("heading", level=1).click()


def apply_and_go_back(page):
    with next_page(page):
        page.get_by_role("button", name="Apply").click()
    page.go_back()


@pytest.mark.parametrize("take_back", [press_escape, click_elsewhere, apply_and_go_back])
def test_ticks_that_were_taken_back_are_not_applied_later(site, page, take_back):
    site.complete(rows_project())
    page.goto("/projects/tickets?labeler=large-model")
    headline(page)
    open_filter(page, "Labelers")
    page.get_by_role("checkbox", name="large-model").uncheck()
    page.get_by_role("checkbox", name="small-model").check()

    take_back(page)
    choose(page, "Questions", "Tone")

    expect(page.locator(".chip bdi")).to_have_text(["large-model", "Tone"])


def test_after_back_a_form_shows_the_values_that_its_result_is_for(site, page):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10, 2)))
    page.goto("/projects/p?tab=gate&min_accuracy=70")
    page.get_by_label("Accuracy", exact=True).fill("95")
    with next_page(page):
        page.get_by_role("button", name="Check").click()

    page.go_back()

    expect(page.get_by_text("Gate passed")).to_be_visible()
    assert page.get_by_label("Accuracy", exact=True).input_value() == "70"
