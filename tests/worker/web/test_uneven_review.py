"""A stored run whose reviewed rows are not like the rest, in the API and on the page."""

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


def test_a_run_with_a_random_review_has_no_estimates(site):
    site.complete_table("p", MODEL.as_csv(range(0, 2000, 7)).splitlines())

    assert "estimates" not in site.get("/projects/p/metrics")
    assert "interval" not in site.get("/projects/p/runs")["items"][0]["main_score"]
