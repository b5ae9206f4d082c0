"""Fixtures for all tests: an environment of their own, private servers, and the command."""

import os
from collections import Counter

import pytest

from tests.support.processes import Labelscore
from tests.support.servers import PostgresServer, RedisServer

INSTALL = """To run them, install what is missing:
  Debian, Ubuntu: apt-get install redis-server postgresql pgbouncer chromium prometheus sqlite3
  macOS:          brew install redis postgresql pgbouncer chromium prometheus
With CI=true, a missing program fails the run."""


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """End with what was skipped, so that a run without the servers does not look complete."""
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    skipped = terminal.stats.get("skipped", []) if terminal else []
    if not skipped or hasattr(config, "workerinput"):
        return
    terminal.section(f"NOT everything was tested: {len(skipped)} skipped", yellow=True, bold=True)
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminal.line(f"{count:>5}  {reason}")
    terminal.line(INSTALL)


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings(tmp_path_factory):
    """Nothing in the developer's environment reaches a test, or a fixture of a wider scope."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LABELSCORE_", "SENTRY_", "CELERY_")):
                patch.delenv(name)
        patch.setenv("LABELSCORE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The test's own LABELSCORE_HOME."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("LABELSCORE_HOME", str(folder))
    return folder


@pytest.fixture
def source_root(tmp_path, monkeypatch):
    """`tmp_path`, set as LABELSCORE_SOURCE_ROOT."""
    monkeypatch.setenv("LABELSCORE_SOURCE_ROOT", str(tmp_path))
    return tmp_path


@pytest.fixture
def redis_server(tmp_path_factory, monkeypatch):
    """An empty Redis, set as LABELSCORE_REDIS_URL."""
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    server.start()
    monkeypatch.setenv("LABELSCORE_REDIS_URL", server.url)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgres_server():
    server = PostgresServer()
    server.start()
    yield server
    server.remove()


@pytest.fixture
def postgres_url(postgres_server, monkeypatch):
    """An empty PostgreSQL database, set as LABELSCORE_DATABASE_URL."""
    url = postgres_server.create_database()
    monkeypatch.setenv("LABELSCORE_DATABASE_URL", url)
    yield url
    if postgres_server.process.poll() is not None:
        postgres_server.start()
    postgres_server.drop_database(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, home, monkeypatch):
    """An empty database of each kind in turn, set as LABELSCORE_DATABASE_URL."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    url = f"sqlite:///{home / 'test.sqlite'}"
    monkeypatch.setenv("LABELSCORE_DATABASE_URL", url)
    return url


@pytest.fixture
def labelscore(tmp_path, tmp_path_factory):
    """The command, run in `tmp_path`. What it leaves running is killed after the test."""
    command = Labelscore(tmp_path, tmp_path_factory.mktemp("logs"))
    yield command
    command.close()
