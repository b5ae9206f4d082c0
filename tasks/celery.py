"""The Celery application and its one task, `run_due_jobs`. `celery -A tasks report` describes it.

A message says only that a job is due, and names none. The task takes whichever jobs the ledger puts
first. So any message makes up for a lost one, a repeated one finds nothing to do, and no job is
stuck behind a long queue of messages.
"""

import math
import time
from contextlib import suppress
from ctypes import c_double
from functools import cache, cached_property, partial
from typing import Any

import sentry_sdk
import structlog
from celery import Celery, Task
from kombu import Connection
from kombu.exceptions import OperationalError
from kombu.pools import producers
from redis import RedisError

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.jobs.context import AttemptResult
from tasks.jobs.group import JobGroup
from tasks.lease import keeping_lease
from tasks.redis_url import kombu_address
from tasks.store.errors import NotFoundError
from tasks.store.fence import Claim
from tasks.store.store import Store

# A task takes further jobs for this long, which spares a backlog of small jobs most messages.
_TASK_SECONDS = 0.25
# A group has as many jobs as would take this long, at the pace of the group before it.
_GROUP_AIM_SECONDS = 0.2
# A larger group would save next to nothing more.
_LARGEST_GROUP = 64
_PAUSE_AFTER_OUTAGE_SECONDS = 0.5
_SHORTEST_ANSWER_SECONDS = 10
# Celery kills a task this long after its time limit, in case the keeper of its lease could not.
_KILL_AFTER_SECONDS = 5

_TRANSPORT_OPTIONS = {
    # Kombu's own keys get this prefix too, so that an ACL of ~labelscore:* is enough.
    "global_keyprefix": "labelscore:",
    # Nothing needs redelivering or retrying here, because the sweeper makes up for lost messages.
    "ack_emulation": False,
    "max_retries": 0,
    "priority_steps": [0],
}

log = structlog.get_logger()

app = Celery("labelscore", backend="disabled", fixups=[], set_as_current=False)
app.conf.update(
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # After a failover the old primary answers READONLY. Connecting again finds the new one.
    broker_channel_error_retry=True,
    task_publish_retry=False,
    task_default_queue="tasks",
    task_ignore_result=True,
    # With these two, a worker holds no more messages than it has processes.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_enable_remote_control=False,
    worker_pool_start_method="fork",
)


def _configuration_from_settings() -> dict[str, Any]:
    settings = Settings()
    url = settings.redis_url.get_secret_value() if settings.redis_url else "redis://localhost"
    address = kombu_address(url)
    return {
        "broker_url": address.url,
        "broker_use_ssl": address.ssl,
        "broker_transport_options": address.transport_options | _TRANSPORT_OPTIONS,
        "task_time_limit": math.ceil(settings.time_limit_seconds) + _KILL_AFTER_SECONDS,
    }


# Celery calls this when it first needs its configuration, so importing reads no setting.
app.add_defaults(_configuration_from_settings)


def open_worker_store(settings: Settings) -> Store:
    """The store for a worker's process. Its supervisor has already migrated the database.

    A connection that is silent for two leases has hung, since no other worker holds a lock so long.
    """
    seconds = max(2 * settings.lease_seconds, _SHORTEST_ANSWER_SECONDS)
    return Store.open(settings, migrate=False, answer_seconds=seconds)


class LedgerTask(Task):  # type: ignore[type-arg]
    """Gives the task its settings and its store, once in each of the pool's processes."""

    # When running jobs are to be handed back, by `time.monotonic()`. It is infinite until the
    # worker stops. The pool replaces it with a value that its processes share.
    hand_back_at = c_double(math.inf)
    # How many jobs this process claims next. After a rest it is one, so idle processes share work.
    group_size = 1

    @cached_property
    def settings(self) -> Settings:
        return Settings()

    @cached_property
    def store(self) -> Store:
        return open_worker_store(self.settings)


@app.task(name="labelscore.run_due_jobs", base=LedgerTask, bind=True)
def run_due_jobs(task: LedgerTask) -> None:
    """Claim the first jobs that are due and run them, then others while there is time."""
    until = time.monotonic() + _TASK_SECONDS
    try:
        while task.hand_back_at.value == math.inf and time.monotonic() < until:
            claims = task.store.ledger.claim_next(
                task.request.hostname or "celery", task.group_size
            )
            if not claims:
                task.group_size = 1
                return
            began = time.perf_counter()
            _run_group(task, claims)
            seconds_each = (time.perf_counter() - began) / len(claims)
            task.group_size = next_group_size(task.group_size, seconds_each)
    except OutageError as error:
        # The jobs are still due, or will be when their leases expire.
        log.warning("database unavailable", error=str(error))
        # Without a pause, the pool would spend every queued message on the same failure.
        time.sleep(_PAUSE_AFTER_OUTAGE_SECONDS)


def next_group_size(size: int, seconds_each: float) -> int:
    """Double the size of a process's groups while its jobs are quick, and otherwise cut it."""
    return max(1, min(2 * size, int(_GROUP_AIM_SECONDS / seconds_each), _LARGEST_GROUP))


def send_tasks(redis_url: str, count: int) -> None:
    """Queue the task `count` times. Raises `OutageError` if Redis does not take the messages."""
    with producers[_connection(redis_url)].acquire(block=True) as producer:
        try:
            for _ in range(count):
                run_due_jobs.apply_async(producer=producer)
        except (OperationalError, RedisError) as error:
            # The connection may lead to a server that is no longer the primary.
            producer.connection.collect()
            raise OutageError(f"Redis is unavailable: {error}") from error


@cache
def _connection(redis_url: str) -> Connection:
    # A sender names its Redis, since the embedded broker's address is in no setting.
    url, ssl, options = kombu_address(redis_url)
    return Connection(url, ssl=ssl or False, transport_options=options | _TRANSPORT_OPTIONS)


def _run_group(task: LedgerTask, claims: list[Claim]) -> None:
    settings, store = task.settings, task.store
    on_end, on_bug = partial(_report_end, settings), partial(_record_bug, store)
    group = JobGroup(store, settings, claims, on_end=on_end, on_bug=on_bug)
    with keeping_lease(settings, store, group, lambda: task.hand_back_at.value):
        group.run()


def _report_end(settings: Settings, result: AttemptResult) -> None:
    if result.woken and settings.redis_url:
        # If Redis is down, the sweeper sends these later.
        with suppress(OutageError):
            send_tasks(settings.redis_url.get_secret_value(), result.woken)
    if result.state is None:
        log.warning("lease lost")
    else:
        seconds = round(sum(result.seconds.values()), 3)
        log.info("attempt ended", state=result.state, kind=result.kind, seconds=seconds)


def _record_bug(store: Store, claim: Claim, error: Exception) -> AttemptResult:
    log.error("unexpected error", exc_info=error)
    # Sentry hears of it at the first such attempt only, and not if the job has been deleted.
    with suppress(NotFoundError):
        if store.jobs.summary(claim.job_id).kind != "unexpected":
            tags = {"job_id": str(claim.job_id), "project_id": str(claim.project_id)}
            sentry_sdk.capture_exception(error, tags=tags)
    text = f"An error in labelscore ({type(error).__name__}). The worker's log has the details."
    state = store.ledger.fail(claim, "unexpected", text)
    return AttemptResult(state, woken=0, seconds={}, kind="unexpected")
