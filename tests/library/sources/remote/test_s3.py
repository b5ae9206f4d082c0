"""`s3://` sources and predictions, against moto on a loopback port."""

import os

import boto3
import pytest
from moto.server import ThreadedMotoServer

from labelscore.errors import InputError, OutageError
from labelscore.sources import ranged
from labelscore.sources.fetch import fetch
from labelscore.sources.remote import s3
from tests.support import large_tables
from tests.support.http_server import Reply, serve
from tests.support.scoring import score

GOLD = "s3://labels/team-a/gold.conll"
CREDENTIALS = {"aws_access_key_id": "fake-id", "aws_secret_access_key": "fake-secret"}


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture(autouse=True)
def bucket(endpoint, monkeypatch):
    """Only fake credentials and the loopback server, whatever this machine has set."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        **{name.upper(): value for name, value in CREDENTIALS.items()},
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_MAX_ATTEMPTS": "1",
        "LABELSCORE_S3_PREFIXES": "s3://labels/team-a/, s3://other",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    client = boto3.Session().client("s3")
    client.create_bucket(Bucket="labels")
    for key, body in {"gold.conll": b"Ada B-PER\nOslo B-LOC\n", "m 1.txt": b"B-PER\nO\n"}.items():
        client.put_object(Bucket="labels", Key=f"team-a/{key}", Body=body)


def test_a_source_and_its_predictions_are_fetched():
    result = score(GOLD, {"m": "s3://labels/team-a/m 1.txt"})

    assert (result.project.id, result.scores.micro_recall) == ("gold", 0.5)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("s3://labels/team-ab/gold.conll", "LABELSCORE_S3_PREFIXES"),
        ("s3://labels/team-a/../gold.conll", "LABELSCORE_S3_PREFIXES"),
        ("s3://others/gold.conll", "LABELSCORE_S3_PREFIXES"),
        ("s3://labels/team-a/none/", "holds no files"),
        ("s3://labels/team-a/gone.csv", "no such object"),
        ("s3://other/gold.conll", "NoSuchBucket"),
    ],
)
def test_an_address_that_cannot_be_fetched_names_the_cause(address, message):
    with pytest.raises(InputError, match=message):
        score(address)


def test_the_size_limit_holds(monkeypatch):
    monkeypatch.setenv("LABELSCORE_DOWNLOAD_BYTES", "5")

    with pytest.raises(InputError, match="larger than the limit"):
        score(GOLD)


@pytest.mark.parametrize(("status", "failure"), [(503, OutageError), (403, InputError)])
def test_only_a_passing_fault_is_worth_another_try(monkeypatch, status, failure):
    with serve(lambda _: Reply(status=status)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)

        with pytest.raises(failure, match=str(status)):
            score(GOLD)


@pytest.mark.parametrize(
    ("code", "failure"),
    [("RequestTimeout", OutageError), ("ExpiredToken", OutageError), ("InvalidToken", InputError)],
)
def test_the_code_of_a_400_says_whether_it_passes(monkeypatch, code, failure):
    with serve(lambda _: Reply(f"<Error><Code>{code}</Code></Error>".encode(), 400)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)

        with pytest.raises(failure, match=code):
            score(GOLD)


@pytest.mark.parametrize(
    ("code", "failure"), [("Throttling", OutageError), ("AccessDenied", InputError)]
)
def test_a_role_that_sts_is_too_busy_to_give_is_an_outage(monkeypatch, tmp_path, code, failure):
    (tmp_path / "config").write_text(
        "[profile reader]\nrole_arn = arn:aws:iam::123456789012:role/reader\n"
        "source_profile = keys\n"
        "[profile keys]\naws_access_key_id = fake-id\naws_secret_access_key = fake-secret\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "reader")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    refusal = f"<ErrorResponse><Error><Code>{code}</Code></Error></ErrorResponse>"

    with serve(lambda _: Reply(refusal.encode(), 400)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        with pytest.raises(failure, match=code):
            score(GOLD)

    assert b"Action=AssumeRole" in server.requests[0].body


def test_credentials_that_are_stale_even_when_refreshed_are_an_outage(monkeypatch):
    monkeypatch.setenv("AWS_CREDENTIAL_EXPIRATION", "2020-01-01T00:00:00Z")

    with pytest.raises(OutageError, match="expired credentials"):
        score(GOLD)


def put(path, key):
    boto3.Session().client("s3").put_object(Bucket="labels", Key=key, Body=path.read_bytes())


@pytest.mark.parametrize("name", ["labels.csv", "labels.parquet", "labels.jsonl"])
def test_a_large_table_is_read_by_ranges_and_never_saved(tmp_path, monkeypatch, name):
    put(path := large_tables.save(tmp_path / name, large_tables.wide()), f"team-a/{name}")
    monkeypatch.setattr(ranged, "SMALL_REMOTE_BYTES", 0)
    monkeypatch.setattr(s3, "SMALL_REMOTE_BYTES", 0)
    monkeypatch.setattr(ranged, "_SAVED_BYTES", None)
    _, whole = large_tables.score(path)

    with large_tables.in_pieces(20_000):
        assert large_tables.score(f"s3://labels/team-a/{name}") == (True, whole)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_prefix_is_a_folder(tmp_path, monkeypatch, is_large):
    for at, part in enumerate(large_tables.wide().iter_slices(1000)):
        path = large_tables.save(tmp_path / "week" / f"part-{at}.parquet", part)
        put(path, f"team-a/week/{path.name}")
    put(path, "team-a/week/.hidden/part-9.parquet")
    monkeypatch.setattr(ranged, "SMALL_REMOTE_BYTES", 0 if is_large else 10**9)
    _, whole = large_tables.score(tmp_path / "week")

    with large_tables.in_pieces(20_000 if is_large else 10**9):
        assert large_tables.score("s3://labels/team-a/week/") == (is_large, whole)


def test_an_object_that_is_replaced_while_it_is_read_is_not_mixed(tmp_path, monkeypatch):
    monkeypatch.setattr(ranged, "SMALL_REMOTE_BYTES", 0)
    monkeypatch.setattr(s3, "SMALL_REMOTE_BYTES", 0)
    put(large_tables.save(tmp_path / "l.csv", large_tables.wide()), "team-a/l.csv")

    with fetch("s3://labels/team-a/l.csv") as fetched:
        put(large_tables.save(tmp_path / "l.csv", large_tables.wide(seed=1)), "team-a/l.csv")
        with pytest.raises(OutageError, match="changed while it was being read"):
            fetched.data.files[0].read(100, 10)
