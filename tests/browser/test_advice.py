"""Advice on the page names controls, and leads to those that are elsewhere."""

from playwright.sync_api import expect

ROWS = ["reviewer,ann", *["yes,yes", "no,no", "yes,no"] * 5]


def test_a_stored_warning_links_to_the_control_that_it_names(site, page):
    site.complete_table("p", ROWS, ignore_class=["--trim"])
    [warning] = site.client.get("/api/projects/p/metrics").json()["warnings"]
    assert warning["message"].startswith("--map or --ignore-class names")

    page.goto("/projects/p")
    expect(page.get_by_text("names classes that")).to_contain_text("'--trim'")
    page.get_by_role("link", name="“Ignore class”").click()

    expect(page.locator(":target").get_by_label("Ignore class 1")).to_have_value("--trim")


def test_a_dead_jobs_error_leads_to_the_upload_form_which_has_its_controls(site, page):
    site.complete_table("p", ["ann,bo", "yes,no"])

    page.goto("/projects/p")
    expect(page.locator("main")).to_contain_text("“Reviewer”")
    page.get_by_role("link", name="the upload form").first.click()

    expect(page).to_have_url(f"{site.url}/new?name=p")
