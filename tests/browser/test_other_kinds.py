"""Several answers, ratings, slices, projects with no reviewer, and an analysis's default page."""

from typing import Literal

import pytest
from playwright.sync_api import expect
from pydantic import Field

from labelscore.analysis import catalog
from labelscore.analysis.definition import Analysis, Parameters
from labelscore.models.findings import AnalysisResult
from labelscore.report.parts import Paragraph, Report
from tests.support.page import (
    answers_project,
    choose,
    headline,
    headline_of,
    next_page,
    open_tab,
    percent,
    reviews_project,
    tab_links,
    yes_and_no,
)
from worker.web.pages import tabs


def test_several_answers_and_ratings_have_sections_that_lead_to_their_items(site, page):
    site.complete(reviews_project())
    result = site.get("/projects/reviews/metrics", labeler="rater-b")
    page.goto("/projects/reviews?labeler=rater-b")

    aspects, stars = (page.get_by_role("region", name=name) for name in ("aspects", "stars"))
    expect(aspects).to_contain_text(percent(result["multi_answer"][0]["scores"]["jaccard"]))
    rating = result["ratings"][0]
    expect(stars).to_contain_text(f"{rating['scores']['mae']:.3f}")
    expect(stars.locator(".ls-plot circle")).to_have_count(len(rating["cells"]))
    expect(page.locator("#skipped")).to_have_count(0)

    aspects.get_by_role("link", name="price").click()
    expect(page.locator("dialog li").first).to_contain_text("price")
    page.keyboard.press("Escape")
    stars.get_by_role("link", name="See the errors").click()
    wrong = rating["scores"]["total"] - rating["scores"]["correct"]
    expect(page.locator(".pager")).to_contain_text(f"of {wrong}")


def test_a_project_of_ratings_alone_has_its_figure_in_every_list(site, page):
    site.complete_table("stars", ["reviewer,ana", "1,2", "3,3", "5,3", "2,2"], ratings=True)

    for path in ("/", "/projects/stars?tab=runs", "/labelers/ana"):
        page.goto(path)
        for text in ("Mean error", "0.75"):
            expect(page.locator("tbody").first).to_contain_text(text)


def test_a_weak_slice_is_named_unasked_and_can_be_scored_by_and_filtered_on(site, page):
    site.complete(reviews_project())
    page.goto("/projects/reviews?question=sentiment")
    expect(page.locator("#remarks")).to_contain_text("lang")

    open_tab(page, "Slices")
    page.locator("#parameters").get_by_label("channel").check()
    expect(page.locator("#findings tbody th")).to_have_text(["app", "web"])

    open_tab(page, "Overview")
    choose(page, "Slices", "lang: de")
    expect(page.locator(".headline")).to_be_visible()
    result = site.get("/projects/reviews/metrics", question="sentiment", where="lang=de")
    assert headline(page) == headline_of(result)


def test_the_peoples_agreement_stands_beside_a_models_score(site, page):
    site.complete(answers_project(yes_and_no(100), ana=yes_and_no(100, 5), ben=yes_and_no(100, 9)))
    site.predict("p", "model", {"documents": [{"id": "d", "answers": {"q": yes_and_no(100, 7)}}]})

    page.goto("/projects/p")

    expect(page.locator("#remarks")).to_contain_text("agree")


def test_only_the_tabs_that_apply_are_offered(site, page):
    site.complete(answers_project(yes_and_no(10), model=yes_and_no(10, 1)))

    page.goto("/projects/p")

    offered = set(tab_links(page).all_inner_texts())
    assert {"Overview", "Errors", "Gate"} <= offered
    assert not {"Compare", "Documents", "Slices", "Versions"} & offered


def test_a_project_with_no_reviewer_can_be_scored_against_its_majority(site, page):
    rows = map(",".join, zip(*(yes_and_no(30, wrong) for wrong in (0, 0, 9)), strict=True))
    site.complete_table("team", ["annotator_1,annotator_2,annotator_3", *rows], agreement=True)
    page.goto("/projects/team")
    expect(page.locator("#findings")).to_contain_text("alpha")
    open_tab(page, "Overview")
    expect(page.get_by_text("This project has no reviewer")).to_be_visible()
    assert "Errors" not in tab_links(page).all_inner_texts()

    with next_page(page):
        page.get_by_role("button", name="Score against the majority").click()
    site.work()

    expect(page.locator(".headline .figure").first).to_have_text("90.0%")


class Echo(AnalysisResult):
    name: str


class EchoParameters(Parameters):
    model: str = Field(description="A labeler.")
    target: float = Field(0.9, gt=0, lt=1, description="A share.")
    tone: Literal["soft", "loud"] = Field("soft", description="A manner.")


@pytest.fixture
def echo(site, monkeypatch):
    """One more analysis in the catalog, which only repeats what it was asked."""
    analysis = Analysis(
        "Echo",
        EchoParameters,
        lambda _, __, asked: Echo(name=f"{asked.model} {asked.target} {asked.tone}"),
        lambda found: Report("Echo", [Paragraph(found.name, "verdict")]),
        labeler_parameters=("model",),
    )
    names, load = catalog.names(), catalog.load
    monkeypatch.setattr(catalog, "names", lambda: [*names, "echo"])
    monkeypatch.setattr(catalog, "load", lambda name: analysis if name == "echo" else load(name))
    monkeypatch.setattr(catalog, "summary", lambda _: "Repeat the question.")
    tabs.all_tabs.cache_clear()
    yield
    tabs.all_tabs.cache_clear()


def test_a_new_analysis_has_a_page_whose_slider_answers_in_place(site, page, echo):
    site.complete(answers_project(["yes"], a=["yes"], b=["no"]))
    page.goto("/projects/p")
    open_tab(page, "Echo")

    page.get_by_label("Model").select_option("b")
    expect(page.locator(".ls-verdict")).to_have_text("b 0.9 soft")
    page.get_by_label("Tone").select_option("loud")
    expect(page.locator(".ls-verdict")).to_have_text("b 0.9 loud")
    page.get_by_role("slider").press("ArrowRight")

    expect(page.locator(".ls-verdict")).to_have_text("b 0.91 loud")
    expect(page.get_by_role("slider")).to_be_focused()
    page.get_by_label("Target", exact=True).fill("7")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("Target must be")
