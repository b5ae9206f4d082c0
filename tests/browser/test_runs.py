"""A page shows one run, and says how that run stands to the others."""

from playwright.sync_api import expect

from tests.support.analysis import RATING, every_kind_project, rows_project
from tests.support.page import (
    answers_project,
    cell,
    download,
    headline,
    headline_of,
    spans_project,
    table,
    yes_and_no,
)


def test_runs_show_what_changed_and_an_earlier_one_can_be_opened(site, page):
    site.complete(spans_project())
    site.complete(spans_project(), match="overlap")
    before, after = (site.get("/projects/news/metrics", run=run) for run in (1, 2))
    page.goto("/projects/news?tab=runs")

    difference = 100 * (after["scores"]["micro_f1"] - before["scores"]["micro_f1"])
    expect(page.locator("#changes")).to_contain_text("option match changed")
    assert table(page.locator("#changes"))[0][-1] == f"{difference:+.1f}" != "+0.0"
    main_score = f"Micro F1 {after['scores']['micro_f1']:.1%}"
    assert table(page.locator("#runs"))[0][-4:-2] == [main_score, f"{difference:+.1f}"]
    assert b"option match changed" in download(page, "HTML")

    page.get_by_role("link", name="Run 1").click()
    expect(page.get_by_text("This is an earlier run")).to_be_visible()
    assert headline(page) == headline_of(before)


def test_a_run_that_lands_under_an_open_page_is_announced_and_changes_no_list(site, page):
    site.complete(answers_project(yes_and_no(40), model=yes_and_no(40, 6)))
    page.goto("/projects/p")

    site.complete(answers_project(yes_and_no(40), model=yes_and_no(40, 20)))

    expect(page.get_by_text("a newer one exists")).to_be_visible()
    expect(cell(page, "q", "yes", "no")).to_have_text("3")
    cell(page, "q", "yes", "no").click()
    expect(page.locator("dialog li")).to_have_count(3)
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name="Show run 2").click()
    expect(cell(page, "q", "yes", "no")).to_have_text("10")


def test_runs_are_numbered_within_their_project_and_say_what_the_reviewer_changed(site, page):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10)))
    site.complete(answers_project(["yes"], "other", model=["no"]))
    site.complete(answers_project(yes_and_no(10, 3), model=yes_and_no(10)))

    page.goto("/projects/p?tab=runs")

    expect(page.locator("#runs tbody th a")).to_have_text(["Run 2", "Run 1"])
    expect(page.locator(".title")).to_contain_text("Run 2")
    expect(page.locator("#changes")).to_contain_text("3 reviewer labels changed")


def test_a_filter_on_a_new_labeler_neither_inflates_the_changes_nor_breaks_a_link(site, page):
    def project(documents, **labelers):
        made = answers_project(["yes"], **labelers)
        return made | {"documents": [made["documents"][0] | {"id": n} for n in range(documents)]}

    site.complete(project(4, old=["yes"]))
    site.complete(project(5, old=["yes"], new=["no"]))
    page.goto("/projects/p?tab=runs&labeler=new")
    expect(page.locator("#changes")).to_contain_text("1 document added")

    page.get_by_role("link", name="Run 1").click()

    expect(page.locator("#unknown-filters")).to_contain_text("Run 1 has no labeler “new”")
    expect(page.locator(".headline")).to_be_visible()


def test_the_reviewers_changes_are_of_every_kind_and_follow_the_slice(site, page):
    site.complete(every_kind_project(4))
    site.complete(every_kind_project(4, tags=[["a"]] * 4, stars=[1, 5, 1, 4]))

    page.goto("/projects/kinds?tab=runs")
    expect(page.locator("#changes")).to_contain_text("5 reviewer labels changed")

    page.goto("/projects/kinds?tab=runs&where=lang=de")
    expect(page.locator("#changes")).to_contain_text("3 reviewer labels changed")


def test_runs_of_ratings_have_their_own_scores(site, page):
    for given in ([2, 2, 3, 5], [1, 2, 3, 5]):
        site.complete(rows_project([1, 2, 3, 4], question=RATING, ann=given))

    page.goto("/projects/rows?tab=runs")

    assert table(page.locator("#changes"))[0] == ["Mean error", "0.500", "0.250", "-0.250"]
    assert table(page.locator("#runs"))[0][-3:] == ["Mean error 0.250", "-0.250", "4"]
    expect(page.locator("main")).not_to_contain_text("n/a")


def send_version(site, model, version, answers, first_row=0):
    rows = [{"id": str(row), "answer": answer} for row, answer in enumerate(answers)]
    site.predict("p", model, rows[first_row:], version=version)


def complete_ninety_rows(site):
    rows = (f"{row},{answer},{answer}" for row, answer in enumerate(yes_and_no(90)))
    site.complete_table("p", ["id,reviewer,ana", *rows])


def test_a_version_that_skips_the_hard_rows_is_no_gain_and_they_are_counted_once(site, page):
    complete_ninety_rows(site)
    send_version(site, "m", "v1", yes_and_no(90, 30))
    send_version(site, "m", "v2", yes_and_no(90, 30), first_row=30)

    page.goto("/projects/p?tab=runs")
    expect(page.locator("#changes")).to_contain_text("(coverage 100.0% to 66.7%)")
    assert "Not comparable" in table(page.locator("#runs"))[0]
    expect(page.locator("main")).not_to_contain_text("+16.7")

    page.goto("/projects/p?tab=versions")
    expect(page.locator("main")).to_contain_text("not counted: 30.")
    [warning] = site.get("/projects/p/compare", a="m@v2", b="m@v1")["warnings"]
    assert warning["count"] == 30


def test_a_version_is_compared_only_with_its_own_models(site, page):
    complete_ninety_rows(site)
    for model in ("m", "n"):
        send_version(site, model, "v1", yes_and_no(90, 30))
        send_version(site, model, "v2", yes_and_no(90, 10))

    page.goto("/projects/p?tab=versions&a=m@v2&b=n@v1")

    expect(page.get_by_label("Against").locator("option")).to_have_text(["m@v1"])
    expect(page.locator(".ls-verdict")).to_contain_text("m@v2 is better than m@v1")


def test_a_version_is_marked_as_worse_whichever_menu_holds_it(site, page):
    complete_ninety_rows(site)
    for version, wrong in [("v1", 40), ("v2", 0), ("v3", 20)]:
        send_version(site, "m", version, yes_and_no(90, wrong))

    for a, b, failures in [("v1", "v2", 0), ("v2", "v1", 0), ("v2", "v3", 1), ("v3", "v2", 1)]:
        page.goto(f"/projects/p?tab=versions&a=m@{a}&b=m@{b}")
        expect(page.locator(".ls-verdict")).to_contain_text("m@v2 is better")
        expect(page.locator(".failed .ls-verdict")).to_have_count(failures)


def test_a_model_that_is_named_like_an_option_is_listed_as_a_version(site, page):
    complete_ninety_rows(site)
    send_version(site, "model", "v1", yes_and_no(90))

    page.goto("/projects/p?tab=runs")

    assert table(page.locator("#runs"))[0][2].splitlines()[-1] == "model@v1"


def test_a_run_with_no_reviewer_is_listed_without_a_score(site, page):
    site.complete_table("p", ["id,ann,bo", "1,yes,yes", "2,no,yes", "3,no,no"], agreement=True)

    page.goto("/projects/p?tab=runs")

    assert table(page.locator("#runs"))[0][-2:] == ["Nothing compared", "0"]
