"""Replacing, removing and deleting, each of which takes a second step."""

from playwright.sync_api import expect

from tests.support.page import SENTIMENTS, next_page, upload


def manage(page, action):
    page.locator("#manage summary").click()
    page.get_by_role("link", name=action).click()


def test_one_slow_click_on_score_does_not_replace_a_project(site, page):
    site.complete_table("taken", SENTIMENTS)
    page.goto("/new")
    page.get_by_label("Choose files").set_input_files(upload("t.csv", SENTIMENTS))
    page.get_by_label("Project name").fill("taken")

    # Pressing the button takes the focus from the name, which brings the warning.
    page.get_by_role("button", name="Score 40 labels").hover()
    page.mouse.down()
    expect(page.locator("#replaced")).to_contain_text("There is a project called taken already")
    page.mouse.up()

    expect(page.get_by_role("heading", level=1)).to_have_text("Replace what is there?")
    page.get_by_role("button", name="Replace and score").click()
    assert site.store.jobs.count() == 1
    page.get_by_role("checkbox").check()
    with next_page(page):
        page.get_by_role("button", name="Replace and score").click()
    assert site.store.jobs.count() == 2


def test_a_corrected_file_shows_the_options_that_it_keeps_and_the_form_overrules_none(site, page):
    options = {"ignore_class": ["negative"], "as_classes": True, "clean_answers": False}
    site.complete_table("p", SENTIMENTS, **options)
    page.goto("/projects/p")

    manage(page, "Upload corrected labels")
    page.get_by_label("Choose files").set_input_files(upload("fixed.csv", SENTIMENTS))
    expect(page.get_by_label("Keep the project's options: “As classes”")).to_be_checked()
    page.get_by_role("button", name="Score 20 labels").click()
    page.get_by_role("checkbox", name="There is a project called p").check()
    with next_page(page):
        page.get_by_role("button", name="Replace and score").click()

    assert site.store.jobs.get(2).event["options"] == options | {"name": "p"}


def test_a_models_predictions_are_removed(site, page):
    site.complete_table("p", SENTIMENTS)
    site.predict("p", "bert", ["positive", "negative"] * 20)
    page.goto("/projects/p")

    manage(page, "Remove predictions")
    expect(page.get_by_role("option")).to_have_text(["Choose…", "bert"])
    page.get_by_label("Whose predictions").select_option("bert")
    page.get_by_role("button", name="Remove them").click()

    expect(page.locator("#labelers tbody bdi")).to_have_text(["ana"])


def test_a_project_is_deleted(site, page):
    site.complete_table("a/b", SENTIMENTS)
    page.goto("/projects/a%2Fb")

    manage(page, "Delete the project")
    page.get_by_label("cannot be undone").check()
    page.get_by_role("button", name="Delete the project").click()

    expect(page.get_by_text("The project was deleted")).to_be_visible()
    assert site.store.projects.count() == 0
