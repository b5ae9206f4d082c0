"""A running labelscore as the fault tests watch it: its jobs, its leases and its gates."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
from sqlalchemy import NullPool, create_engine, text

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.known_scores import tally
from tests.support.waiting import wait_until
from worker.queue.broker import queue_depth

LEASE_SECONDS = 3
INJECTED = Path(__file__).parent / "injected"


class Service:
    """A subclass has `redis`, and `_start_worker` to start one of its `workers`."""

    def __init__(self, labelscore, database_url, gates):
        self.root = labelscore.folder
        self.database_url = database_url
        self.store = Store.open(Settings())
        self.workers = []
        self._labelscore = labelscore
        self._gates = gates

    def close(self):
        self.store.close()

    def start(self, workers=2, concurrency=2, inject=(), **settings):
        settings = {"lease_seconds": LEASE_SECONDS, "retry_delay_seconds": 0.1, **settings}
        self._concurrency = concurrency
        self._environment = {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(INJECTED), os.getenv("PYTHONPATH")])),
            "GATES": self._gates,
            "INJECT": ",".join(inject),
            **{f"LABELSCORE_{name.upper()}": value for name, value in settings.items()},
        }
        self.workers = [self._start_worker() for _ in range(workers)]
        self.wait_until_ready()

    def wait_until_ready(self):
        for worker in self.workers:
            worker.wait_for_output("labelscore is ready")

    def replace(self, worker):
        self.workers[self.workers.index(worker)] = self._start_worker()

    def shut(self, gate):
        (self._gates / f"{gate}.shut").touch()

    def open(self, gate):
        (self._gates / f"{gate}.shut").unlink()

    def visitors(self, gate):
        visits = self._gates / f"{gate}.visits"
        return list(map(int, visits.read_text().split())) if visits.exists() else []

    def held_at(self, gate):
        """The process that waits at a gate, and the worker that it belongs to."""
        process = psutil.Process(wait_until(lambda: self.visitors(gate), what=gate)[0])
        return process, next(worker for worker in self.workers if process in worker.family())

    def job(self, job_id, state):
        """The job, once it is in that state."""
        wait_until(
            lambda: any(job.id == job_id for job in self.store.jobs.page(state)),
            what=lambda: f"job {job_id} to be {state}, among {self.store.jobs.page()}",
        )
        return self.store.jobs.get(job_id)

    def tally(self, project):
        return tally(self.store.runs.load(project).result().model_dump())

    def busy(self):
        return bool(
            queue_depth(self.redis).events
            or self.store.jobs.page("queued", limit=1)
            or self.store.jobs.page("running", limit=1)
            # It may have gone from running back to queued meanwhile.
            or self.store.jobs.page("queued", limit=1)
        )

    def settle(self, timeout=120):
        wait_until(lambda: not self.busy(), timeout, what=lambda: self.store.jobs.status())

    def query(self, sql):
        with create_engine(self.database_url, poolclass=NullPool).begin() as connection:
            result = connection.execute(text(sql))
            return result.all() if result.returns_rows else []

    def run_out_lease(self, job_id):
        """As if the lease's time had passed. Its holder must be dead or paused."""
        self.query(f"UPDATE jobs SET leased_until = 0 WHERE id = {job_id} AND state = 'running'")


def processes(worker, role):
    """A worker's processes in a role. The `pool` is Celery's main one, and forks each `child`."""
    found = []
    for process in worker.family():
        with suppress(psutil.Error):
            command = process.cmdline()
            if "worker.supervisor.roles" in command:
                named = command[command.index("worker.supervisor.roles") + 1]
                if role == (named if process.ppid() == worker.pid else "child"):
                    found.append(process)
    return found
