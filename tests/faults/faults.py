"""The faults of the chaos run. Each public method of `Faults` harms the cluster once."""

import itertools
import time
from contextlib import contextmanager, suppress

import psutil

from tasks.jobs.removal import remove_predictions
from tasks.store.errors import JobStateError
from tests.faults.service import LEASE_SECONDS, processes
from tests.faults.workload import Project
from tests.support.known_scores import completed, finished, push, write_predictions, write_project
from tests.support.waiting import wait_until
from worker.queue import keys
from worker.queue.broker import queue_depth

_BURST = 100
_IN_GROUPS = "SELECT id FROM jobs WHERE state = 'running' AND due_at IS NULL AND leased_until > 0"


class Faults:
    """A sleep here is the length of a fault. Some faults add their own projects to `projects`."""

    def __init__(self, cluster, random, projects):
        self._cluster, self._random, self._projects = cluster, random, projects
        self._store = cluster.store
        self._numbers = itertools.count()

    def kill_pool_child(self, worker):
        _kill(self._random.choice(wait_until(lambda: processes(worker, "child"))))

    def kill_pool(self, worker):
        _kill(*wait_until(lambda: processes(worker, "pool")))

    def kill_sweeper(self, worker):
        _kill(*wait_until(lambda: processes(worker, "sweeper")))

    def kill_intakes(self, _worker):
        # All of them are killed, since only one is at work.
        _kill(*(p for each in self._cluster.workers for p in processes(each, "intake")))

    def kill_worker(self, worker):
        worker.kill_all()
        self._cluster.replace(worker)

    def terminate_worker(self, worker):
        assert worker.stop() == 0
        self._cluster.replace(worker)

    def pause_worker(self, worker):
        with self._cluster.paused(worker):
            time.sleep(LEASE_SECONDS + 2)

    def restart_redis(self, _worker):
        with self._cluster.redis_down():
            time.sleep(self._random.uniform(0, 2))

    def fail_over_redis(self, _worker):
        self._cluster.fail_over_redis()

    def delete_celery_queue(self, _worker):
        self._cluster.redis.delete(keys.TASKS)

    def fill_redis_disk(self, _worker):
        with self._cluster.redis_disk_full():
            time.sleep(self._random.uniform(1, 2))

    def stop_database(self, _worker):
        with self._cluster.database_down():
            time.sleep(self._random.uniform(1, LEASE_SECONDS + 2))

    def fill_database_disk(self, _worker):
        with self._cluster.database_disk_full():
            time.sleep(self._random.uniform(1, LEASE_SECONDS + 2))

    def hang_connections(self, _worker):
        self._cluster.hang_connections()

    def discard_and_retry_running_jobs(self, _worker):
        """Any job but one that is meant to die must end as if nothing had happened."""
        with self._held_completion() as (name, _):
            self._projects[name].states = ["done"] * 2
            for job in self._store.jobs.page("running"):
                # It may have ended meanwhile.
                with suppress(JobStateError):
                    if self._store.admin.discard(job.id).state == "discarded":
                        self._store.admin.retry(job.id)

    def discard_agent_of_running_job(self, _worker):
        with self._held_completion(keeps_agent=False) as (name, agent_job):
            self._projects[name].states = ["discarded", "done"]
            self._store.admin.discard(agent_job.id)

    def remove_predictions_of_running_job(self, _worker):
        with self._held_completion(keeps_agent=False) as (name, _):
            self._projects[name].states = ["discarded", "done"]
            remove_predictions(self._store, name, "agent")

    def delete_project_of_running_job(self, _worker):
        with self._held_completion() as (name, _):
            self._projects[name] = Project([])
            self._store.upkeep.delete_project(name)

    def kill_group_before_its_commit(self, _worker):
        with self._held_group() as process:
            _kill(process)

    def stall_group_past_its_lease(self, _worker):
        """Other processes do its jobs, so the commit that it then tries must store nothing."""
        with self._held_group():
            wait_until(lambda: not self._cluster.query(_IN_GROUPS), timeout=300)

    @contextmanager
    def _held_group(self):
        """Bursts of small projects, until a process is about to commit some of them together."""
        cluster, name = self._cluster, f"burst-{next(self._numbers)}"
        final = write_project(cluster.root / f"{name}.jsonl", {"labeler-1": 4})

        def is_held():
            if not cluster.visitors(name) and not cluster.store.ledger.count_due(1):
                burst = [f"{name}/{next(self._numbers)}" for _ in range(_BURST)]
                self._projects.update({one: Project(["done"], final) for one in burst})
                push(cluster.redis, *(completed(one, f"{name}.jsonl", id=one) for one in burst))
                wait_until(lambda: not queue_depth(cluster.redis).events, timeout=300)
            return cluster.visitors(name)

        cluster.shut(name)
        yield psutil.Process(wait_until(is_held, timeout=300)[0])
        cluster.open(name)

    @contextmanager
    def _held_completion(self, keeps_agent=True):
        """A large project with a waiting agent, whose completion runs until the block ends."""
        cluster, name = self._cluster, f"held-{next(self._numbers)}"
        final = write_project(cluster.root / f"{name}.jsonl", {"labeler-1": 3}, documents=60)
        agent = write_predictions(cluster.root / f"agent-{name}.jsonl", "agent", 2, documents=60)
        self._projects[name] = Project([], (final | agent) if keeps_agent else final)
        push(cluster.redis, finished(name, "agent", f"agent-{name}.jsonl", id=f"agent-{name}"))
        [agent_job] = wait_until(lambda: self._store.jobs.page("waiting", name), timeout=300)
        cluster.shut(name)
        push(cluster.redis, completed(name, id=name))
        wait_until(lambda: cluster.visitors(name), timeout=300)
        yield name, agent_job
        cluster.open(name)


def _kill(*victims):
    for victim in victims:
        with suppress(psutil.NoSuchProcess):
            victim.kill()
