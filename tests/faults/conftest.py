import signal
from contextlib import closing

import pytest

from tests.faults.cluster import Cluster
from tests.faults.up import Up


@pytest.fixture
def cluster(request, database_url, redis_server, source_root, labelscore, tmp_path_factory):
    """On each database in turn, and not started yet."""
    on_postgres = database_url.startswith("postgresql")
    postgres = request.getfixturevalue("postgres_server") if on_postgres else None
    gates = tmp_path_factory.mktemp("gates")
    cluster = Cluster(labelscore, redis_server, database_url, postgres, gates)
    yield cluster
    cluster.close()


@pytest.fixture
def up(labelscore, tmp_path_factory):
    """Not started yet."""
    # Under nohup, `up` would inherit an ignored SIGHUP.
    previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with closing(Up(labelscore, tmp_path_factory.mktemp("gates"))) as up:
        yield up
    signal.signal(signal.SIGHUP, previous)
