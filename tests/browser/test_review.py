"""The Review tab: from a model's unreviewed output to the final labels."""

import io
from collections import Counter

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.page import (
    csv_rows,
    next_page,
    open_tab,
    table,
    upload,
    wait_for_findings,
)

ANIMALS = ("cat", "dog", "bird")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def follow(page, name):
    with next_page(page):
        page.get_by_role("link", name=name).click()
    wait_for_findings(page)


def file_from(page, name):
    with page.expect_download() as started:
        page.locator("#files").get_by_role("link", name=name).click()
    return started.value.path().read_bytes()


def work(site, page):
    """Run the job that the page has begun to wait for."""
    page.wait_for_url("**job=*")
    site.work()
    page.locator(".steps").wait_for()
    wait_for_findings(page)


def save(site, page, button="Save decisions"):
    page.get_by_role("button", name=button).click()
    work(site, page)


def send_workbook(site, page, workbook):
    content = io.BytesIO()
    workbook.save(content)
    file = {"name": "review.xlsx", "mimeType": "application/zip", "buffer": content.getvalue()}
    page.locator("[type=file]").set_input_files(file)
    work(site, page)


def saved(site):
    return sorted((one.id, one.new) for one in site.store.corrections.page("p") if one.stands)


def test_a_models_unreviewed_output_becomes_a_dataset(site, page):
    model = {f"t{row}": ANIMALS[row % 3] for row in range(300)}
    lines = [
        f"{id_},A photo of animal number {row},{answer},{0.6 + row / 1000}"
        for row, (id_, answer) in enumerate(model.items())
    ]
    page.goto("/new")
    page.locator("[type=file]").set_input_files(
        upload("p.csv", ["id,text,prediction,confidence", *lines])
    )
    with next_page(page):
        page.get_by_role("button", name="Nothing is reviewed yet").click()
    page.get_by_role("button", name="Score", exact=True).click()
    work(site, page)
    expect(page.locator(".steps")).to_contain_text("0 of 300 rows reviewed")

    page.get_by_label("We have time to review").fill("60")
    with next_page(page):
        press(page, "Enter")
    workbook = openpyxl.load_workbook(io.BytesIO(file_from(page, "60 rows as a workbook")))
    rows = list(workbook.worksheets[0].iter_rows(min_row=2))
    review = {}
    for place, (id_, _, reviewer) in enumerate(rows):
        # The reviewer differs from the model on the first three rows.
        review[id_.value] = reviewer.value = ANIMALS[ANIMALS.index(model[id_.value]) - (place < 3)]

    follow(page, "Next: upload the review")
    right, rows[9][2].value = rows[9][2].value, "unicorn"
    send_workbook(site, page, workbook)
    expect(page.locator("#refused")).to_contain_text("11: Question 'answer' has no class 'unicorn'")
    assert (saved(site), site.store.runs.count("p")) == ([], 1)
    rows[9][2].value = right
    send_workbook(site, page, workbook)
    expect(page.locator(".ls-verdict")).to_contain_text("on all 300 items")
    expect(page.locator(".steps")).to_contain_text("60 of 300 rows reviewed")
    expect(page.locator(".steps")).to_contain_text("3 suspects left")

    follow(page, "Next: settle suspects")
    kept, changed, other = sorted(list(review)[:3], key=lambda id_: -int(id_[1:]))
    [third] = set(ANIMALS) - {model[other], review[other]}
    press(page, "c", "u", "k", "c", "o", third[0], "Enter")
    expect(page.locator("#decided")).to_have_text("3 not saved")
    save(site, page)
    expect(page.locator("#saved")).to_contain_text("2 labels changed, 0 added and 1 confirmed")
    expect(page.locator(".steps")).to_contain_text("No suspect left")

    follow(page, "Next: download")
    expect(page.locator("#unsaved")).to_be_hidden()
    expect(page.locator("#origins dd")).to_have_text(["60", "0", "240"])
    exported = csv_rows(file_from(page, "CSV"))
    decided = {kept: review[kept], changed: model[changed], other: third}
    assert {row["id"]: row["answer"] for row in exported} == model | review | decided
    assert Counter(row["origin"] for row in exported) == {"correction": 60, "consensus": 240}
    assert exported[7]["text"] == "A photo of animal number 7"

    open_tab(page, "Runs")
    expect(page.locator("#changes")).to_contain_text("ground truth changed, and not the labelers")
    causes = [row[2].splitlines()[0] for row in table(page.locator("#runs"))]
    assert causes == ["Ground truth only", "Ground truth only", "The project's labels"]


def complete_with_suspects(site, count, **changed):
    """Every row is a suspect. Each keyword gives a row another label of the reviewer."""
    rows = [f"r{row},{changed.get(f'r{row}', 'cat')},dog,dog" for row in range(count)]
    agreed = [f"{animal},{animal},{animal},{animal}" for animal in ANIMALS]
    site.complete_table("p", ["id,reviewer,ann,bo", *rows, *agreed])


def open_suspects(page):
    page.goto("/projects/p?tab=suspects")
    wait_for_findings(page)


def test_decisions_outlast_paging_and_are_saved_together_and_withdrawn(site, page):
    complete_with_suspects(site, 27)
    open_suspects(page)
    press(page, "c", "n", "k")
    with next_page(page):
        page.get_by_role("button", name="Next").click()
    page.get_by_role("group", name="id r26").get_by_label("The other label").select_option("bird")
    with next_page(page):
        page.get_by_role("button", name="Previous").click()
    expect(page.get_by_role("group", name="id r2,").get_by_label("Keep cat")).to_be_checked()

    save(site, page)
    assert saved(site) == [("r0", "dog"), ("r2", "cat"), ("r26", "bird")]
    assert site.store.runs.count("p") == 2
    expect(page.get_by_role("button", name="Save decisions")).to_be_disabled()

    follow(page, "Saved decisions")
    assert [row["new"] for row in csv_rows(file_from(page, "CSV"))] == ["dog", "cat", "bird"]
    page.get_by_label("r26").check()
    save(site, page, "Withdraw")
    expect(page.locator(".steps")).to_contain_text("25 suspects left")
    page.get_by_label("All that was saved").check()
    save(site, page, "Withdraw")
    assert saved(site) == []


def test_leaving_with_unsaved_decisions_asks_first_and_keeps_them(site, browser):
    complete_with_suspects(site, 2)
    # The other tests' pages take any dialog for a fault.
    with browser.new_context(base_url=site.url) as context:
        page, asked = context.new_page(), []
        page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.accept())
        open_suspects(page)
        press(page, "k")

        follow(page, "Next: download")
        assert asked == ["beforeunload"]
        follow(page, "Save or discard them")
        expect(page.locator("#decided")).to_have_text("1 not saved")


def test_keys_do_nothing_in_a_field_or_once_they_are_turned_off(site, page):
    complete_with_suspects(site, 2)
    open_suspects(page)

    page.locator("summary", has_text="Labelers").click()
    page.get_by_role("searchbox").press_sequentially("kc")
    expect(page.get_by_role("searchbox")).to_have_value("kc")
    press(page, "Escape")
    page.get_by_label("Keys").uncheck()
    press(page, "k")

    expect(page.get_by_role("radio", name="Later", checked=True)).to_have_count(2)


def test_a_decision_on_a_label_that_has_changed_since_is_not_saved(site, page):
    complete_with_suspects(site, 2)
    open_suspects(page)
    press(page, "c", "c")
    complete_with_suspects(site, 2, r0="bird")

    page.get_by_role("button", name="Save decisions").click()

    expect(page.locator("[data-refused]")).to_contain_text(["has changed since, to 'bird'"])
    assert saved(site) == []
    save(site, page, "Save the other 1 decision")
    assert saved(site) == [("r1", "dog")]
    expect(page.get_by_role("radio", name="Keep bird")).not_to_be_checked()


def test_without_javascript_the_form_is_plain_and_paging_asks_first(site, open_page):
    complete_with_suspects(site, 27)
    page = open_page(site.url, java_script_enabled=False)
    page.goto("/projects/p?tab=suspects")
    page.get_by_label("Change to dog").first.check()
    page.get_by_label("The other label").nth(1).select_option("bird")

    page.get_by_role("button", name="Next").click()
    page.get_by_role("button", name="Save 2 decisions").click()
    page.wait_for_url("**job=*")
    site.work()

    assert saved(site) == [("r0", "dog"), ("r1", "bird")]


@pytest.mark.parametrize(
    ("key", "tags"), [("k", "B-LOC O B-PER O O O"), ("c", "B-PER O B-PER I-PER O B-LOC")]
)
def test_spans_are_settled_with_their_edges_and_download_as_conll(site, page, key, tags):
    theirs = {"spans": {"ner": [[0, 3, "PER"], [8, 16, "PER"], [20, 24, "LOC"]]}}
    document = {
        "id": "d",
        "text": "Ada met Bo Smith in Oslo",
        "reviewer": {"spans": {"ner": [[0, 3, "LOC"], [8, 10, "PER"]]}},
        "labelers": {"ann": theirs, "bo": theirs},
    }
    site.complete({"id": "p", "label_sets": [{"id": "ner"}], "documents": [document]})
    page.goto("/projects/p?tab=review")
    wait_for_findings(page)

    press(page, key, key, key)
    save(site, page)

    expect(page.locator(".steps")).to_contain_text("No suspect left")
    follow(page, "Next: download")
    lines = file_from(page, "CoNLL").decode().splitlines()
    assert [line.split()[-1] for line in lines if line.strip()][-6:] == tags.split()
