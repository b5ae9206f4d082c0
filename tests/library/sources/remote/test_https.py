import gzip
import itertools
import logging
import traceback

import pytest

from labelscore import limits
from labelscore.errors import InputError, OutageError
from labelscore.sources.fetch import fetch
from labelscore.sources.remote.settings import RemoteSettings
from tests.support.datasaur_exports import small_export, write_zip
from tests.support.http_server import Reply, make_certificate, serve
from tests.support.scoring import score

SIGNATURE = "X-Amz-Signature=5ec2e7%2Fab+c"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def replies():
    """By path. Any other is 404."""
    return {}


@pytest.fixture
def server(certificate, replies, monkeypatch):
    """Only its /exports is allowed."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with serve(lambda asked: replies.get(asked.path, Reply(status=404)), certificate) as server:
        monkeypatch.setenv(
            "LABELSCORE_HTTPS_PREFIXES", f"{server.url}/spare/, {server.url}/exports"
        )
        yield server


def downloaded(link):
    with fetch(link, root=None) as fetched:
        return fetched.path.read_bytes()


def failure(link, kind, match):
    with pytest.raises(kind, match=match) as raised:
        downloaded(f"{link}?{SIGNATURE}")
    assert "5ec2e7" not in "".join(traceback.format_exception(raised.value))


def moved(to):
    return Reply(status=302, headers={"Location": f"{to}?{SIGNATURE}"})


def test_a_presigned_link_is_sent_as_given_and_never_logged(server, replies, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    replies["/exports/p%201.zip"] = moved("/exports/real")
    replies["/exports/real"] = Reply(write_zip(tmp_path / "e.zip", small_export()).read_bytes())

    result = score(f"{server.url}/exports/p%201.zip?{SIGNATURE}")

    assert result.scores.accuracy == 0.5
    assert [request.query for request in server.requests] == [SIGNATURE] * 2
    assert "5ec2e7" not in caplog.text + result.model_dump_json()


def test_a_download_keeps_its_ending_and_is_deleted_afterwards(server, replies):
    replies["/exports/a%2Fb.csv"] = Reply(b"id")

    with fetch(f"{server.url}/exports/a%2Fb.csv?{SIGNATURE}", root=None) as fetched:
        assert (fetched.path.name, fetched.shared) == ("b.csv", False)
        assert fetched.name == f"{server.url}/exports/a%2Fb.csv"

    assert not fetched.path.parent.exists()


@pytest.mark.parametrize(
    "path",
    [
        "/private/a",
        "/exports-old/a",
        "/Exports/a",
        "/exports%2Fa",
        "/exports/../private/a",
        "/exports/%2e%2e/private/a",
        "/exports/..%2Fprivate/a",
        "/exports/%252e%252e/private/a",
        "/exports/..%5Cprivate/a",
        "/exports/..;/private/a",
    ],
)
def test_a_link_outside_the_prefixes_is_not_requested(server, path):
    failure(server.url + path, InputError, "not under a prefix in LABELSCORE_HTTPS_PREFIXES")
    assert server.requests == []


def test_the_host_and_port_must_be_the_prefixs_own(server, certificate, monkeypatch):
    with serve(lambda _: Reply(), certificate) as other:
        failure(f"{other.url}/exports/a", InputError, "not under a prefix")
    failure(server.url.replace("127.0.0.1", "localhost") + "/exports/a", InputError, "not under")
    failure(server.url.replace("//", "//me:5ec2e7@") + "/exports/a", InputError, "user or password")
    monkeypatch.delenv("LABELSCORE_HTTPS_PREFIXES")
    failure(f"{server.url}/exports/a", InputError, "not under a prefix")

    assert server.requests == other.requests == []


def test_a_redirect_is_held_to_the_same_prefixes(server, replies):
    with serve(lambda _: Reply()) as plain:
        for target in ("/private/a", f"{plain.url}/exports/a", server.url.replace("https", "http")):
            replies["/exports/a"] = moved(target)
            failure(f"{server.url}/exports/a", InputError, "not under a prefix")

    assert [request.path for request in server.requests + plain.requests] == ["/exports/a"] * 3


@pytest.mark.parametrize(
    ("reply", "kind", "message"),
    [
        (Reply(SIGNATURE.encode(), 403), InputError, "403 Forbidden.*may have expired"),
        (Reply(status=404), InputError, "404 Not Found"),
        (moved("/exports/a"), InputError, "redirects more than 5 times"),
        (Reply(b"x", headers={"Content-Encoding": "zstd"}), InputError, "is sent as 'zstd'"),
        (Reply(b"plain", headers={"Content-Encoding": "gzip"}), InputError, "not compressed the"),
        (Reply(status=429), OutageError, "429 Too Many Requests"),
        (Reply(b"<Error><Code>RequestTimeout</Code></Error>", 400), OutageError, "RequestTimeout"),
        (Reply(b"<Error><Code>ExpiredToken</Code></Error>", 400), InputError, "may have expired"),
        (Reply(status=503), OutageError, "503 Service Unavailable"),
        (Reply(b"half", headers={"Content-Length": 8}), OutageError, "broke off|cannot be reached"),
    ],
)
def test_a_refusal_is_bad_input_and_a_passing_fault_is_an_outage(
    server, replies, reply, kind, message
):
    replies["/exports/a"] = reply

    failure(f"{server.url}/exports/a", kind, message)


def test_a_certificate_that_is_not_trusted_is_refused(server, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(make_certificate(tmp_path)))

    failure(f"{server.url}/exports/a", OutageError, "certificate verify failed")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"", headers={"Content-Length": 10**12}),
        Reply(itertools.repeat(b"x" * 1000)),
        Reply(gzip.compress(bytes(10**6)), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["declared", "endless", "unpacked"],
)
def test_a_download_past_the_size_limit_is_refused(server, replies, reply, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DOWNLOAD_BYTES", "100000")
    replies["/exports/a"] = reply

    failure(f"{server.url}/exports/a", InputError, "larger than the limit of 100,000 bytes")


def test_a_small_download_may_not_unpack_to_a_large_file(server, replies, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_FILE_UNPACKED_BYTES", limits.MIB)
    plain = bytes(4 * limits.MIB)
    replies["/exports/a"] = Reply(gzip.compress(plain), headers={"Content-Encoding": "gzip"})
    replies["/exports/b"] = Reply(plain)

    failure(f"{server.url}/exports/a", InputError, "unpacks to more than the limit of 1 MiB")
    assert downloaded(f"{server.url}/exports/b") == plain


def test_a_download_that_goes_on_and_on_ends_at_the_time_limit(server, replies, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DOWNLOAD_SECONDS", "0.5")
    replies["/exports/a"] = Reply(itertools.repeat(b"x"))

    failure(f"{server.url}/exports/a", OutageError, "limit of 0.5 seconds|timed out")


def test_gzip_in_transit_is_undone(server, replies):
    replies["/exports/a"] = Reply(gzip.compress(b"labels"), headers={"Content-Encoding": "gzip"})

    assert downloaded(f"{server.url}/exports/a") == b"labels"


@pytest.mark.parametrize(
    "prefix",
    ["example.org", "http://example.org", "https://*.example.org", "https://me:pw@example.org"],
)
def test_a_prefix_that_would_mislead_is_a_wrong_setting(prefix, monkeypatch):
    monkeypatch.setenv("LABELSCORE_HTTPS_PREFIXES", prefix)

    with pytest.raises(InputError, match="LABELSCORE_HTTPS_PREFIXES is wrong"):
        RemoteSettings()
