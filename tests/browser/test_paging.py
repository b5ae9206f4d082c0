"""Every list of items can be read to its end."""

from playwright.sync_api import expect

from tests.support.page import answers_project, next_page, wait_for_findings, yes_and_no


def test_next_leads_through_all_the_disputed_items(site, page):
    site.complete(answers_project(yes_and_no(60), ana=yes_and_no(60, 30), ben=yes_and_no(60)))
    page.goto("/projects/p?tab=agreement")
    items, pager = page.locator(".ls-examples > li"), page.get_by_role("navigation", name="Pages")
    expect(items).to_have_count(25)
    first_page = items.all_inner_texts()

    with next_page(page):
        pager.get_by_role("link", name="Next").click()

    wait_for_findings(page)
    expect(items).to_have_count(5)
    assert len({*first_page, *items.all_inner_texts()}) == 30
    expect(pager).to_contain_text("26 to 30 of 30")
    expect(pager.get_by_role("link")).to_have_text(["Previous"])
    # The tables of the first page do not stand between Next and the items.
    expect(items.first).to_be_in_viewport()
