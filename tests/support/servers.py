"""Private Redis, PostgreSQL and PgBouncer servers on loopback, which a test may stop and start."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
import redis

from tests.support.waiting import wait_until

# PostgreSQL and PgBouncer refuse to run as root.
_SERVER_USER = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}

_PGBOUNCER_CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={postgres_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
default_pool_size = {pool_size}
server_round_robin = 1
server_login_retry = 1
log_connections = 0
log_disconnections = 0
"""


def missing(what):
    """A missing program fails the test in CI and skips it elsewhere."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"{what} is not installed, and CI needs it.")
    pytest.skip(f"{what} is not installed.")


@contextlib.contextmanager
def disk_full(processes):
    """The `processes()` cannot write to any file, as on a full disk. Nothing is really filled."""
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        pytest.skip("This system cannot limit the file size of another process.")

    def limit(size):
        for process in processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    limit(0)
    try:
        yield
    finally:
        limit(psutil.RLIM_INFINITY)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    """Keeps every write it accepted, also when it is killed."""

    def __init__(self, folder, *options):
        self._options = options
        self.program = shutil.which("redis-server") or missing("redis-server")
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        # With `everysec`, a busy disk makes Redis answer before it has written.
        options += ["--appendonly", "yes", "--appendfsync", "no", "--logfile", "redis.log"]
        options += ["--repl-diskless-sync-delay", "0", *self._options]
        # It inherits Python's indifference to SIGXFSZ, and so meets a size limit as a full disk.
        self.process = subprocess.Popen(
            [self.program, *options], cwd=self.folder, restore_signals=False
        )
        wait_until(self._answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "redis.log").read_text()
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


class PostgresServer:
    def __init__(self):
        self.programs = _postgres_programs()
        self.folder = _folder_for_server("postgres")
        self.port = free_port()
        self._numbers = itertools.count(1)
        options = ["--username=labelscore", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        assert self._run("initdb", *options, "--no-sync").wait() == 0, self._log()

    def start(self, *, fsync=False):
        self.process = self._run(
            "postgres",
            f"--port={self.port}",
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            f"--fsync={fsync}",
        )
        wait_until(self._answers)

    def stop(self):
        """Stop as in a crash: connections break, and the next start has to recover."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    @contextlib.contextmanager
    def disk_full(self):
        """No file of the server's can be written. It may crash of that, and is started afresh."""
        prlimit = shutil.which("prlimit") or missing("prlimit")
        server = psutil.Process(self.process.pid)
        for process in (server, *server.children()):
            command = [prlimit, "--fsize=0:", f"--pid={process.pid}"]
            subprocess.run(command, capture_output=True, **_SERVER_USER)
        try:
            yield
        finally:
            self.stop()
            self.start()

    def create_database(self):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql+psycopg://labelscore@127.0.0.1:{self.port}/{name}"

    def drop_database(self, url):
        with self._connect() as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _run(self, program, *arguments):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [self.programs / program, "-D", "data", *arguments],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **_SERVER_USER,
            )

    def _connect(self):
        url = f"postgresql://labelscore@127.0.0.1:{self.port}/postgres"
        return psycopg.connect(url, autocommit=True)

    def _answers(self):
        assert self.process.poll() is None, self._log()
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def _log(self):
        return (self.folder / "log").read_text()


@contextlib.contextmanager
def pgbouncer(postgres_url, pool_size=4):
    """Run a PgBouncer in transaction mode before this database, and give the URL through it.

    It hands out its server connections in turn, so that whatever a client leaves in a session is
    soon met by another client.
    """
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    program = program or missing("PgBouncer")
    folder, port = _folder_for_server("pgbouncer"), free_port()
    postgres_port = urlsplit(postgres_url).port
    (folder / "users").write_text('"labelscore" ""')
    (folder / "pgbouncer.ini").write_text(
        _PGBOUNCER_CONFIGURATION.format(postgres_port=postgres_port, port=port, pool_size=pool_size)
    )
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            [program, "pgbouncer.ini"], cwd=folder, stdout=log, stderr=log, **_SERVER_USER
        )

    def listens():
        assert process.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(listens)
        yield postgres_url.replace(f":{postgres_port}/", f":{port}/")
    finally:
        process.kill()
        process.wait()
        shutil.rmtree(folder)


@pytest.fixture
def pgbouncer_url(postgres_url, monkeypatch):
    """An empty PostgreSQL database behind PgBouncer, set as LABELSCORE_DATABASE_URL."""
    with pgbouncer(postgres_url) as url:
        monkeypatch.setenv("LABELSCORE_DATABASE_URL", url)
        yield url


def _folder_for_server(name):
    """A new folder outside pytest's, which the servers' user could not enter."""
    folder = Path(tempfile.mkdtemp(prefix=f"labelscore-{name}-"))
    if _SERVER_USER:
        shutil.chown(folder, _SERVER_USER["user"])
    return folder


def _postgres_programs():
    # Debian keeps them off the PATH.
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found or missing("PostgreSQL")).resolve().parent
