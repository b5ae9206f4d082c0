"""Every form shows a mistake beside its field, in plain words, and keeps what was typed."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.analysis import every_kind_project
from tests.support.page import SENTIMENTS, answers_project, next_page, yes_and_no


def press(page, button):
    with next_page(page):
        page.get_by_role("button", name=button, exact=True).click()


def expect_problem(page, label, typed, problem):
    field = page.get_by_label(label, exact=True)
    expect(field).to_have_accessible_description(problem)
    expect(field).to_have_value(typed)
    expect(page.get_by_role("alert")).to_have_text([problem])


def complete_with_confidences(site):
    answers = zip(yes_and_no(400), yes_and_no(400, wrong=100), strict=True)
    rows = [f"{a},{b},{0.9 if a == b else 0.4}" for a, b in answers]
    site.complete_table("p", ["reviewer,model,model_confidence", *rows])


def test_the_gate_shows_each_mistake_beside_its_own_field(site, page):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10, 5)))
    page.goto("/projects/p?tab=gate")
    problems = {
        ("Accuracy", "ninety"): "'ninety' is not a number.",
        ("Recall", "900"): "'900' is not a percentage from 0 to 100.",
        ("F1", "0.9"): "This is typed in percent. For 90%, type 90. "
        "If you do mean 0.9%, type the percent sign.",
    }
    for label, typed in problems:
        page.get_by_label(label, exact=True).fill(typed)

    press(page, "Check")

    for (label, typed), problem in problems.items():
        expect(page.get_by_label(label, exact=True)).to_have_accessible_description(problem)
        expect(page.get_by_label(label, exact=True)).to_have_value(typed)
    expect(page.get_by_label("Accuracy", exact=True)).to_be_focused()
    expect(page.get_by_text("Gate passed")).to_have_count(0)


def test_the_gate_says_why_it_cannot_test_a_score_that_the_selection_lacks(site, page):
    site.complete(every_kind_project())

    page.goto("/projects/kinds?tab=gate&question=stars&min_f1=80")

    expect_problem(page, "F1", "80", "No selected question has this score. Leave it blank.")
    page.get_by_label("F1", exact=True).clear()
    page.get_by_label("Mean error, at most").fill("1")
    press(page, "Check")
    expect(page.locator("#gate")).to_contain_text("Gate passed")


def test_a_mistake_in_a_threshold_for_ratings_names_its_score(site, page):
    site.complete(every_kind_project())

    page.goto("/projects/kinds?tab=gate&question=stars&min_mae=x")

    expect_problem(page, "Mean error, at most", "x", "Mean error must be a number, but is 'x'.")


def test_confidence_is_typed_in_percent_like_the_gate(site, page):
    complete_with_confidences(site)
    page.goto("/projects/p?tab=confidence")
    precision = page.get_by_label("Precision to promise", exact=True)
    expect(precision).to_have_value("95")

    for typed, problem in [
        ("0.98", "This is typed in percent. For 98%, type 98."),
        ("100", "'100' is not a percentage from 50 to 99.99."),
    ]:
        precision.fill(typed)
        precision.press("Tab")
        expect_problem(page, "Precision to promise", typed, problem)

    precision.fill("98")
    precision.press("Tab")
    expect(page.get_by_text("at least 98% of them are right")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize(
    ("query", "label", "typed", "problem"),
    [
        ("alt-test&epsilon=1", "Epsilon", "1", "Epsilon must be at most 0.3, but is '1'."),
        ("feedback&of=nobody", "Labeler", "nobody", "Unknown labeler 'nobody'. Known: 'a', 'b'."),
        ("gate&class=yes", "Class", "yes", "Type the least score that 'yes' may have."),
        ("gate&class_min=80", "At least", "80", "Choose the class that must reach '80'."),
    ],
)
def test_what_an_analysis_refuses_is_shown_beside_the_field(
    site, page, query, label, typed, problem
):
    site.complete(answers_project(yes_and_no(10), a=yes_and_no(10, 5), b=yes_and_no(10)))

    page.goto(f"/projects/p?tab={query}")

    expect_problem(page, label, typed, problem)


def test_a_bad_option_leads_back_to_the_form_with_every_change_kept(site, page):
    site.complete_table("p", ["reviewer,m", "a,a", "a,A1", "b,b", "b,b"], map={"A1": "a"})
    page.goto("/projects/p?tab=options")
    page.get_by_label("Map 1").clear()
    page.locator("#min_confidence input").fill("high")
    label = page.locator("#min_confidence label").inner_text()

    press(page, "Score again")

    expect_problem(page, label, "high", f"{label} must be a number, but is 'high'.")
    expect(page.locator("#map input")).to_have_value("")
    assert site.store.jobs.count(project_id="p") == 1


def test_options_that_fail_in_the_worker_come_back_in_the_form(site, page):
    site.complete_table("p", ["reviewer,m", "a,a", "a,b", "b,b", "b,b"])
    page.goto("/projects/p?tab=options&offer=reviewer")
    page.locator("#reviewer input").fill("nobody")

    press(page, "Score again")
    site.work()

    expect(page.locator("#reviewer [role=alert]")).to_contain_text("'nobody'")
    expect(page.locator("#reviewer input")).to_have_value("nobody")


@pytest.mark.parametrize("token", ["correct-horse-battery"])
def test_a_wrong_token_is_said_beside_its_field_and_not_sent_back(page, token):
    page.goto("/")
    page.get_by_label("Access token").fill("a guess")

    press(page, "Sign in")

    expect_problem(page, "Access token", "", "That is not the token. Check it and try again.")


@pytest.mark.parametrize(
    ("name", "label", "typed", "problem"),
    [
        ("map", "Map 1", "yes", "Map: 'yes' is not FROM=TO, such as PER=person."),
        (
            "name",
            "Project name",
            "..",
            "Project name: '..' cannot be part of a URL; choose another id.",
        ),
    ],
)
def test_the_upload_form_shows_a_mistake_beside_its_field(site, page, name, label, typed, problem):
    address = site.upload("sheet.csv", SENTIMENTS)

    page.goto(f"/new?{urlencode({'file': address, name: typed})}")

    expect_problem(page, label, typed, problem)
    expect(page.get_by_role("button", name="Score", exact=True)).to_be_disabled()
