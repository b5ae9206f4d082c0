"""The filter bar says what is applied, and namesakes can be told apart."""

import re

from playwright.sync_api import expect

from tests.support.page import (
    answers_project,
    awkward_project,
    choose,
    csv_rows,
    download,
    headline,
    headline_of,
    rows_project,
    tab_links,
    yes_and_no,
)


def menus(page):
    return page.get_by_role("region", name="Filters").locator("summary")


def test_ticks_in_one_filter_are_kept_when_another_is_applied(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets")

    menus(page).get_by_text("Labelers").click()
    page.get_by_role("checkbox", name="small-model").check()
    choose(page, "Questions", "Tone")

    result = site.get("/projects/tickets/metrics", labeler="small-model", question="tone")
    assert headline(page) == headline_of(result)


def test_the_bar_says_that_choosing_a_question_leaves_out_the_label_sets(site, page):
    site.complete(awkward_project() | {"id": "mixed"})

    page.goto("/projects/mixed?question=q:1/x")
    expect(menus(page)).to_have_text(["Questions 1", "Label sets none"])
    page.goto("/projects/mixed?label_set=ner")
    expect(menus(page)).to_have_text(["Questions none", "Label sets 1"])


def test_a_single_matrix_shows_no_filter_that_it_does_not_apply(site, page):
    site.complete(rows_project())

    page.goto("/projects/tickets?tab=matrix&matrix=question:topic&question=tone")

    expect(page.get_by_role("heading", name="Topic")).to_be_visible()
    expect(menus(page)).to_have_text(["Labelers all", "Documents all"])
    expect(page.locator(".chip")).to_have_count(0)
    assert re.findall(rb'"question": ?\[(.*?)\]', download(page, "JSON")) == [b'"topic"']


def test_a_search_that_fails_says_so(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets")
    menus(page).get_by_text("Documents").click()

    page.context.set_offline(True)
    page.get_by_role("searchbox", name="Search documents").fill("chat")
    expect(page.get_by_role("alert")).to_contain_text("The search failed")

    page.context.set_offline(False)
    page.get_by_role("searchbox", name="Search documents").fill("chat-week-1")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_documents_and_questions_with_one_name_can_be_told_apart(site, page):
    version = {"answers": {"q1": ["yes"], "q2": ["yes"]}}
    labelers = {"model": {"answers": {"q1": ["no"], "q2": ["yes"]}}}
    site.complete(
        {
            "id": "p",
            "questions": [{"id": id_, "name": "Tone", "type": "dropdown"} for id_ in ("q1", "q2")],
            "documents": [
                {"id": id_, "name": "notes.txt", "reviewer": version, "labelers": labelers}
                for id_ in ("d1", "d2")
            ],
        }
    )
    page.goto("/projects/p")

    expect(page.locator("#documents tbody th")).to_have_text(
        ["notes.txt (id d1)", "notes.txt (id d2)"]
    )
    expect(page.get_by_role("heading", name="Tone (id q2)")).to_be_visible()
    choose(page, "Documents", "notes.txt (id d2)")
    page.locator(".matrix .differ a").click()
    expect(page.locator("dialog li")).to_contain_text("notes.txt (id d2)")


def test_a_table_shows_how_it_was_read_and_not_its_made_up_document(site, page):
    rows = map(",".join, zip(yes_and_no(10), yes_and_no(10, 2), strict=True))
    site.complete_table("sheet", ["reviewer,model", *rows])
    page.goto("/projects/sheet")

    [note] = site.get("/projects/sheet/metrics")["notes"]
    expect(page.get_by_text(note)).to_be_visible()
    expect(page.locator("#documents")).to_have_count(0)
    expect(tab_links(page).get_by_text("Documents")).to_have_count(0)
    page.goto("/projects/sheet?tab=errors")
    expect(page.locator("#errors li")).to_have_count(2)
    expect(page.locator("#errors")).not_to_contain_text("table")


def test_a_download_holds_only_what_the_filters_on_screen_select(site, page):
    site.complete(answers_project(yes_and_no(60), a=yes_and_no(60, 40), b=yes_and_no(60, 5)))
    page.goto("/projects/p?tab=errors&labeler=a")

    expect(page.locator("#errors li")).to_have_count(25)
    assert [row["labeler"] for row in csv_rows(download(page, "CSV"))] == ["a"] * 40
