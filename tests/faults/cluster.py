"""Two `labelscore worker` processes, their Redis and their database, and ways to harm each.

Workers reach Redis and PostgreSQL through relays, as they would a hosted service. The test itself
goes straight to the servers.
"""

import signal
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import psutil
import pytest

from tests.faults.service import Service
from tests.support.relay import Relay
from tests.support.servers import RedisServer, disk_full, pgbouncer
from tests.support.waiting import wait_until

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


class Cluster(Service):
    def __init__(self, labelscore, redis_server, database_url, postgres_server, gates):
        super().__init__(labelscore, database_url, gates)
        self.redis_server = redis_server
        self._postgres = postgres_server
        self._standby = None
        self._closing = ExitStack()
        self._closing.callback(super().close)
        self._redis_relay = self._relay(redis_server.url)
        self._database_relay = postgres_server and self._relay(database_url)

    @property
    def redis(self):
        """A client of the server that is the primary now."""
        return self.redis_server.client

    def close(self):
        self._closing.close()

    def put_pgbouncer_before_database(self):
        self._database_relay = self._relay(
            self._closing.enter_context(pgbouncer(self.database_url))
        )

    def _relay(self, url):
        return self._closing.enter_context(closing(Relay(url)))

    def start(self, **options):
        addresses = {
            "redis_url": self._redis_relay.url,
            "database_url": self._database_relay.url if self._postgres else self.database_url,
        }
        super().start(**addresses | options)

    def _start_worker(self):
        arguments = ["worker", "--concurrency", self._concurrency]
        return self._labelscore.start(*arguments, env=self._environment)

    @contextmanager
    def paused(self, worker):
        # Frozen in a write, it would hold the whole of a SQLite file, and no lease could pass.
        with self._sqlite_locked():
            worker.signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            worker.signal_all(signal.SIGCONT)

    @contextmanager
    def redis_down(self):
        self.redis_server.stop()
        yield
        self.redis_server.start()

    def fail_over_redis(self):
        """Promote a replica and give it the address. Open connections stay with the old primary."""
        old, new = self.redis_server, self._standby or self._start_standby()
        # A restart makes either server a primary.
        new.client.replicaof("127.0.0.1", old.port)
        wait_until(lambda: old.client.info().get("slave0", {}).get("state") == "online")
        old.client.execute_command("FAILOVER")
        wait_until(lambda: old.client.info()["master_failover_state"] == "no-failover")
        assert (old.client.info()["role"], new.client.info()["role"]) == ("slave", "master")
        # Until it has rewritten its log, a former replica would lose everything if it were killed.
        wait_until(lambda: not _rewrites_log(new.client))
        self.redis_server, self._standby = new, old
        self._redis_relay.target_port = new.port

    def _start_standby(self):
        folder = self.redis_server.folder / "standby"
        folder.mkdir()
        standby = RedisServer(folder)
        standby.start()
        self._closing.callback(standby.stop)
        return standby

    def hang_connections(self):
        """Every open connection of the workers, to Redis and to PostgreSQL, goes silent."""
        for relay in filter(None, [self._redis_relay, self._database_relay]):
            relay.hang()

    @contextmanager
    def redis_disk_full(self):
        with disk_full(lambda: [psutil.Process(self.redis_server.process.pid)]):
            yield
        wait_until(lambda: self.redis.info()["aof_last_write_status"] == "ok")

    def database_disk_full(self, *others):
        """With SQLite it is the workers, and any other commands given, that cannot write."""
        if self._postgres:
            return self._postgres.disk_full()
        return disk_full(lambda: [p for each in (*self.workers, *others) for p in each.family()])

    @contextmanager
    def database_down(self):
        """SQLite has no server to stop, so its file is locked against every writer."""
        with self._sqlite_locked():
            if self._postgres:
                self._postgres.stop()
            yield
            if self._postgres:
                self._postgres.start()

    @contextmanager
    def _sqlite_locked(self):
        if self._postgres:
            yield
            return
        path = self.database_url.removeprefix("sqlite:///")
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            yield


def _rewrites_log(redis):
    info = redis.info()
    return info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]
