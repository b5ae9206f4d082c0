"""Bringing files in on the page."""

import json

from playwright.sync_api import expect

from labelscore.options import OPTIONS
from tests.support.page import MARKUP, next_page, upload, yes_and_no

TABLE = ["reviewer,model", *map(",".join, zip(yes_and_no(10), yes_and_no(10, 1), strict=True))]
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def score(site, page):
    with next_page(page):
        page.get_by_role("button", name="Score").click()
    site.work()


def test_a_dropped_files_name_is_only_text(site, page):
    page.goto("/new")
    name = f"{MARKUP.replace('/', '')} 表.csv"

    page.evaluate(DROP, [name, "\n".join(TABLE)])

    expect(page.get_by_role("region", name=name).get_by_role("heading", level=2)).to_have_text(name)
    score(site, page)
    expect(page.locator(".headline .figure").first).to_have_text("90.0%")
    expect(page.get_by_role("heading", level=1)).to_have_text(name.removesuffix(".csv"))


def test_among_several_files_the_gold_one_is_the_project_and_the_rest_are_models(site, page):
    def tagged(name, *tags):
        return upload(name, map(" ".join, zip(("Ada", "left", "Oslo"), tags, strict=True)))

    page.goto("/new")
    page.get_by_label("Choose files").set_input_files(
        [
            tagged("bert.conll", "B-PER", "O", "O"),
            tagged("gold.conll", "B-PER", "O", "B-LOC"),
            tagged("unwanted.conll", "O", "O", "O"),
        ]
    )
    page.get_by_role("region", name="unwanted.conll").get_by_label("It holds").select_option(
        "remove"
    )
    expect(page.get_by_role("heading", level=2)).to_have_text(["bert.conll", "gold.conll"])
    expect(page.get_by_text("The source has no labeler")).to_have_count(0)

    score(site, page)

    expect(page.locator("#labelers tbody bdi")).to_have_text(["bert"])


def test_a_pipelines_plain_list_can_be_added_as_predictions(site, page):
    site.complete_table("p", TABLE)
    outputs = json.dumps([{"label": answer, "score": 0.9} for answer in yes_and_no(10)])
    page.goto("/new?project=p")

    page.get_by_label("Choose files").set_input_files(upload("bert.json", [outputs]))
    expect(page.get_by_text("A model's outputs")).to_be_visible()
    score(site, page)

    expect(page.locator("#labelers tbody bdi")).to_have_text(["bert", "model"])


def test_answers_and_truth_can_come_as_two_tables_whose_columns_are_chosen_in_menus(site, page):
    answers = ["id,who,said", "1,w1,cat", "2,w1,cat", "1,w2,cat", "2,w2,dog"]
    page.goto("/new")

    page.get_by_label("Choose files").set_input_files(
        [upload("truth.csv", ["id,answer", "1,cat", "2,dog"]), upload("answers.csv", answers)]
    )
    expect(page.get_by_role("button", name="Score")).to_be_disabled()
    page.get_by_label("Use of who").select_option(label="Labeler column")
    expect(page.locator("[name=labeler_column]")).to_have_value("who")
    page.get_by_label("Use of said").select_option(label="Answer column")
    expect(page.get_by_role("region", name="answers.csv")).to_contain_text("w1, w2")
    truth = page.get_by_role("region", name="truth.csv")
    expect(truth).to_contain_text("2 of the project's 2 rows")
    score(site, page)

    expect(page.locator(".headline .figure").first).to_have_text("75.0%")


def test_a_column_can_be_left_out_and_taken_back(site, page):
    lines = [f"{line},{line.split(',')[1]}" for line in TABLE[1:]]
    page.goto("/new")
    page.get_by_label("Choose files").set_input_files(upload("t.csv", ["reviewer,a,b", *lines]))
    labelers = page.locator(".facts dd").last
    expect(labelers).to_have_text("a, b")

    page.get_by_label("Use of b").select_option(label=OPTIONS["ignore_column"].title)
    expect(labelers).to_have_text("a")
    page.get_by_label("Use of b").select_option(label=OPTIONS["score_column"].title)
    expect(labelers).to_have_text("a, b")
    page.get_by_label("Use of a").select_option(label=OPTIONS["ignore_column"].title)
    expect(labelers).to_have_text("b")

    page.get_by_role("button", name="Undo my changes to the columns").click()
    expect(labelers).to_have_text("a, b")


def test_a_models_first_predictions_that_fail_are_not_said_to_have_earlier_scores(site, page):
    site.complete_table("p", TABLE)
    job = site.send(type="agent.finished", project_id="p", labeler="m", predictions="gone.csv")
    page.goto(f"/projects/p?job={job}")
    expect(page.get_by_role("link", name="Show the scores from before")).to_be_visible()
    expect(page.get_by_text("scores shown")).to_have_count(0)

    site.work()

    expect(page.locator("#newer-labels")).to_contain_text("could not be scored")
    expect(page.locator("#newer-labels")).to_contain_text("The scores shown do not include 'm'")
    expect(page.locator(".headline")).to_be_visible()


def test_an_upload_that_fails_says_so(site, page):
    page.goto("/new")
    page.context.set_offline(True)

    page.get_by_label("Choose files").set_input_files(upload("t.csv", TABLE))

    expect(page.get_by_role("alert")).to_contain_text("t.csv was not uploaded")


def test_an_empty_installation_offers_the_demo(site, page):
    page.goto("/")

    with next_page(page):
        page.get_by_role("button", name="Try the demo").click()
    site.work()

    expect(page.locator("tbody .badge")).to_have_text(["Scored"] * 3)
