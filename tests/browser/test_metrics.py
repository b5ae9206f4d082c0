"""The overview: its numbers, matrices, filters and items."""

import pytest
from playwright.sync_api import TimeoutError as NotInTime
from playwright.sync_api import expect

from tests.support.page import (
    MARKUP,
    awkward_project,
    cell,
    choose,
    headline,
    headline_of,
    many_classes_project,
    matrix,
    named_table,
    next_page,
    percent,
    rows_project,
    spans_project,
    table,
)


def test_every_cell_and_class_score_is_the_apis(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets")

    for shown in site.get("/projects/tickets/metrics")["matrices"]:
        counts = {(one["truth"], one["predicted"]): one["count"] for one in shown["cells"]}
        expected = []
        for truth in (one for one in shown["classes"] if one["id"] != "(other)"):
            row = [counts.get((truth["id"], other["id"]), 0) for other in shown["classes"]]
            name = truth["name"] or "(empty)"
            expected.append([name, *map(str, [*row, sum(row)])])
        assert table(matrix(page, shown["name"])) == expected
        section = page.get_by_role("region", name=shown["name"])
        assert [row[:4] for row in table(named_table(section, "classes"))] == [
            [
                one["name"] or "(empty)",
                *(percent(one[key]) for key in ("f1", "precision", "recall")),
            ]
            for one in shown["per_class"]
        ]
        kappa = section.get_by_text(f"Cohen's kappa {shown['agreement']['kappa']:.3f}")
        expect(kappa).to_be_hidden()
        section.get_by_text("More scores").click()
        expect(kappa).to_be_visible()
    expect(matrix(page, "Topic").get_by_role("rowheader", name="Billing > Other")).to_be_visible()
    expect(page.locator("#skipped")).to_contain_text("Reply")


def test_labelers_come_best_first_and_documents_worst_first(site, page):
    site.complete(rows_project())
    result = site.get("/projects/tickets/metrics")
    page.goto("/projects/tickets")

    def by_f1(entries):
        ordered = sorted(entries, key=lambda entry: entry["scores"]["supported_f1"])
        return [[entry["name"], percent(entry["scores"]["supported_f1"])] for entry in ordered]

    labelers = [[row[1].removesuffix(" Model"), row[2]] for row in table(page.locator("#labelers"))]
    assert labelers == by_f1(result["by_labeler"])[::-1]
    page.get_by_role("link", name="All documents").last.click()
    expect(page.get_by_role("heading", name="6 documents")).to_be_visible()
    errors = [int(row[1].split()[0]) for row in table(page.locator("#documents"))]
    wrong = [one["scores"]["total"] - one["scores"]["correct"] for one in result["by_document"]]
    assert errors == sorted(wrong, reverse=True)


def test_cells_can_show_row_percentages(site, page):
    site.complete(many_classes_project())
    page.goto("/projects/intents")
    expect(cell(page, "intent", "intent-7", "intent-8")).to_have_text("5")

    page.get_by_role("link", name="Row percentages").click()

    expect(cell(page, "intent", "intent-7", "intent-8")).to_have_text("83.3%")


def test_a_span_project_leads_with_micro_f1_beside_macro_f1(site, page):
    site.complete(spans_project())
    page.goto("/projects/news")

    scores = site.get("/projects/news/metrics")["scores"]
    expect(page.locator(".headline dt")).to_contain_text(["Macro F1", "Micro F1"])
    figures = page.locator(".headline .figure").all_inner_texts()
    assert figures[3:] == [percent(scores["f1"]), percent(scores["micro_f1"])]
    expect(page.locator(".headline > div", has_text="Main score")).to_contain_text("Micro F1")


def test_a_span_matrix_has_na_in_its_corner_and_only_the_filters_that_apply(site, page):
    site.complete(spans_project())
    page.goto("/projects/news")

    corners = page.locator(".matrix tbody tr:last-child td:nth-last-child(2)")
    expect(corners).to_have_text(["N/A", "N/A"])
    menus = page.get_by_role("region", name="Filters").locator("summary")
    expect(menus).to_have_text(["Labelers all", "Documents all", "Label sets all"])


def test_many_classes_lead_with_the_most_confused_pairs_and_can_be_searched(site, page):
    site.complete(many_classes_project(classes=20_000))
    page.goto("/projects/intents")

    assert table(named_table(page, "pairs")) == [
        ["intent-7", "intent-8", "5", "83.3%"],
        ["intent-90", "intent-3", "2", "66.7%"],
    ]
    assert len(page.content()) < 100_000
    page.get_by_role("link", name="Search all classes").click()
    page.get_by_role("searchbox", name="Search classes").fill("INTENT-19999")
    page.keyboard.press("Enter")
    expect(named_table(page, "classes").locator("tbody th")).to_have_text(["intent-19999"])


def test_a_search_reaches_any_document_and_keeps_what_is_ticked(site, page):
    site.complete(many_classes_project(classes=10, documents=500))
    page.goto("/projects/intents")

    page.locator("summary", has_text="Documents").click()
    expect(page.get_by_text("Search to find 450 more.")).to_be_visible()
    page.get_by_role("checkbox", name="doc-1", exact=True).check()
    page.get_by_role("searchbox", name="Search documents").fill("C-499")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    page.get_by_role("checkbox", name="doc-499").check()
    page.get_by_role("button", name="Apply").click()

    expect(page).to_have_url("/projects/intents?run=1&document=doc-1&document=doc-499")
    page.get_by_role("link", name="Remove the filter on document doc-1").click()
    expect(page).to_have_url("/projects/intents?run=1&document=doc-499")


def test_a_cells_items_are_paged_in_the_drawer(site, page):
    site.complete(many_classes_project(documents=6))
    page.goto("/projects/intents")

    cell(page, "intent", "intent-7", "intent-8").click()
    drawer = page.get_by_role("dialog")
    drawer.get_by_role("link", name="Next").click()

    expect(drawer).to_contain_text("26 to 30 of 30")
    expect(drawer.get_by_role("listitem")).to_have_count(5)
    expect(page).to_have_url("/projects/intents?run=1")


def test_names_stay_text_and_any_id_makes_a_working_link(site, page):
    project = awkward_project()
    project["documents"].append({"id": "other", "reviewer": {}, "labelers": {"other": {}}})
    site.complete(project)
    page.goto("/")

    page.get_by_role("link", name=f"{MARKUP} project").click()
    choose(page, "Labelers", '"><i>模型')
    choose(page, "Documents", 'a/b & "c"')
    expect(page.locator(".chip")).to_have_text(['"><i>模型 ×', 'a/b & "c" ×'])  # noqa: RUF001
    cell(page, "q:1/x", MARKUP, "=1+1").click()

    drawer = page.get_by_role("dialog")
    expect(drawer.get_by_role("heading")).to_contain_text(f"{MARKUP}, labeler chose =1+1")
    expect(drawer.locator(".excerpt")).to_have_text("<img src=x onerror=alert(1)>")


def test_both_sides_spans_are_highlighted_by_code_point(site, page):
    site.complete(awkward_project(), match="overlap")
    page.goto("/")
    page.get_by_role("link", name=f"{MARKUP} project").click()
    expect(page.locator(".title")).to_contain_text("spans match if they overlap")

    cell(page, "ner", "PER", "PER").click()
    expect(page.locator("dialog mark")).to_have_text(["Ada Lovelace", "Ada"])
    page.keyboard.press("Escape")
    cell(page, "ner", "LOC", "(empty)").click()
    expect(page.locator("dialog mark")).to_have_text(["Oslo"])


def test_a_cell_cannot_be_clicked_before_the_script_that_opens_its_drawer(site, page):
    site.complete(rows_project())
    held = []
    page.route("**/static/drawer.js", lambda route: held.append(route))
    with page.expect_request("**/static/drawer.js"):
        page.goto("/projects/tickets", wait_until="commit")
    link = cell(page, "Tone", "calm", "annoyed")
    expect(link).to_be_attached()

    with pytest.raises(NotInTime):
        link.click(timeout=1000)
    held[0].continue_()
    link.click()

    expect(page.locator("dialog #items")).to_be_visible()


def test_it_all_works_without_javascript(site, open_page):
    site.complete(rows_project())
    page = open_page(site.url, java_script_enabled=False)
    page.goto("/projects/tickets?question=tone")

    page.locator("summary", has_text="Labelers").click()
    page.get_by_role("searchbox", name="Search labelers").fill("small")
    page.keyboard.press("Enter")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    page.get_by_role("checkbox", name="small-model").check()
    with next_page(page):
        page.get_by_role("button", name="Apply").click()

    result = site.get("/projects/tickets/metrics", question="tone", labeler="small-model")
    assert headline(page) == headline_of(result)
    link = cell(page, "Tone", "calm", "annoyed")
    count = int(link.inner_text())
    link.click()
    expect(page.locator("#items li")).to_have_count(count)
