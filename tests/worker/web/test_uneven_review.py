"""A stored run whose reviewed rows are not like the rest, in the API and on the page."""

import numpy as np
import pytest

from labelscore.report.wording import percent
from tests.support.reviews import GeneratedModel

MODEL = GeneratedModel(2000)
ROWS = MODEL.doubtful_and_random(200, 300)


def test_the_estimate_is_the_run_s_score_wherever_it_is_shown(site):
    site.complete_table("p", MODEL.as_csv(ROWS).splitlines(), fail_under=["accuracy=0.85"])

    result = site.get("/projects/p/metrics")
    [run] = site.get("/projects/p/runs")["items"]

    main = result["estimates"]["main"]
    assert result["estimates"] == site.get("/projects/p/estimate")
    assert result["scores"]["accuracy"] < 0.85
    assert run["gate"]["passed"]
    assert run["main_score"]["value"] == pytest.approx(main["value"])
    assert run["main_score"]["interval"] == pytest.approx([main["low"], main["high"]])
    for path in ("/", "/projects/p", "/projects/p?tab=runs", "/projects/p?tab=labelers"):
        page = site.client.get(path).text.split("On the reviewed rows alone")[0]
        assert percent(main["value"]) in page, path
        assert percent(result["scores"]["accuracy"]) not in page, path


def test_the_pages_across_projects_leave_out_an_uneven_review(site):
    site.complete_table("p", MODEL.as_csv(ROWS).splitlines())
    [alone] = site.get("/labelers")["items"]
    assert (alone["main_score"], alone["accuracy"], alone["uneven_reviews"]) == (None, None, 1)
    biased = percent(site.get("/projects/p/metrics")["scores"]["accuracy"])
    assert biased not in site.client.get("/labelers").text

    site.complete_table("fair", MODEL.as_csv(range(0, 2000, 7)).splitlines())
    fair, history = site.get("/projects/fair/metrics")["scores"], site.get("/labelers/model")
    assert history["accuracy"] == pytest.approx(fair["accuracy"])
    assert history["main_score"] == pytest.approx(fair["supported_f1"])
    assert {one["project"]["id"]: one["uneven_review"] for one in history["trend"]} == {
        "p": True,
        "fair": False,
    }
    page = site.client.get("/labelers/model").text
    assert "See the estimate" in page
    assert biased not in page


def test_a_run_with_a_random_review_has_no_estimates(site):
    site.complete_table("p", MODEL.as_csv(range(0, 2000, 7)).splitlines())

    assert "estimates" not in site.get("/projects/p/metrics")
    assert "interval" not in site.get("/projects/p/runs")["items"][0]["main_score"]


def test_versions_are_held_against_each_other_by_their_estimates(site):
    """The second version is perfect on the doubtful rows, and much worse on the others."""
    site.complete_table("p", MODEL.as_csv(ROWS).splitlines())
    worse = np.where(np.arange(2000) % 5, MODEL.truth, np.where(MODEL.truth == "a", "b", "a"))
    worse[MODEL.least_confident[:200]] = MODEL.truth[MODEL.least_confident[:200]]
    gates = []

    for version, answers in (("v1", MODEL.predicted), ("v2", worse), ("v3", worse)):
        lines = ["id,answer", *(f"{row},{answer}" for row, answer in enumerate(answers))]
        options = {"version": version, "no_worse_than": None if version == "v1" else "previous"}
        file = site.upload("answers.csv", lines)
        site.send(
            type="agent.finished", project_id="p", labeler="m", predictions=file, options=options
        )
        site.work()
        gates.append(site.get("/projects/p/runs")["items"][0]["gate"])

    outcomes = [(one["passed"], one["baselines"][0]["baseline"]["name"]) for one in gates[1:]]
    assert outcomes == [(False, "m@v1")] * 2
    [test] = gates[2]["baselines"]
    assert "Estimated from the review of 500 rows, it has F1" in test["message"]
    assert [one["reason"] for one in test["passed_over"]] == ["It failed against 'm@v1'."]


def test_the_confidence_tab_serves_an_uneven_review(site):
    site.complete_table("p", MODEL.as_csv(ROWS).splitlines())

    assert "of the 500 reviewed labels" in site.client.get("/projects/p?tab=confidence").text
