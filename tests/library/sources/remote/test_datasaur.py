import logging
import traceback

import pytest

from labelscore.errors import InputError, OutageError
from tests.support.datasaur_server import CLIENT_SECRET, SIGNATURE, UNAUTHORIZED, serving_datasaur
from tests.support.http_server import Reply, make_certificate
from tests.support.scoring import score

SOURCE = "datasaur://p1"


@pytest.fixture
def datasaur(tmp_path, monkeypatch):
    with serving_datasaur(tmp_path, monkeypatch) as datasaur:
        datasaur.complete("p1")
        yield datasaur


def failure(kind, match):
    with pytest.raises(kind, match=match) as raised:
        score(SOURCE)
    shown = "".join(traceback.format_exception(raised.value))
    assert not [secret for secret in (CLIENT_SECRET, SIGNATURE, "token-0") if secret in shown]


def test_a_completed_project_is_exported_waited_for_and_scored(datasaur, caplog):
    caplog.set_level(logging.DEBUG)
    datasaur.statuses = ["QUEUED", "IN_PROGRESS"]
    datasaur.faults["download"] = [Reply(status=404)]

    assert score(SOURCE).scores.accuracy == 0.5
    assert datasaur.calls == ["getProject", "exportTextProject", *["getExportDeliveryStatus"] * 4]
    assert len(datasaur.tokens) == 1
    assert SIGNATURE not in caplog.text


def test_the_token_does_not_go_to_the_downloads_host(datasaur):
    moved = {"Location": f"/moved?X-Amz-Signature={SIGNATURE}"}
    datasaur.faults["download"] = [Reply(status=302, headers=moved)]

    score(SOURCE)

    assert [one.headers["Authorization"] for one in datasaur.storage.requests] == [None, None]


@pytest.mark.parametrize(
    "expiry",
    [
        Reply({"errors": [UNAUTHORIZED], "data": {"result": None}}),
        Reply({"errors": [UNAUTHORIZED]}, 400),
        Reply(status=401),
    ],
)
def test_an_expired_token_is_replaced(datasaur, expiry):
    datasaur.faults["getExportDeliveryStatus"] = [expiry]

    assert score(SOURCE).scores.accuracy == 0.5
    assert len(datasaur.tokens) == 2


def test_a_token_that_is_refused_at_once_is_not_replaced_for_ever(datasaur):
    datasaur.expired = {"token-0", "token-1"}

    failure(InputError, "refuses the token")


def test_wrong_or_missing_credentials_name_the_settings(datasaur, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DATASAUR_CLIENT_ID", "another")
    failure(InputError, "401 Unauthorized.*LABELSCORE_DATASAUR_CLIENT_SECRET")

    monkeypatch.delenv("LABELSCORE_DATASAUR_CLIENT_ID")
    failure(InputError, "set LABELSCORE_DATASAUR_CLIENT_ID")


def test_a_project_that_is_not_complete_is_not_exported(datasaur):
    datasaur.projects["p1"]["status"] = "IN_REVIEW"

    failure(InputError, "'p1' is 'IN_REVIEW', not COMPLETE")
    assert datasaur.calls == ["getProject"]


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        (Reply({"errors": [{"message": "No access for token-0"}]}), InputError, "No access for"),
        (Reply({"errors": [{"message": "Unknown field"}]}, 400), InputError, "Unknown field"),
        (Reply({"data": {"result": None}}), InputError, "has nothing under that id"),
        (Reply({"errors": [{"message": 'Variable "$input" got {}'}]}), InputError, "values. Check"),
        (Reply(b"<html>Sign in</html>"), InputError, "did not answer as expected"),
        (Reply(status=404), InputError, "404 Not Found.*LABELSCORE_DATASAUR_URL"),
        (Reply(status=429), OutageError, "429 Too Many Requests"),
        (Reply(status=502), OutageError, "502 Bad Gateway"),
        (
            Reply(
                {"errors": [{"message": "Busy", "extensions": {"code": "INTERNAL_SERVER_ERROR"}}]}
            ),
            OutageError,
            "Busy",
        ),
    ],
)
def test_a_refusal_is_bad_input_and_a_passing_fault_is_an_outage(datasaur, reply, kind, message):
    datasaur.faults["getProject"] = [reply]

    failure(kind, message)


def test_a_passing_fault_while_waiting_does_not_cost_the_export(datasaur):
    datasaur.faults["getExportDeliveryStatus"] = [Reply(status=429), Reply(status=503)]

    assert score(SOURCE).scores.accuracy == 0.5
    assert datasaur.calls.count("exportTextProject") == 1


def test_a_failed_export_is_worth_another_try(datasaur):
    datasaur.statuses = ["IN_PROGRESS", "FAILED"]

    failure(OutageError, "export failed: 'export:too-large'")


def test_a_file_that_never_comes_ends_at_the_time_limit(datasaur, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DOWNLOAD_SECONDS", "1")
    datasaur.faults["download"] = [Reply(status=404)] * 100

    failure(OutageError, "limit of 1 seconds|timed out")


def test_a_refused_download_does_not_show_its_link(datasaur):
    datasaur.faults["download"] = [Reply(status=403)]

    failure(InputError, r"labelscore-p1.zip' answered 403")


def test_labels_asked_for_over_tls_are_not_downloaded_without_it(tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with serving_datasaur(tmp_path, monkeypatch, certificate) as datasaur:
        datasaur.complete("p1")

        failure(InputError, "without TLS")
        assert datasaur.storage.requests == []
