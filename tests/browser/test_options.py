"""Changing how a stored project is counted, and changing it back."""

from playwright.sync_api import expect

from tests.support.page import next_page, open_tab, yes_and_no


def score_again(site, page):
    with next_page(page):
        page.get_by_role("button", name="Score again", exact=True).click()
    site.work()


def test_an_option_is_shown_as_it_is_set_and_can_be_switched_off(site, page):
    site.complete_table("p", ["reviewer,m", "a,a", "a,A1", "b,b", "b,b"], map={"A1": "a"})
    page.goto("/projects/p?tab=options")
    score_again(site, page)
    expect(page.locator(".headline .figure").first).to_have_text("100.0%")
    assert site.store.runs.count("p") == 1

    open_tab(page, "Options")
    expect(page.get_by_label("Map 1")).to_have_value("A1=a")
    page.get_by_label("Map 1").clear()
    score_again(site, page)

    expect(page.locator(".headline .figure").first).to_have_text("75.0%")


def test_a_project_with_no_reviewer_can_go_back_from_the_majority_vote(site, page):
    site.complete_table("p", ["ana,ben,cy", "a,a,b", "b,b,b", "a,a,a"], majority=True)
    page.goto("/projects/p?tab=options")

    page.get_by_label("Majority vote").uncheck()
    score_again(site, page)

    expect(page.locator("#analysis h2").first).to_have_text("Agreement")
    expect(page.get_by_label("With reviewer")).to_have_count(0)
    page.goto("/")
    expect(page.locator("#project-p")).to_contain_text("Agreement only")


def test_the_target_is_moved_and_its_threshold_scores_the_model_as_deployed(site, page):
    answers = zip(yes_and_no(400), yes_and_no(400, wrong=100), strict=True)
    rows = [f"{a},{b},{0.9 if a == b else 0.4}" for a, b in answers]
    site.complete_table("p", ["reviewer,model,model_confidence", *rows])
    page.goto("/projects/p?tab=confidence")

    page.get_by_role("slider", name="Move precision to promise").fill("98")
    expect(page.locator(".ls-verdict")).to_contain_text("at least 98% of them are right")
    page.get_by_role("link", name="Score only the accepted labels").click()
    score_again(site, page)

    expect(page.locator(".headline .figure").first).to_have_text("100.0%")
    open_tab(page, "Runs")
    expect(page.locator("#runs")).to_contain_text("Min confidence: 0.")
