"""Questions and reopenings, over HTTP."""

from tests.support.desk import project
from tests.support.questions import CHOICES, ask_until


def test_a_question_is_read_and_answered(site, monkeypatch):
    ask_until(monkeypatch, "positions")
    site.complete(project(ann=3) | {"id": "p"})
    offered = [choice._asdict() for choice in CHOICES]
    assert site.get("/jobs/1")["choices"] == site.get("/projects/p/status")["choices"] == offered
    assert site.client.post("/api/jobs/1/retry?choice=3").status_code == 422
    assert site.client.post("/api/jobs/1/retry?choice=1&attempts=7").status_code == 409

    assert site.post("/jobs/1/retry", choice=1, attempts=1)["state"] == "queued"
    site.work()

    assert site.get("/projects/p/metrics")["run"]["options"]["positions"] == "bytes"


def test_a_reopened_project_keeps_its_scores_and_says_so(site, labelscore):
    site.complete(project(ann=3) | {"id": "p"})

    labelscore("notify", "p", "--reopened", "--server", site.url)
    site.work()

    assert site.get("/projects/p/status")["state"] == "reopened"
    assert site.get("/projects/p/metrics")["scores"]["correct"] == 3
    assert "earlier completion" in labelscore("show", "p").stderr


def test_notify_prints_the_question_and_how_to_answer_it(site, labelscore, monkeypatch):
    ask_until(monkeypatch, "positions")
    (labelscore.folder / "t.csv").write_text("id,reviewer,ann\n1,a,a\n2,b,a\n")
    arguments = ["notify", "p", "--source", "t.csv", "--id", "e1", "--server", site.url]
    labelscore(*arguments)
    site.work()

    said = labelscore(*arguments, "--wait", status=1).stderr

    assert "1. Bytes: --positions bytes" in said
    assert "/api/jobs/1/retry?choice=N" in said
