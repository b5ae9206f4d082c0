import pytest

from tests.support.page import answers_project, yes_and_no


def test_an_easy_project_that_a_labeler_did_alone_does_not_lift_them_above_the_others(site):
    site.complete(answers_project(yes_and_no(100), "easy", ana=yes_and_no(100)))
    shared = {"ana": yes_and_no(10, wrong=3), "ben": yes_and_no(10, wrong=2)}
    site.complete(answers_project(yes_and_no(10), "hard", **shared))

    assert 'id="gap">-10.3<' in site.client.get("/labelers/ana").text
    assert "-10.3 on 10 labels" in site.client.get("/labelers").text


def test_a_model_that_skipped_the_hard_rows_shows_its_coverage_and_no_gain(site):
    lines = [f"{row},{one},{one if row < 14 else 'no'}" for row, one in enumerate(yes_and_no(20))]
    site.complete_table("p", ["id,reviewer,rater", *lines])
    site.predict("p", "llm", [{"id": row, "label": one} for row, one in enumerate(yes_and_no(14))])

    own, listed = (site.client.get(path).text for path in ("/labelers/llm", "/labelers"))

    assert 'id="coverage">70.0%<' in own
    assert 'id="gap">+0.0<' in own
    assert "70.0%" in listed
    assert listed.count("+0.0 on 14 labels") == 2


def test_people_who_share_out_the_documents_are_not_compared(site):
    project = answers_project(yes_and_no(10), ana=yes_and_no(10))
    (other,) = answers_project(yes_and_no(10), ben=yes_and_no(10, wrong=2))["documents"]
    project["documents"].append(other | {"id": "other"})
    site.complete(project)

    own, listed = (site.client.get(path).text for path in ("/labelers/ana", "/labelers"))

    assert 'id="gap">n/a<' in own
    assert 'id="not-comparable"' in own
    assert listed.count("No items in common") == 2


def test_a_labeler_is_listed_by_each_projects_main_score(site):
    lines = [f"{row},{int(row < 4)},0,{int(row < 8)}" for row in range(40)]
    site.complete_table("p", ["id,reviewer,model_never,model_eager", *lines], positive="1")

    never = site.client.get("/api/labelers/model_never").json()

    assert (never["main_score"], never["accuracy"]) == (0, 0.9)
    assert never["gap"] == pytest.approx(-2 / 3)
    assert never["trend"][0]["main_score"]["metric"] == "positive_f1"
    assert "Positive F1 0.0%" in site.client.get("/labelers/model_never").text
