"""`label-studio://PROJECT_ID`, against a stand-in that replays a real server's answers."""

from urllib.parse import parse_qsl

import pytest

from labelscore.errors import InputError, OutageError
from labelscore.sources.remote import http
from tests.support.http_server import Reply
from tests.support.label_studio import tickets
from tests.support.label_studio.stand_in import LEGACY_TOKEN, PERSONAL_TOKEN, standing_in
from tests.support.scoring import score

SOURCE = "label-studio://1"
TOKEN = "LABELSCORE_LABEL_STUDIO_TOKEN"


@pytest.fixture
def server(monkeypatch):
    with standing_in(monkeypatch) as stand_in:
        yield stand_in


def correct(result):
    return {one.id: one.scores.correct for one in result.by_labeler}


@pytest.mark.parametrize("token", [PERSONAL_TOKEN, LEGACY_TOKEN])
def test_people_and_models_are_scored_from_every_page(server, monkeypatch, token):
    monkeypatch.setenv(TOKEN, token)

    result = score(SOURCE)

    assert correct(result) == tickets.CORRECT
    assert result.scores.total == 3 * tickets.TOTAL
    assert result.warnings == []


def test_the_project_brings_its_title_and_its_labeling_configuration(server):
    result = score(SOURCE, reviewer=tickets.REVIEWER)

    assert (result.project.id, result.project.name) == ("label-studio-1", "Tickets")
    assert [one.name for one in result.matrices[0].classes] == ["Calm", "Angry", "Unclear", None]
    assert [one.id for one in result.multi_answer] == ["tags"]


def test_an_expired_access_token_is_replaced_and_the_personal_one_only_buys_them(server):
    server.token_life = 3

    assert correct(score(SOURCE)) == tickets.CORRECT
    assert sum(request.method == "POST" for request in server.requests) == 2
    assert not any(PERSONAL_TOKEN in str(request.headers) for request in server.requests)


def test_people_stay_numbers_if_the_token_may_not_list_them(server):
    server.intercept = lambda request: request.path == "/api/users/" and Reply({}, 403)

    assert correct(score(SOURCE))["2"] == tickets.CORRECT[tickets.LABELER]


@pytest.mark.parametrize(
    ("token", "source", "message"),
    [
        ("revoked.refresh.token", SOURCE, f"401 Unauthorized. Check {TOKEN}"),
        ("mistyped", SOURCE, f"401 Unauthorized. Check {TOKEN}"),
        (LEGACY_TOKEN, SOURCE, "legacy tokens switched off"),
        (PERSONAL_TOKEN, "label-studio://2", "that project 2 is there"),
        (PERSONAL_TOKEN, "label-studio://tickets", "number that follows /projects/"),
        ("", SOURCE, f"set LABELSCORE_LABEL_STUDIO_URL and {TOKEN}"),
    ],
)
def test_a_refusal_says_what_to_change_and_shows_no_token(
    server, monkeypatch, token, source, message
):
    server.legacy_tokens = False
    monkeypatch.setenv(TOKEN, token)

    with pytest.raises(InputError, match=message) as raised:
        score(source)

    assert not token or token not in str(raised.value)


def test_an_access_token_that_never_works_is_not_refreshed_forever(server):
    server.token_life = 0

    with pytest.raises(InputError, match="401"):
        score(SOURCE)


@pytest.mark.parametrize("deleted", [1, 3])
def test_tasks_deleted_between_pages_are_an_outage_and_not_a_short_project(server, deleted):
    def delete_tasks(request):
        if "page=2" in request.query:
            del server.tasks[:deleted]

    server.intercept = delete_tasks

    with pytest.raises(OutageError, match="added or deleted"):
        score(SOURCE)


def test_a_server_error_is_worth_trying_again(server):
    server.intercept = lambda request: "page=2" in request.query and Reply({}, 502)

    with pytest.raises(OutageError, match="502"):
        score(SOURCE)


def test_the_pages_together_must_fit_the_download_limit(server, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DOWNLOAD_BYTES", "25000")

    with pytest.raises(InputError, match="limit of 25,000 bytes"):
        score(SOURCE)


@pytest.mark.parametrize("wait", ["0", "Wed, 21 Oct 2015 07:28:00 GMT", "soon"])
def test_after_a_rate_limit_the_fetch_goes_on_from_that_page(server, wait):
    refusals = [Reply(status=429, headers={"Retry-After": wait})]
    server.intercept = lambda request: "page=2" in request.query and refusals and refusals.pop()

    assert correct(score(SOURCE)) == tickets.CORRECT
    pages = [dict(parse_qsl(request.query)).get("page") for request in server.requests]
    assert (pages.count("1"), pages.count("2")) == (1, 2)


def test_the_wait_that_the_server_asks_for_is_kept(server, monkeypatch):
    waits, refusals = [], [Reply(status=429, headers={"Retry-After": "7"})]
    server.intercept = lambda request: refusals and refusals.pop()
    monkeypatch.setattr(http.time, "sleep", waits.append)

    score(SOURCE)

    assert 7 in waits


def test_a_wait_past_the_time_limit_is_an_outage_at_once(server):
    server.intercept = lambda request: Reply(status=429, headers={"Retry-After": "86400"})

    with pytest.raises(OutageError, match="LABELSCORE_DOWNLOAD_SECONDS"):
        score(SOURCE)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("no_proxy", "[::1]", "without brackets"),
        ("all_proxy", "ftp://me:secret@127.0.0.1:1", "proxy settings"),
        ("SSL_CERT_FILE", "/no/such/file.pem", "SSL_CERT_FILE .* is missing"),
    ],
)
def test_a_bad_proxy_or_certificate_setting_is_named(server, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)

    with pytest.raises(InputError, match=message) as raised:
        score(SOURCE)

    assert "secret" not in str(raised.value)
