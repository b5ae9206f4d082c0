"""Who is shown as best, and what the page says about how sure that is."""

from playwright.sync_api import expect

from tests.support.page import answers_project, named_table, open_tab, table, yes_and_no


def with_maybe(**labelers):
    """A project with an option that its reviewer never chose."""
    project = answers_project(yes_and_no(200), **labelers)
    project["questions"][0]["options"] = ["yes", "no", "maybe"]
    return project


def test_one_use_of_an_unused_option_does_not_put_a_strong_model_below_a_weak_one(site, page):
    strong = ["maybe", *yes_and_no(200)[1:]]
    site.complete(with_maybe(strong=strong, weak=yes_and_no(200, 40)))

    page.goto("/projects/p")
    rows = [row[1:3] for row in table(page.locator("#labelers"))]
    assert rows == [["strong", "99.7%"], ["weak", "80.0%"]]
    expect(page.locator("#labelers")).to_contain_text("The ranking is by supported F1")
    open_tab(page, "Labelers")
    expect(page.locator("#ranking tbody th a")).to_have_text(["strong", "weak"])
    open_tab(page, "Compare")
    expect(page.get_by_label("Labeler", exact=True)).to_have_value("strong")
    expect(page.get_by_role("row", name="Decides")).to_contain_text("Supported F1")


def test_choosing_another_pair_to_compare_does_not_fix_the_score_of_the_last(site, page):
    team = {"a": yes_and_no(200), "weak": yes_and_no(200, 40)}
    team["doubter"] = ["maybe", *yes_and_no(200, 6)[1:]]
    site.complete(with_maybe(**team))
    page.goto("/projects/p?tab=compare&a=a&b=weak")

    page.get_by_label("Labeler", exact=True).select_option("doubter")

    expect(page.get_by_role("row", name="Decides")).to_contain_text("Supported F1")


def test_each_labeler_is_tested_against_the_leader_and_the_legend_says_so(site, page):
    # Each is too close to its neighbour to tell, but the steps add up.
    team = {f"step-{step}": yes_and_no(200, 10 + 3 * step) for step in range(5)}
    site.complete(answers_project(yes_and_no(200), **team))
    page.goto("/projects/p?tab=labelers")

    rows = page.locator("#ranking tbody tr")
    expect(rows.nth(0).get_by_role("link")).to_have_text(["step-0"])
    expect(rows.nth(1)).to_contain_text("too close to tell")
    expect(page.locator("#ranking .ls-band")).to_have_count(5)
    expect(page.locator("#ranking")).to_contain_text("worse means beyond chance")
    rows.nth(4).get_by_role("link", name="worse").click()
    expect(page.get_by_label("Against", exact=True)).to_have_value("step-4")


def test_a_crowd_leads_with_who_is_clearly_weak_and_is_listed_only_on_request(site, page):
    project = answers_project(
        yes_and_no(200),
        weak=yes_and_no(200, 70),
        **{f"usual-{number}": yes_and_no(200, 20) for number in range(24)},
    )
    brief = answers_project(["yes"], unlucky=["no"], lucky=["yes"])["documents"][0]
    project["documents"].append(brief | {"id": "brief"})
    site.complete(project)

    for path in ("/projects/p", "/projects/p?tab=labelers"):
        page.goto(path)
        expect(named_table(page, "worse")).to_be_visible()
        assert table(named_table(page, "worse")) == [["weak", "65.0%", "65.0%", "200"]]
        assert "lucky" not in page.locator("main").inner_text()
    page.get_by_role("link", name="Rank all 27 labelers").click()
    expect(page.locator("#ranking tbody tr")).to_have_count(27)


def test_the_chosen_metric_lasts_between_tabs(site, page):
    site.complete(answers_project(yes_and_no(50), a=yes_and_no(50, 5), b=yes_and_no(50, 9)))
    page.goto("/projects/p?tab=labelers")

    page.get_by_label("Rank by").select_option("recall")
    expect(page.locator("#ranking thead th").nth(2)).to_have_text("Recall")
    open_tab(page, "Errors")
    open_tab(page, "Compare")

    expect(page.get_by_label("By", exact=True)).to_have_value("recall")


def test_a_warning_that_changes_the_conclusion_leads_every_tab_and_scores_again(site, page):
    site.complete_table("sheet", ["ana,ben,cy", "a,a,a", "b,b,b"], agreement=True)

    for tab in ("overview", "agreement", "runs"):
        page.goto(f"/projects/sheet?tab={tab}")
        expect(page.locator(".project > .stack > :first-child")).to_have_id("urgent")

    page.get_by_role("button", name="Score again with “Majority vote”").click()
    expect(page.get_by_role("link", name="Show the scores from before")).to_be_visible()
    site.work()
    expect(page.locator(".headline .figure").first).to_have_text("100.0%")
    expect(page.locator("#urgent")).to_have_count(0)
