"""A table's layout on the upload form: how it is shown and corrected, and what then is scored."""

import io

import pytest
from playwright.sync_api import expect
from xlsxwriter import Workbook

from tests.support.page import next_page, open_tab, upload, yes_and_no

GOLD, ANN, BO = yes_and_no(20), yes_and_no(20, 2), yes_and_no(20, 5)
MESSAGES = [f"Please call me back about order number {number}" for number in range(20)]
TICKETS = [f"T-{number + 100}" for number in range(20)]


def lines(header, *columns):
    return [header, *map(",".join, zip(*columns, strict=True))]


def workbook(name, **sheets):
    content = io.BytesIO()
    with Workbook(content) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row.split(","))
    return {"name": name, "mimeType": "application/zip", "buffer": content.getvalue()}


def choose_files(page, *files, path="/new"):
    page.goto(path)
    page.get_by_label("Choose files").set_input_files(list(files))


def score(site, page):
    with next_page(page):
        page.get_by_role("button", name="Score").click()
    site.work()


def uses(within):
    return within.locator(".uses option:checked")


def right(site, project_id):
    result = site.store.runs.load(project_id).result()
    return {labeler.id: labeler.scores.correct for labeler in result.by_labeler}


def test_ids_and_texts_under_other_names_join_predictions_and_show_in_errors(site, page):
    choose_files(
        page, upload("p.csv", lines("Ticket,Message,gold,ann", TICKETS, MESSAGES, GOLD, ANN))
    )
    expect(uses(page)).to_have_text(["Id column", "Text column", "Reviewer", "Answers to score"])
    score(site, page)
    predicted = lines("Ticket,Message,guess", TICKETS[:4:-1], MESSAGES[:4:-1], GOLD[:4:-1])

    choose_files(page, upload("bert.csv", predicted), path="/new?project=p")

    expect(page.locator(".facts")).to_contain_text("15 of the project's 20 rows")
    expect(uses(page)).to_have_text(["Id column", "Text column", "Answer column"])
    score(site, page)
    assert right(site, "p") == {"ann": 18, "bert": 15}
    page.goto("/projects/p?labeler=ann&tab=errors")
    wrong = next(at for at, (gold, ann) in enumerate(zip(GOLD, ANN, strict=True)) if gold != ann)
    expect(page.get_by_text(MESSAGES[wrong], exact=True)).to_be_visible()
    expect(page.get_by_text(f"id {TICKETS[wrong]}")).to_be_visible()


def test_predictions_that_would_not_join_cannot_be_sent(site, page):
    site.complete_table("p", lines("id,gold,ann", TICKETS, GOLD, ANN))
    other_ids = [f"X{ticket}" for ticket in TICKETS]

    choose_files(page, upload("m.csv", lines("id,answer", other_ids, BO)), path="/new?project=p")

    expect(page.get_by_role("alert")).to_contain_text("none of its ids is in the project")
    expect(page.get_by_role("button", name="Score")).to_be_disabled()


def test_an_error_names_the_row_of_the_sheet_under_a_title_and_past_a_blank_row(site, page):
    rows = ["Round one", "", "text,gold,ann", "Hello,yes,yes", "", "Bye,no,no", "Wrong,yes,no"]
    choose_files(page, workbook("p.xlsx", Labels=rows))
    score(site, page)

    open_tab(page, "Errors")

    expect(page.get_by_text(f"row {rows.index('Wrong,yes,no') + 1}, ")).to_be_visible()


@pytest.mark.parametrize("as_sheets", [False, True], ids=["a file each", "a sheet each"])
def test_each_labeler_can_have_a_table_of_their_own(site, page, as_sheets):
    given = {"ann": ANN, "bo": BO, "lead": GOLD}
    tables = {name: lines("id,label", TICKETS, answers) for name, answers in given.items()}
    files = [upload(f"{name}.csv", rows) for name, rows in tables.items()]
    choose_files(page, *([workbook("book.xlsx", **tables)] if as_sheets else files))

    page.get_by_label("Reviewer", exact=True).select_option("lead")
    expect(page.locator(".facts dd").last).to_have_text("ann, bo")
    page.get_by_label("Project name").fill("p")
    score(site, page)

    assert right(site, "p") == {"ann": 18, "bo": 15}


def test_files_with_other_items_are_batches(site, page):
    header, *rows = lines("id,gold,ann", TICKETS, GOLD, ANN)

    choose_files(
        page, upload("may.csv", [header, *rows[:8]]), upload("june.csv", [header, *rows[8:]])
    )

    expect(page.get_by_label("The files are").locator(":checked")).to_contain_text("batches")
    score(site, page)
    assert right(site, "may and 1 more") == {"ann": 18}


def test_the_next_weeks_file_is_added_as_a_batch_with_one_click(site, page):
    header, *rows = lines("id,gold,ann", TICKETS, GOLD, ANN)
    choose_files(page, upload("week9.csv", [header, *rows[:8]]), path="/new?name=p")
    score(site, page)

    choose_files(page, upload("week10.csv", [header, *rows[8:]]), path="/new?name=p")
    page.get_by_role("link", name="Add them as the batch").click()
    expect(page.get_by_label("Batch", exact=True)).to_have_value("week10")
    expect(page.get_by_role("button", name="Score 20 labels")).to_be_enabled()
    score(site, page)

    assert right(site, "p") == {"ann": 18}
    page.goto("/projects/p")
    open_tab(page, "Slices")
    expect(page.get_by_role("rowheader")).to_contain_text(["week9", "week10"])


def test_what_the_names_of_columns_say_is_shown_and_can_be_corrected(site, page):
    header = "id,gold_spam,ann_spam,gold_rude,ann_rude"
    choose_files(page, upload("p.csv", lines(header, TICKETS, GOLD, ANN, GOLD, BO)))
    expect(page.locator(".uses small")).to_contain_text(["ann · spam", "ann · rude"])

    page.get_by_label("The answer columns are").select_option("labelers")
    expect(page.locator(".uses small", has_text="ann")).to_have_count(0)
    page.get_by_label("Use of gold_spam").select_option(label="Reviewer")

    expect(page.locator(".facts dd")).to_have_text(["gold_spam", "ann_rude, ann_spam, gold_rude"])


def test_the_reviewers_menu_follows_the_menus_of_the_columns(site, page):
    choose_files(page, upload("p.csv", lines("id,ann,bo", TICKETS, ANN, BO)))
    reviewer = page.get_by_label("Reviewer", exact=True)
    reviewer.select_option("ann")
    expect(page.locator(".facts dd")).to_have_text(["ann", "bo"])

    for name in ("bo", "ann"):
        page.get_by_label(f"Use of {name}").select_option(label="Reviewer")
        expect(page.locator(".facts dd").first).to_have_text(name)
        expect(reviewer).to_have_value(name)


def test_files_of_tags_can_be_labelers_who_are_scored_against_their_vote(site, page):
    tags = {"ann": "B-PER", "bo": "B-PER", "cy": "B-LOC"}
    choose_files(page, *(upload(f"{n}.conll", [f"Ada {tag}", "left O"]) for n, tag in tags.items()))

    with next_page(page):
        page.get_by_role("button", name="Read them all as the project's labels").click()
    expect(page.get_by_text("A file for each labeler", exact=True)).to_be_visible()
    page.get_by_label("Ground truth").select_option("majority")
    expect(page.locator(".facts dd")).to_have_text("ann, bo, cy")
    score(site, page)

    assert right(site, "ann and 2 more") == {"ann": 1, "bo": 1, "cy": 0}


def test_the_answer_that_there_is_no_reviewer_shows_in_the_menu(site, page):
    choose_files(page, upload("p.csv", lines("id,ann,bo,cy", TICKETS, ANN, BO, GOLD)))

    page.get_by_role("alert").get_by_role("button", name="vote").click()

    expect(page.get_by_label("Ground truth")).to_have_value("majority")
    expect(page.get_by_role("button", name="Score 60 labels")).to_be_enabled()


def test_the_table_with_the_ground_truth_is_the_project_whichever_file_comes_first(site, page):
    choose_files(
        page,
        upload("bert.csv", lines("id,prediction", TICKETS, BO)),
        upload("labels.csv", lines("id,reviewer,ann", TICKETS, GOLD, ANN)),
    )

    expect(page.get_by_role("button", name="Score 40 labels")).to_be_enabled()
    score(site, page)
    assert right(site, "labels") == {"ann": 18, "bert": 15}


def test_the_reviewers_menu_offers_the_labelers_in_a_column_that_was_chosen(site, page):
    said = lines("Ticket,Who,Said", TICKETS * 2, ["lead"] * 20 + ["ann"] * 20, GOLD + ANN)
    choose_files(page, upload("p.csv", said))

    page.get_by_label("Use of Who").select_option(label="Labeler column")
    page.get_by_label("Reviewer", exact=True).select_option("lead")
    expect(page.locator(".facts dd").first).to_have_text("lead")
    page.get_by_label("Use of Ticket").select_option(label="Id column")

    expect(page.locator(".facts dd")).to_have_text(["lead", "ann"])
    score(site, page)
    assert right(site, "p") == {"ann": 18}
