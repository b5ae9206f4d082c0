import re
import sqlite3
from contextlib import closing

import pytest
from fastapi.routing import iter_route_contexts

from schemas.settings import Settings
from tests.support.page import rows_project
from tests.support.site import READ_TOKEN
from tests.support.web import serving
from worker.web.app import create_app

TOKEN = "correct-horse-battery"
FOR_MACHINES = {"/healthz", "/readyz", "/livez", "/webhooks/datasaur", "/webhooks/label-studio"}
FOR_SESSIONS = {"/sign-in", "/sign-out"}
with_token = pytest.mark.parametrize("token", [TOKEN])


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def guarded_routes(settings):
    """Each method and path of the app, the page's too, but for those that need no token."""
    app = create_app(settings)
    app.state.store.close()
    samples = {"project_id": "tickets", "labeler_id": "small-model", "format": "csv"}
    routes = [
        (method, re.sub(r"{(\w+)[^}]*}", lambda name: samples.get(name[1], "1"), route.path))
        for route in iter_route_contexts(app.routes)
        for method in route.methods or ()
        if route.path not in FOR_MACHINES | FOR_SESSIONS
    ]
    assert {("GET", "/queue"), ("POST", "/api/projects/tickets/delete")} <= set(routes)
    return routes


@with_token
def test_all_but_the_health_checks_and_webhooks_need_the_token(site, token):
    for method, path in guarded_routes(site.settings):
        answer = site.client.request(method, path, headers=bearer("no"))
        assert answer.status_code == 401 or answer.headers["location"].startswith("/sign-in"), path

    assert site.client.get("/api/jobs", headers=bearer(token)).status_code == 200
    assert site.client.get("/queue").headers["location"] == "/sign-in?next=%2Fqueue"


@with_token
@pytest.mark.parametrize("signs_in", [False, True])
def test_the_read_token_sees_every_route_and_changes_nothing(site, token, signs_in):
    site.complete(rows_project())
    if signs_in:
        site.client.post("/sign-in", data={"token": READ_TOKEN})
    before = _database_dump(site)

    for method, path in guarded_routes(site.settings):
        answer = site.client.request(method, path, headers={} if signs_in else bearer(READ_TOKEN))
        if method not in ("GET", "HEAD"):
            assert answer.status_code == 403, path
        elif path.startswith("/api/"):
            # Some routes need parameters.
            assert answer.status_code in (200, 422), path
        else:
            assert answer.status_code < 500, path

    assert _database_dump(site) == before


def _database_dump(site):
    """Everything but the row that the health check writes."""
    with closing(sqlite3.connect(site.settings.home / "labelscore.db")) as database:
        return [line for line in database.iterdump() if "write_probe" not in line]


@with_token
@pytest.mark.parametrize("signed_in_with", [TOKEN, READ_TOKEN])
def test_signing_out_ends_the_session_for_a_copied_cookie(site, token, signed_in_with):
    def sign_in():
        site.client.post("/sign-in", data={"token": signed_in_with})
        return {"Cookie": "=".join(site.client.cookies.popitem())}

    copied, another = sign_in(), sign_in()
    with serving(site.settings) as other_server:
        assert other_server.get("/api/jobs", headers=copied).status_code == 200

        assert site.client.post("/sign-out", headers=copied).status_code == 303

        assert other_server.get("/api/jobs", headers=copied).status_code == 401
        assert other_server.get("/api/jobs", headers=another).status_code == 200


def test_a_session_outlasts_an_outage_of_the_database(postgres_url, postgres_server):
    with serving(Settings(api_token=TOKEN)) as client:
        client.post("/sign-in", data={"token": TOKEN})
        postgres_server.stop()
        assert client.get("/api/jobs").json() == {"detail": "The database is unavailable."}
        assert client.get("/").status_code == 503

        postgres_server.start()
        assert client.get("/").status_code == 200


def test_without_a_token_only_loopback_names_are_served(site):
    def status(path, host):
        return site.client.get(path, headers={"Host": host}).status_code

    assert [status("/api/jobs", host) for host in ("localhost:1", "[::1]:1")] == [200, 200]
    assert status("/api/jobs", "other.example") == status("/", "other.example") == 403
    assert status("/livez", "other.example") == 200


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_a_request_from_another_site_does_nothing(site, headers):
    event = {"type": "project.completed", "project_id": "p", "source": "p.json"}

    assert site.client.post("/api/events", json=event, headers=headers).status_code == 403
    assert site.store.jobs.count() == 0


@with_token
@pytest.mark.parametrize("elsewhere", ["//other.example", "/\\other.example", "http://x.example"])
def test_signing_in_never_leads_to_another_site(site, token, elsewhere):
    answer = site.client.post("/sign-in", data={"token": token, "next": elsewhere})

    assert answer.headers["location"] == "/"


@with_token
def test_a_session_does_not_hold_the_token_and_cannot_be_altered(site, token):
    answer = site.client.post("/sign-in", data={"token": token})
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert token not in answer.headers["set-cookie"]
    assert site.client.get("/api/jobs").status_code == 200

    name, value = site.client.cookies.popitem()
    assert site.client.get("/api/jobs", headers={"Cookie": f"{name}=x{value}"}).status_code == 401


def test_pages_cannot_be_framed_or_cached(site):
    headers = site.client.get("/").headers

    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"
