import json
from urllib.parse import quote

import pytest

from labelscore.local import evaluate
from labelscore.models.results import Filters
from tests.support.page import awkward_project, rows_project, spans_project


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"labeler": ["small-model", "large-model"], "question": ["Tone"]},
        {"document": ["chat-week-1"], "labeler": ["keyword-rules"]},
    ],
)
def test_metrics_are_those_of_scoring_the_file(site, source_root, filters):
    site.complete(rows_project())

    with evaluate(str(source_root / "project.json")) as scored_run:
        expected = scored_run.result(Filters(**filters)).model_dump(mode="json")

    assert site.get("/projects/tickets/metrics", **filters) | {"run": 0} == expected | {"run": 0}


def test_a_project_with_no_result_says_so_and_an_unknown_one_is_not_found(site):
    site.send(type="agent.finished", project_id="early", labeler="model")
    site.work()

    answer = site.client.get("/api/projects/early/metrics")

    assert (answer.status_code, answer.json()["state"]) == (409, "waiting")
    assert site.client.get("/api/projects/other/metrics").status_code == 404


@pytest.mark.parametrize(
    ("query", "status", "reason"),
    [
        ("labeler=smal-model", 422, "Did you mean 'small-model'"),
        ("labelers=small-model", 422, "Unknown parameter 'labelers'. Did you mean 'labeler'"),
        ("run=last", 422, "The parameter 'run'"),
        ("run=9", 404, "has no run 9"),
    ],
)
def test_a_mistaken_query_is_never_answered_with_other_scores(site, query, status, reason):
    site.complete(rows_project())

    answer = site.client.get(f"/api/projects/tickets/metrics?{query}")

    assert answer.status_code == status
    assert reason in answer.json()["detail"]


@pytest.mark.parametrize("project_id", ["team a/été?#1", "a/metrics", "/a//b/", "100%25"])
def test_an_id_may_hold_slashes_and_any_character(site, project_id):
    site.complete(awkward_project() | {"id": project_id})
    path = f"/projects/{quote(project_id, safe='')}"

    assert site.get(f"{path}/metrics")["project"]["id"] == project_id
    assert site.get(f"{path}/runs")["total"] == 1
    assert site.client.get(path).status_code == 200


@pytest.mark.parametrize(
    "path",
    ["/api/projects/%00/metrics", "/api/projects?search=%00", "/api/jobs?project_id=%00"],
)
def test_a_nul_in_a_url_finds_nothing(database_url, site, path):
    answer = site.client.get(path)

    assert answer.status_code in (404, 422) or answer.json()["total"] == 0


def test_projects_and_runs_are_listed_newest_first(site):
    site.complete(awkward_project())
    site.complete(rows_project())
    site.complete(rows_project())

    projects = site.get("/projects", limit=1)
    assert (projects["total"], projects["items"][0]["run"]["id"]) == (2, 3)
    assert site.get("/projects", search="TICK")["total"] == 1
    assert [run["id"] for run in site.get("/projects/tickets/runs")["items"]] == [3, 2]
    assert site.get("/projects/tickets/metrics", run=2)["run"]["id"] == 2


def test_a_download_is_an_attachment_under_the_filters(site):
    site.complete(rows_project())

    answer = site.client.get("/api/projects/tickets/download?format=html&labeler=small-model")

    name = "labelscore-tickets-run-1-filtered.html"
    assert answer.headers["content-disposition"] == f'attachment; filename="{name}"'
    assert "small-model" in answer.text
    assert "large-model" not in answer.text


@pytest.mark.parametrize(
    ("project_id", "kept", "plain"),
    [("問い合わせ/2", "問い合わせ-2-", "2-"), ('हिंदी"; é', "हिंदी-é-", "e-")],
)
def test_a_download_keeps_a_name_in_any_script(site, project_id, kept, plain):
    site.complete(rows_project() | {"id": project_id})

    answer = site.client.get(f"/api/projects/{quote(project_id, safe='')}/download?format=csv")

    assert answer.headers["content-disposition"] == (
        f'attachment; filename="labelscore-{plain}run-1.csv"; '
        f"filename*=UTF-8''labelscore-{quote(kept)}run-1.csv"
    )


def test_predictions_can_be_removed_and_a_project_deleted(site, source_root):
    project = rows_project()
    site.complete(project)
    documents = [{"id": one["id"], **one["reviewer"]} for one in project["documents"]]
    (source_root / "agent.json").write_text(json.dumps({"documents": documents}))
    site.send(type="agent.finished", project_id="tickets", labeler="ai", predictions="agent.json")
    site.work()
    assert len(site.get("/projects/tickets/metrics")["by_labeler"]) == 4

    assert site.post("/projects/tickets/remove-predictions", labeler="ai") == {"run_id": 3}
    assert len(site.get("/projects/tickets/metrics")["by_labeler"]) == 3
    assert site.post("/projects/tickets/delete") == {"runs": 3, "jobs": 2}
    assert site.client.get("/api/projects/tickets/metrics").status_code == 404


def test_a_stored_project_is_scored_again_with_other_options(site, source_root):
    site.complete(spans_project(), trim=True)
    (source_root / "project.json").unlink()

    answer = site.client.post("/api/projects/news/rescore", json={"match": "overlap"})
    site.work()

    assert site.client.get(answer.headers["location"]).json()["state"] == "done"
    options = site.get("/projects/news/metrics")["run"]["options"]
    assert (options["match"], options["trim"]) == ("overlap", True)


@pytest.mark.parametrize(
    ("project", "body", "status", "message"),
    [
        ("other", {"trim": True}, 404, "Unknown project"),
        ("news", {"trimm": True}, 422, "The field 'trimm' is unknown."),
        ("news", {"match": "near"}, 422, "must be 'exact' or 'overlap'"),
        ("news", [], 422, "must be a JSON object"),
    ],
)
def test_a_mistaken_request_to_score_again_makes_no_job(site, project, body, status, message):
    site.complete(spans_project())

    answer = site.client.post(f"/api/projects/{project}/rescore", json=body)

    assert (answer.status_code, site.store.jobs.count()) == (status, 1)
    assert message in answer.json()["detail"]


def test_a_models_versions_are_listed_and_compared(site, source_root):
    project = rows_project()
    site.complete(project)
    for version, side in (("v1", lambda one: one["reviewer"]), ("v2", lambda _: {})):
        documents = [{"id": one["id"], **side(one)} for one in project["documents"]]
        (source_root / "agent.json").write_text(json.dumps({"documents": documents}))
        event = {"project_id": "tickets", "labeler": "ai", "predictions": "agent.json"}
        site.send(type="agent.finished", options={"version": version}, **event)
        site.work()

    listed = site.get("/projects/tickets/versions")["items"]

    assert [version["id"] for version in listed] == ["ai@v2", "ai@v1"]
    assert site.get("/projects/tickets/metrics", labeler="ai@v1")["scores"]["accuracy"] == 1
    for route in ("compare", "compare.json"):
        found = site.get(f"/projects/tickets/{route}", a="ai", b="ai@v1")
        assert found["a"]["scores"]["accuracy"] < found["b"]["scores"]["accuracy"] == 1
    gate = site.get("/projects/tickets/gate", labeler="ai", no_worse_than="previous")
    assert not gate["passed"]
    assert "ai@v1" in gate["shortfalls"][-1]["message"]


def test_a_labeler_is_followed_across_projects(site):
    for project_id in ("first", "second"):
        site.complete(rows_project() | {"id": project_id})

    listed = site.get("/labelers", search="model", limit=1)
    trend = site.get("/labelers/small-model")["trend"]

    assert (listed["total"], listed["items"][0]["projects"]) == (2, 2)
    assert [point["project"]["id"] for point in trend] == ["first", "second"]
    assert site.client.get("/api/labelers/no/body").status_code == 404


def test_the_download_of_runs_follows_each_new_run(site):
    site.complete(spans_project())
    assert len(site.get("/projects/news/runs.json", run=1)["runs"]) == 1
    site.complete(spans_project(), match="overlap", fail_under="f1=1")

    lines = site.client.get("/api/projects/news/runs.csv", params={"run": 1}).text.splitlines()

    assert [line.split(",")[0] for line in lines[1:]] == ["2", "1"]
    assert ",failed," in lines[1]
    assert "option match changed" in site.client.get("/api/projects/news/runs.html").text


def test_scores_and_downloads_are_sliced_by_metadata(site):
    project = rows_project()
    for index, document in enumerate(project["documents"]):
        document["meta"] = {"lang": "de" if index else "en"}
    site.complete(project)
    first = site.get("/projects/tickets/metrics", document=project["documents"][0]["id"])

    for route in ("metrics", "download"):
        sliced = site.get(f"/projects/tickets/{route}", by="lang", intervals=route == "download")
        assert {one["id"]: one["scores"] for one in sliced["by_slice"]}["lang=en"] == first[
            "scores"
        ]
        assert site.get(f"/projects/tickets/{route}", where="lang=en")["scores"] == first["scores"]
    errors = site.get("/projects/tickets/errors", where="lang=en")["total"]
    assert errors == first["scores"]["total"] - first["scores"]["correct"]
