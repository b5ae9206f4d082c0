"""A Celery worker, run as a library: the supervisor, not Celery, handles signals and logs."""

import gc
import logging
import math
import os
import shutil
import time
from ctypes import c_double
from importlib import import_module
from multiprocessing.sharedctypes import RawValue
from pkgutil import iter_modules
from typing import Any

from billiard.util import get_logger, get_temp_dir
from celery import signals
from celery.app.trace import setup_worker_optimizations
from celery.worker import WorkController, state
from celery.worker.consumer import Consumer

from labelscore import sources
from schemas.settings import Settings
from tasks.store.store import Store
from worker.queue.broker import redis_url
from worker.queue.celery_app import TASK, celery_app
from worker.queue.task import run_due_jobs
from worker.runtime.outages import RETRY_SECONDS
from worker.runtime.supervisor_link import GRACE_SECONDS, SupervisorLink

_TICK_SECONDS = 0.1
# Celery kills a task this long after its time limit, if it holds the interpreter so that the
# keeper of its lease cannot.
_KILL_AFTER_SECONDS = 5


def run_pool(
    settings: Settings, store: Store, supervisor_link: SupervisorLink, name: str, concurrency: int
) -> None:
    app = celery_app(redis_url(settings))
    # When running jobs are to be handed back. The pool's processes share it.
    leave_at = RawValue(c_double, math.inf)

    @app.task(name=TASK, time_limit=math.ceil(settings.time_limit_seconds) + _KILL_AFTER_SECONDS)
    def task() -> None:
        run_due_jobs(settings, store, name, lambda: leave_at.value)

    def tick() -> None:
        supervisor_link.pulse()
        if supervisor_link.stopping and leave_at.value == math.inf:
            if not state.reserved_requests:
                # Celery would take two seconds to stop an idle pool. The supervisor ends the rest.
                shutil.rmtree(get_temp_dir(), ignore_errors=True)
                os._exit(0)
            leave_at.value = time.monotonic() + GRACE_SECONDS
            state.should_stop = True  # type: ignore[assignment]

    class TickingConsumer(Consumer):
        """Ticks from Celery's own loops, so that the pulse stops if they hang."""

        task_consumer: Any

        def register_with_event_loop(self, hub: Any) -> None:
            super().register_with_event_loop(hub)
            # Kombu would try to put back the messages it holds, and failing that dump them to disk.
            self.task_consumer.channel.do_restore = False
            hub.call_repeatedly(_TICK_SECONDS, tick)

        def ensure_connected(self, conn: Any) -> Any:
            # Celery's pauses grow to half a minute, long after Redis is back.
            def between_tries(*_: object) -> None:
                tick()
                state.maybe_shutdown()

            return conn.ensure_connection(
                between_tries, interval_start=RETRY_SECONDS, interval_step=0
            )

    # With a receiver, Celery leaves logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Billiard's lines would go past the log's format.
    get_logger().propagate = True
    get_logger().setLevel(logging.WARNING)
    setup_worker_optimizations(app, name)
    # The processes are forked with everything imported, and share those pages.
    for reader in iter_modules(sources.__path__):
        import_module(f"{sources.__name__}.{reader.name}")
    gc.freeze()
    WorkController(
        app=app,
        hostname=name,
        concurrency=concurrency,
        consumer_cls=TickingConsumer,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
