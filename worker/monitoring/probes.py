"""Answering an orchestrator's health checks and Prometheus's scrapes.

Liveness is not here. It must not depend on Redis or the database, or their outage would restart
every process, which cures nothing.
"""

from http import HTTPStatus
from typing import NamedTuple

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from schemas.settings import Settings
from worker.monitoring.metrics import Metrics
from worker.monitoring.reader import StatusReader
from worker.monitoring.status import ServiceStatus

METRICS_TYPE = CONTENT_TYPE_PLAIN_0_0_4


class Health(NamedTuple):
    """The outcome of some checks, and the HTTP answer that reports it."""

    # Whether each check passed. Anyone may ask, so the reasons go to the log only.
    checks: dict[str, bool]

    @property
    def ok(self) -> bool:
        return all(self.checks.values())

    @property
    def status_code(self) -> int:
        return HTTPStatus.OK if self.ok else HTTPStatus.SERVICE_UNAVAILABLE

    @property
    def body(self) -> dict[str, object]:
        checks = {name: _word(passed) for name, passed in self.checks.items()}
        return {"status": _word(self.ok), "checks": checks}


class Probes:
    """Answers health checks and scrapes. Each method blocks, for a few seconds at most."""

    def __init__(self, settings: Settings) -> None:
        self._reader = StatusReader(settings)

    def status(self) -> ServiceStatus:
        """The status for pages to describe. It is up to a second old."""
        return self._reader.read_recent()

    def metrics(self) -> bytes:
        """The status in Prometheus's text format."""
        return generate_latest(Metrics(self._reader.read()))

    def health(self) -> Health:
        """Whether an event can become a result. With nothing to do, no worker is needed."""
        status = self._reader.read()
        checks = status.servers_up()
        if checks["database"]:
            checks["workers"] = not (status.is_down("workers") and status.has_work)
        return Health(checks)

    def readiness(self) -> Health:
        """Whether the web server can show results, which takes only a database that answers."""
        return Health({"database": self._reader.database_answers()})

    def worker_readiness(self) -> Health:
        """Whether a worker has both of the servers that it needs."""
        return Health(self._reader.read().servers_up())


def _word(passed: bool) -> str:
    return "ok" if passed else "failing"
