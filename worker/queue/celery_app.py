"""Celery, set up to carry one message: "a job is due".

The message names no job. A task takes whichever the ledger puts first, so a lost message is made up
for by any other, a repeated one finds nothing to do, and no job is stuck behind a long queue.
"""

from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from labelscore.errors import OutageError
from worker.queue import keys
from worker.queue.broker import TIMEOUT_SECONDS

TASK = "labelscore.run_due_jobs"


@cache
def celery_app(redis_url: str) -> Celery:
    app = Celery("labelscore", backend="disabled", fixups=[], set_as_current=False)
    broker_url = _in_kombu_spelling(redis_url)
    app.conf.update(
        # Not `broker_url`, which another application's CELERY_BROKER_URL would override.
        broker_read_url=broker_url,
        broker_write_url=broker_url,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            # The sweeper makes up for lost messages.
            "ack_emulation": False,
            "priority_steps": [0],
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "max_retries": 0,
        },
        task_publish_retry=False,
        task_default_queue=keys.TASKS,
        task_serializer="json",
        accept_content=["json"],
        task_ignore_result=True,
        # Together: a worker holds no more messages than it has processes.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_pool_start_method="fork",
    )
    return app


def send_tasks(redis_url: str, count: int) -> None:
    app = celery_app(redis_url)
    try:
        for _ in range(count):
            app.send_task(TASK, ignore_result=True)
    except (OperationalError, RedisError) as error:
        raise OutageError(f"Redis is unavailable: {error}") from error


def _in_kombu_spelling(redis_url: str) -> str:
    """Kombu names a socket and a database differently, and by default trusts any certificate."""
    url = urlsplit(redis_url)
    query = dict(parse_qsl(url.query))
    if url.scheme == "unix":
        return f"redis+socket://{url.netloc}{url.path}?virtual_host={query.get('db', 0)}"
    path = f"/{query.pop('db')}" if "db" in query else url.path
    if url.scheme == "rediss":
        query.setdefault("ssl_cert_reqs", "required")
    return url._replace(path=path, query=urlencode(query)).geturl()
