"""The gate's form, and the gate that comes with a run."""

from playwright.sync_api import expect

from tests.support.page import answers_project, choose, next_page, rows_project, table, yes_and_no


def check(page, **typed):
    for label, text in typed.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(text)
    with next_page(page):
        page.get_by_role("button", name="Check").click()


def outcomes(page):
    expect(page.locator("#gate")).to_be_visible()
    return dict(row[:2] for row in table(page.locator("#gate")))


def test_the_gate_names_who_falls_short(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets?tab=gate")

    check(page, F1="90")

    assert outcomes(page) == {
        "large-model": "Passes",
        "small-model": "Falls short",
        "keyword-rules": "Falls short",
    }
    choose(page, "Labelers", "large-model")
    expect(page.locator(".verdict.good")).to_contain_text("Gate passed for 'large-model'")


def test_an_empty_form_passes_nobody(site, page):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10, 5)))
    page.goto("/projects/p?tab=gate")

    check(page)

    expect(page.get_by_text("Nothing has been checked")).to_be_visible()
    expect(page.locator("#gate")).to_have_count(0)


def test_a_score_that_is_too_low_never_looks_equal_to_its_threshold(site, page):
    site.complete(answers_project(yes_and_no(2209), model=yes_and_no(2209, 116)))
    page.goto("/projects/p?tab=gate")

    check(page, Accuracy="94,75 %")

    expect(page.locator("#gate .worse")).to_contain_text("94.749%, under 94.75%")


def test_a_gate_can_be_on_one_class_or_against_a_baseline(site, page):
    truth = ["ham"] * 180 + ["spam"] * 20
    site.complete(answers_project(truth, sharp=truth, blind=["ham"] * 195 + ["spam"] * 5))
    expected = {"sharp": "Passes", "blind": "Falls short"}

    page.goto("/projects/p?tab=gate")
    page.get_by_label("Its score").select_option("recall")
    page.get_by_label("Class", exact=True).select_option("spam")
    check(page, Accuracy="90", At_least="80")
    assert outcomes(page) == expected

    page.goto("/projects/p?tab=gate")
    page.get_by_label("No worse than").select_option("sharp")
    check(page)
    assert outcomes(page)["blind"] == "Falls short"


def test_the_margin_is_typed_in_points(site, page):
    site.complete(answers_project(yes_and_no(60), old=yes_and_no(60), new=yes_and_no(60, 4)))
    page.goto("/projects/p?tab=gate")
    page.get_by_label("No worse than").select_option("old")

    check(page)
    expect(page.locator("#gate .worse")).to_contain_text("more than the margin of 2 points")

    page.get_by_label("Margin, in points").fill("7.5")
    check(page)
    expect(page.locator("#gate")).to_contain_text("within the margin of 7.5 points")
    assert outcomes(page) == {"new": "Passes"}


def test_a_runs_own_gate_is_shown_unasked(site, page):
    site.complete(rows_project(), fail_under=["f1=0.9"])
    page.goto("/")

    expect(page.get_by_role("row", name="tickets")).to_contain_text("Gate failed")
    page.goto("/projects/tickets")
    expect(page.locator("#stored-gate:has(.ls-bad)")).to_contain_text("small-model")
    page.goto("/projects/tickets?tab=errors")
    expect(page.locator("#failed-gate")).to_contain_text("Gate failed")
