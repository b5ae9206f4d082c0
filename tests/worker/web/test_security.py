import pytest

TOKEN = "correct-horse-battery"
OPEN = {"/healthz", "/readyz", "/livez", "/webhooks/datasaur", "/webhooks/label-studio"}
with_token = pytest.mark.parametrize("token", [TOKEN])


@with_token
def test_all_but_the_health_checks_and_webhooks_need_the_token(site, token):
    bearer = {"Authorization": f"Bearer {token}"}
    paths = site.client.get("/api/openapi.json", headers=bearer).json()["paths"]

    statuses = {
        path: site.client.request(
            method, path.format(project_id="p", job_id=1, format="csv")
        ).status_code
        for path, methods in paths.items()
        for method in methods
    }

    assert {path for path, status in statuses.items() if status != 401} == OPEN
    assert len(statuses) > len(OPEN)
    assert site.client.get("/api/jobs", headers=bearer).status_code == 200
    assert site.client.get("/api/jobs", headers={"Authorization": "Bearer no"}).status_code == 401
    assert site.client.get("/queue").headers["location"] == "/sign-in?next=%2Fqueue"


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
