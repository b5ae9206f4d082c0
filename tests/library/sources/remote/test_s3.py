"""`s3://` sources and predictions, against moto on a loopback port."""

import os

import boto3
import pytest
from moto.server import ThreadedMotoServer

from labelscore.errors import InputError, OutageError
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
        ("s3://labels/team-a/", "is a folder"),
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
