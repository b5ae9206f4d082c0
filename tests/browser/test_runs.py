"""A page shows one run, and says how that run stands to the others."""

from playwright.sync_api import expect

from tests.support.page import (
    answers_project,
    cell,
    download,
    headline,
    headline_of,
    spans_project,
    table,
    yes_and_no,
)


def test_runs_show_what_changed_and_an_earlier_one_can_be_opened(site, page):
    site.complete(spans_project())
    site.complete(spans_project(), match="overlap")
    before, after = (site.get("/projects/news/metrics", run=run) for run in (1, 2))
    page.goto("/projects/news?tab=runs")

    difference = 100 * (after["scores"]["f1"] - before["scores"]["f1"])
    expect(page.locator("#changes")).to_contain_text("option match changed")
    assert table(page.locator("#changes"))[2][-1] == f"{difference:+.1f}" != "+0.0"
    assert b"option match changed" in download(page, "HTML")

    page.get_by_role("link", name="Run 1").click()
    expect(page.get_by_text("This is an earlier run")).to_be_visible()
    assert headline(page) == headline_of(before)


def test_a_run_that_lands_under_an_open_page_is_announced_and_changes_no_list(site, page):
    site.complete(answers_project(yes_and_no(40), model=yes_and_no(40, 6)))
    page.goto("/projects/p")

    site.complete(answers_project(yes_and_no(40), model=yes_and_no(40, 20)))

    expect(page.get_by_text("a newer one exists")).to_be_visible()
    expect(cell(page, "q", "yes", "no")).to_have_text("3")
    cell(page, "q", "yes", "no").click()
    expect(page.locator("dialog li")).to_have_count(3)
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name="Show run 2").click()
    expect(cell(page, "q", "yes", "no")).to_have_text("10")


def test_runs_are_numbered_within_their_project_and_say_what_the_reviewer_changed(site, page):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10)))
    site.complete(answers_project(["yes"], "other", model=["no"]))
    site.complete(answers_project(yes_and_no(10, 3), model=yes_and_no(10)))

    page.goto("/projects/p?tab=runs")

    expect(page.locator("#runs tbody th a")).to_have_text(["Run 2", "Run 1"])
    expect(page.locator(".title")).to_contain_text("Run 2")
    expect(page.locator("#changes")).to_contain_text("3 reviewer labels changed")


def test_a_filter_on_a_new_labeler_neither_inflates_the_changes_nor_breaks_a_link(site, page):
    def project(documents, **labelers):
        made = answers_project(["yes"], **labelers)
        return made | {"documents": [made["documents"][0] | {"id": n} for n in range(documents)]}

    site.complete(project(4, old=["yes"]))
    site.complete(project(5, old=["yes"], new=["no"]))
    page.goto("/projects/p?tab=runs&labeler=new")
    expect(page.locator("#changes")).to_contain_text("1 document added")

    page.get_by_role("link", name="Run 1").click()

    expect(page.locator("#unknown-filters")).to_contain_text("Run 1 has no labeler “new”")
    expect(page.locator(".headline")).to_be_visible()
