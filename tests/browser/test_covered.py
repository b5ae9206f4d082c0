"""The page says what each view covers, and shows no figure for what it does not."""

from playwright.sync_api import expect

from tests.support.analysis import RATING, every_kind_project, rows_project
from tests.support.page import csv_rows, download, table


def test_suspects_name_every_question_as_covered_or_left_out(site, page):
    site.complete(every_kind_project())

    page.goto("/projects/kinds?tab=suspects")

    expect(page.locator("#findings")).to_contain_text("on 3 of the 120 items")
    expect(page.locator("#findings")).to_contain_text("on 'tone', 'tags', 'stars'.")
    expect(page.locator("#findings")).to_contain_text("It leaves out 'remark'.")


def test_the_alt_test_fails_no_model_for_want_of_people(site, page):
    site.complete(every_kind_project())

    page.goto("/projects/kinds?tab=alt-test&labeler=gpt-4o")

    expect(page.locator("#findings")).to_contain_text("gpt-4o cannot be tested")
    expect(page.locator("#findings")).not_to_contain_text("Passed")


def test_feedback_agrees_with_its_table_and_its_file_has_every_error(site, page):
    site.complete(every_kind_project(80, tone=["calm"] * 80))

    page.goto("/projects/kinds?tab=feedback&of=ann")

    expect(page.locator("#findings")).to_contain_text("on 39 of 80 labels")
    assert table(page.locator("#findings"))[0][:2] == ["Accuracy", "48.8%"]
    assert len(csv_rows(download(page, "CSV"))) == 41 + 1 + 1


def test_a_raters_ratings_are_their_labels(site, page):
    site.complete(rows_project([1, 2] * 70, question=RATING, rater=[2, 2] * 70))

    page.goto("/labelers")
    assert "140" in table(page.locator("main"))[0]

    page.get_by_role("link", name="rater").click()
    expect(page.locator(".title")).to_contain_text("140 labels in 1 project")
    assert "140" in table(page.locator("#trend"))[0]
    expect(page.locator("main")).not_to_contain_text("n/a")


def test_a_labelers_trend_gives_the_main_score_of_several_answers(site, page):
    site.complete(every_kind_project())
    scores = site.get("/projects/kinds/metrics", labeler="ann")["multi_answer"][0]["scores"]

    page.goto("/labelers/ann")

    expect(page.locator("#trend")).to_contain_text(f"tags: Micro F1 {scores['micro_f1']:.1%}")


def test_a_project_of_ratings_takes_no_part_in_the_trend_of_the_main_score(site, page):
    site.complete_table("classes", ["id,reviewer,ann,bo", "1,yes,yes,no", "2,no,no,no"])
    project = rows_project([1, 2] * 4, question=RATING, per_document=4, ann=[2] * 8, bo=[1] * 8)
    del project["documents"][1]["labelers"]["bo"]
    site.complete(project)

    page.goto("/labelers/ann")

    assert [row[2:] for row in table(page.locator("#trend"))] == [
        ["8", "Open"],
        ["F1 100.0%", "100.0%", "+66.7 on 2 labels", "2", "Open"],
    ]
    expect(page.locator("#not-comparable, figure")).to_have_count(0)


def test_a_labeler_whom_nobody_reviewed_is_not_said_to_have_no_labels(site, page):
    site.complete_table("p", ["id,ann,bo", "1,yes,yes", "2,no,yes", "3,no,no"], agreement=True)

    page.goto("/labelers/ann")

    expect(page.locator(".title")).to_contain_text("No reviewed labels in 1 project")


def test_a_corrected_upload_keeps_its_place_in_the_trend(site, page):
    for month in ("October", "November", "October"):
        site.complete_table(month, ["id,reviewer,ann", "1,yes,yes", "2,no,yes"], name=month)

    page.goto("/labelers/ann")

    expect(page.locator("#trend tbody th a")).to_have_text(["November", "October"])


def test_a_worker_with_one_label_does_not_lead_a_crowd(site, page):
    crowd = {f"w{number}": "BA" + "AB" * 11 for number in range(21)}
    project = rows_project("AB" * 12, per_document=1, lucky="AB" * 12, **crowd)
    for document in project["documents"][1:]:
        del document["labelers"]["lucky"]
    site.complete(project)
    page.goto("/projects/rows?tab=labelers")

    page.get_by_role("link", name="Rank all").click()

    rows = table(page.locator("#ranking"))
    assert (rows[0][:2], rows[-1][:2]) == (["1", "w0"], ["n/a", "lucky"])
    expect(page.locator("#ranking")).to_contain_text("It leaves out 'lucky'.")


def test_runs_speak_of_filters_only_under_one(site, page):
    site.complete(every_kind_project())
    site.complete(every_kind_project(stars=[2] * 40))

    page.goto("/projects/kinds?tab=runs")
    expect(page.locator("#changes header p")).to_have_text(
        "Differences of percentages are in points."
    )

    page.goto("/projects/kinds?tab=runs&labeler=ann")
    expect(page.locator("#changes header p")).to_contain_text("Under these filters.")


def test_the_ranking_of_ratings_says_that_it_is_by_the_main_score(site, page):
    site.complete(every_kind_project())

    page.goto("/projects/kinds?tab=labelers&question=stars")

    expect(page.locator("#metric option:checked")).to_have_text("Main score")
