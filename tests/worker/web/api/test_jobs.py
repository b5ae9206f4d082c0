import pytest

from labelscore import limits
from schemas.settings import Settings
from tests.support.web import serving
from worker.queue import keys

EVENT = {"type": "project.completed", "id": "e1", "project_id": "p", "source": "gone.json"}


def test_an_event_is_in_the_ledger_when_it_is_accepted_even_with_no_redis(site):
    answer = site.client.post("/api/events", json=EVENT)

    assert answer.status_code == 202
    assert [job.id for job in site.store.jobs.page("queued")] == [answer.json()["id"]]
    assert site.client.get(answer.headers["location"]).json()["event_id"] == "e1"


def test_a_repeated_event_is_the_same_job_and_a_reused_id_is_a_conflict(site):
    first, again = (site.client.post("/api/events", json=EVENT) for _ in range(2))
    other = site.client.post("/api/events", json=EVENT | {"source": "other.json"})

    assert (again.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert other.status_code == 409
    assert "different body" in other.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        (b"{", 422, "not JSON"),
        (b'{"type": "project.complete"}', 422, "Did you mean 'project.completed'"),
        (b'{"type": "project.completed", "project_id": "p"}', 422, "source"),
        (b" " * (limits.EVENT_BYTES + 1), 413, "larger than the limit"),
    ],
    ids=["json", "type", "field", "size"],
)
def test_a_bad_event_is_refused_with_its_reason_and_makes_no_job(site, body, status, reason):
    answer = site.client.post("/api/events", content=body)

    assert answer.status_code == status
    assert reason in answer.json()["detail"]
    assert site.store.jobs.count() == 0


def test_jobs_are_paged_and_narrowed(site):
    for project in "aab":
        site.send(type="project.completed", project_id=project, source="gone.json")

    page = site.get("/jobs", limit=1, offset=1)

    assert (page["total"], [job["id"] for job in page["items"]]) == (3, [2])
    assert site.get("/jobs", project_id="a")["total"] == 2
    assert site.get("/jobs", state="dead")["items"] == []


def test_dead_jobs_are_retried_or_discarded(site):
    for project in "abcd":
        site.send(type="project.completed", project_id=project, source="gone.json")
    site.work()
    assert site.get("/status")["jobs"]["dead"] == 4

    assert site.post("/jobs/1/retry")["state"] == "queued"
    assert site.post("/jobs/2/discard")["state"] == "discarded"
    assert [job["id"] for job in site.post("/jobs/retry", project_id="c")] == [3]
    assert [job["id"] for job in site.post("/jobs/retry")] == [4]


def test_the_status_has_the_events_that_wait_in_redis(redis_server, site):
    redis_server.client.lpush(keys.EVENTS, "a", "b")

    assert site.get("/status")["events_in_redis"] == 2


def test_a_route_that_does_not_exist_points_to_those_that_do(site):
    answer = site.client.get("/api/projects/p")

    assert answer.status_code == 404
    assert "/api/openapi.json" in answer.json()["detail"]


def test_a_wrong_method_is_explained(site):
    answer = site.client.get("/api/events")

    assert (answer.status_code, answer.headers["allow"]) == (405, "POST")
    assert answer.json()["detail"] == "This address does not take a GET request."


def test_an_action_that_does_not_fit_says_why(site):
    refused = site.send(type="no.such.event")

    assert site.client.post(f"/api/jobs/{refused}/retry").status_code == 409
    assert site.client.post("/api/jobs/99/discard").status_code == 404
    assert site.client.get(f"/api/jobs/{10**30}").status_code == 404


def test_no_event_is_accepted_while_the_database_is_down(postgres_url, postgres_server):
    with serving(Settings()) as client:
        postgres_server.stop()
        answer = client.post("/api/events", json=EVENT)
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
        assert answer.json()["detail"].startswith("The database")
        assert client.get("/").status_code == 503
        assert [client.get(path).status_code for path in ("/readyz", "/livez")] == [503, 200]

        postgres_server.start()
        assert client.post("/api/events", json=EVENT).status_code == 202


def test_a_failed_delivery_is_listed_retried_and_discarded(site):
    site.send(type="project.completed", project_id="p", source="gone.json")
    site.work()
    site.store.outbox.take(10, receivers=["webhook"])
    site.store.deliveries.fail(site.store.deliveries.take("webhook").id, "It refused.")

    (failed,) = site.get("/failed-deliveries")["items"]
    path = f"/api/failed-deliveries/{failed['id']}"

    assert (failed["project_id"], failed["error"]) == ("p", "It refused.")
    assert site.client.post(f"{path}/retry").status_code == 204
    assert site.store.deliveries.take("webhook").id == failed["id"]
    assert site.client.post(f"{path}/discard").status_code == 204
    assert site.get("/failed-deliveries")["total"] == 0
