"""By keyboard, on a narrow screen, and with weak sight."""

import pytest
from playwright.sync_api import expect

from tests.support.page import (
    NARROW,
    TABS,
    answers_project,
    cell,
    many_classes_project,
    next_page,
    reviews_project,
    rows_project,
    spans_project,
    wait_for_findings,
)


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"The Tab key does not reach {target}")


def test_filtering_and_opening_a_cell_need_no_mouse(site, page):
    site.complete(rows_project())
    page.goto("/projects/tickets")

    tab_to(page, page.locator("summary", has_text="Questions"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("searchbox", name="Search questions")).to_be_focused()
    page.keyboard.type("urg")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    with next_page(page):
        page.keyboard.press("Enter")
    expect(page).to_have_url("/projects/tickets?run=1&question=urgent")

    tab_to(page, cell(page, "Urgent", "true", "true"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Reviewer chose false, labeler chose true")
    page.keyboard.press("Escape")
    expect(cell(page, "Urgent", "false", "true")).to_be_focused()


def test_no_view_is_wider_than_a_phone(site, open_page):
    for project in (rows_project(), spans_project(), many_classes_project(), reviews_project()):
        site.complete(project)
    site.send(type="project.completed", project_id="x" * 200, source="gone.json")
    site.work()
    page = open_page(site.url, viewport=NARROW)
    paths = ["/", "/queue", "/queue/5", "/projects/intents", "/projects/" + "x" * 200]
    paths += ["/new", "/labelers", "/labelers/small-model", "/projects/reviews?tab=slices"]
    paths += ["/projects/reviews"]
    paths += ["/projects/tickets", *(f"/projects/news?tab={tab}" for tab in TABS)]

    for path in paths:
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"], path
    for menu in page.locator(".menu").all():
        menu.locator("summary").click()
        box = menu.locator(".sheet").bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= NARROW["width"]
        page.keyboard.press("Escape")


def test_no_badge_pushes_a_score_off_a_phones_screen(site, open_page):
    site.complete(rows_project(), fail_under=["f1=0.99"])
    site.send(type="project.completed", project_id="tickets", source="gone.json")
    site.work()
    page = open_page(site.url, viewport=NARROW)

    page.goto("/")

    row = page.locator("#project-tickets")
    expect(row.locator(".badge")).to_have_text(["Newer labels: could not be scored", "Gate failed"])
    expect(row.locator(".number").first).to_be_in_viewport(ratio=1)
    for path in ("/", "/labelers", "/projects/tickets?tab=labelers"):
        page.goto(path)
        wait_for_findings(page)
        for frame in page.locator(".scroll:has(.badge)").all():
            assert frame.evaluate("box => box.scrollWidth <= box.clientWidth"), path


def test_back_closes_a_list_of_items_on_a_phone_and_stays_in_the_project(site, open_page):
    site.complete(rows_project())
    page = open_page(site.url, viewport=NARROW)
    page.goto("/")
    page.goto("/projects/tickets")

    cell(page, "Tone", "calm", "annoyed").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page).to_have_url("/projects/tickets?run=1")

    # A list that was closed with its button leaves no step behind.
    cell(page, "Tone", "calm", "annoyed").click()
    page.get_by_role("button", name="Close").click()
    page.wait_for_function("() => history.state === null")
    page.go_back()
    expect(page).to_have_url("/")


def test_a_phone_shows_each_labelers_coverage(site, open_page):
    project = rows_project()
    for document in project["documents"][:3]:
        del document["labelers"]["small-model"]
    site.complete(project)
    page = open_page(site.url, viewport=NARROW)

    for path in ("/projects/tickets", "/projects/tickets?tab=labelers"):
        page.goto(path)
        row = page.get_by_role("row", name="small-model").first
        expect(row).to_contain_text("50.0%", use_inner_text=True)


@pytest.mark.parametrize("width", [360, 1280])
def test_turned_headings_keep_chinese_upright_and_a_matrix_never_scrolls_down(
    site, open_page, width
):
    classes = [f"非常满意的客户评价和反馈意见第{number}类" for number in range(4)]
    site.complete(answers_project(classes, model=classes[::-1]))
    page = open_page(site.url, viewport={"width": width, "height": 800})
    page.goto("/projects/p")

    heading = page.locator(".matrix .column > *").first
    expect(heading).to_have_css("writing-mode", "vertical-rl")
    expect(heading).to_have_css("rotate", "none")
    frame = page.locator(".ls-scroll", has=page.locator(".matrix"))
    expect(frame).to_have_css("overflow-y", "hidden")
    assert frame.evaluate("box => box.clientHeight >= box.firstElementChild.offsetHeight")


# Each text's contrast with the nearest opaque background behind it, as WCAG 2 defines it.
CONTRASTS = """() => {
    const luminance = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
        .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0);
    const behind = element => {
        const colour = getComputedStyle(element).backgroundColor;
        return /rgba|\\//.test(colour) ? behind(element.parentElement) : colour;
    };
    return [...document.querySelectorAll("body *")]
        .filter(element => [...element.childNodes].some(node => node.data?.trim()))
        .map(element => {
            const pair = [getComputedStyle(element).color, behind(element)].map(luminance);
            return [(Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05), element.outerHTML];
        });
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(site, open_page, scheme):
    site.complete(spans_project())
    site.send(type="no.such.event")
    page = open_page(site.url, color_scheme=scheme)
    paths = ["/", "/queue", "/projects/news?tab=gate&min_f1=80&label_set=entities"]

    for path in paths + [f"/projects/news?tab={tab}" for tab in TABS]:
        page.goto(path)
        ratio, text = min(page.evaluate(CONTRASTS))
        assert ratio >= 4.5, text
