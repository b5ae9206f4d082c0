"""The reading and its questions, before a file is sent and after."""

import pytest
from playwright.sync_api import expect

from tests.support.page import OTHER_VOCABULARY, SENTIMENTS, cell, matrix, next_page, table, upload
from tests.support.questions import QUESTION, ask_until

DECORATED = ["reviewer,gpt-4o", *["yes,**yes**", "no,no", "yes,yes", "no,no"] * 5]


def press(site, page, name):
    with next_page(page):
        page.get_by_role("button", name=name).click()
    site.work()


def accuracy(page):
    return page.locator(".headline .figure").first


def test_a_decision_is_shown_and_can_be_undone_before_and_after_scoring(site, page):
    page.goto("/new")
    page.get_by_label("Choose files").set_input_files(upload("p.csv", DECORATED))
    expect(page.get_by_role("button", name="Read it with “Clean answers: no”")).to_be_visible()

    press(site, page, "Score 20 labels")
    expect(accuracy(page)).to_have_text("100.0%")
    # The form sent nothing but the name, so the data decided.
    assert site.store.jobs.get(1).event["options"] == {"name": "p"}

    press(site, page, "Score again with “Clean answers: no”")
    expect(accuracy(page)).to_have_text("75.0%")


def test_an_undo_in_the_preview_keeps_what_was_typed_and_is_sent(site, page):
    page.goto("/new")
    page.get_by_label("Choose files").set_input_files(upload("p.csv", DECORATED))
    page.get_by_label("Project name").fill("typed")

    press(site, page, "Read it with “Clean answers: no”")
    expect(page.get_by_label("Clean answers")).to_have_value("false")
    press(site, page, "Score 20 labels")

    expect(page.get_by_role("heading", level=1)).to_have_text("typed")
    expect(accuracy(page)).to_have_text("75.0%")


@pytest.mark.parametrize("is_new", [False, True], ids=["added", "in a new project"])
def test_a_question_about_predictions_is_answered_before_they_are_sent(site, page, is_new):
    files = [upload("bert.csv", OTHER_VOCABULARY)]
    if is_new:
        page.goto("/new")
        files.insert(0, upload("p.csv", SENTIMENTS))
    else:
        site.complete_table("p", SENTIMENTS)
        page.goto("/new?project=p")
    page.get_by_label("Choose files").set_input_files(files)
    question = page.get_by_role("region", name="bert.csv").get_by_role("alert")
    expect(question).to_contain_text("The predictions need an answer")
    expect(page.get_by_role("button", name="Score")).to_be_disabled()

    with next_page(page):
        question.get_by_role("button").first.click()
    press(site, page, "Score 80 labels" if is_new else "Score 40 labels")

    expect(accuracy(page)).to_have_text("100.0%")
    assert site.store.snapshots.of("p").completion.options.map == {}


@pytest.mark.parametrize(
    ("path", "has_scores"),
    [("/queue", False), ("/queue/1", False), ("/projects/p", False), ("/projects/p", True)],
)
def test_a_dead_jobs_question_is_answered_in_place(site, page, monkeypatch, path, has_scores):
    if has_scores:
        site.complete_table("p", SENTIMENTS)
    ask_until(monkeypatch, "positions")
    site.complete_table("p", SENTIMENTS)
    page.goto(path)
    expect(page.get_by_text(QUESTION).first).to_be_visible()

    press(site, page, "UTF-16")

    expect(accuracy(page)).to_be_visible()
    assert site.store.runs.summary("p").options.positions == "utf-16"


def test_answers_that_are_no_class_are_one_column_and_no_row(site, page):
    rows = ["reviewer,gpt-4o", *["yes,yes", "no,no"] * 10, "yes,I cannot say", "yes,<b>Sorry"]
    site.complete_table("p", rows)
    page.goto("/projects/p")

    expect(matrix(page, "answer").locator("thead .column")).to_contain_text(["(other)"])
    assert "(other)" not in [row[0] for row in table(matrix(page, "answer"))]
    expect(page.get_by_text("2 answers of no class")).to_contain_text("'<b>Sorry'")
    assert table(page.locator("#labelers"))[0][1:5:3] == ["gpt-4o Model", "2"]
    cell(page, "answer", "yes", "(other)").click()
    expect(page.locator(".drawer li")).to_have_count(2)
