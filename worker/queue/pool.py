"""A Celery worker, run as a library, so that the supervisor handles its signals and logs."""

import gc
import logging
import math
import os
import time
from ctypes import c_double
from multiprocessing import current_process
from multiprocessing.sharedctypes import RawValue
from typing import Any

from billiard.util import get_logger
from celery import signals
from celery.worker import WorkController, state
from celery.worker.consumer import Consumer

from labelscore.temporary import TemporaryFolder
from tasks.celery import LedgerTask, app
from worker.runtime.outages import RETRY_SECONDS
from worker.runtime.supervisor_link import GRACE_SECONDS, SupervisorLink

_CHECK_IN_SECONDS = 0.1


def run_pool(supervisor_link: SupervisorLink, name: str, concurrency: int) -> None:
    """Run `concurrency` processes that take `run_due_jobs`, until the supervisor says to stop.

    The processes are forked, so nothing here may load Polars or pyarrow, which start threads.
    """
    # Billiard would make a folder of its own, and delete it only at an ordinary exit.
    folder = TemporaryFolder()
    current_process()._config["tempdir"] = str(folder.path)  # type: ignore[attr-defined]
    LedgerTask.hand_back_at = RawValue(c_double, math.inf)
    SupervisedConsumer.supervisor_link = supervisor_link
    # If this signal has a receiver, Celery leaves logging alone.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Billiard's lines would otherwise bypass the log's format.
    get_logger().propagate = True
    get_logger().setLevel(logging.WARNING)
    # The forked processes then share the pages of all that is imported.
    gc.freeze()
    WorkController(
        app=app,
        hostname=name,
        concurrency=concurrency,
        consumer_cls=SupervisedConsumer,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


class SupervisedConsumer(Consumer):
    """Checks in with the supervisor from Celery's own loops, so that a loop that hangs is seen."""

    supervisor_link: SupervisorLink
    task_consumer: Any

    def register_with_event_loop(self, hub: Any) -> None:
        super().register_with_event_loop(hub)
        hub.call_repeatedly(_CHECK_IN_SECONDS, self._check_in)
        # Kombu would try to put back the messages it holds, and failing that dump them to disk.
        self.task_consumer.channel.do_restore = False

    def ensure_connected(self, conn: Any) -> Any:
        """Try again at short intervals. Celery's own grow to half a minute, with no check-in."""

        def between_tries(*_: object) -> None:
            self._check_in()
            state.maybe_shutdown()

        if not self.first_connection_attempt:
            # A Redis that accepts connections and refuses commands brings Celery back here.
            between_tries()
        return conn.ensure_connection(between_tries, interval_start=RETRY_SECONDS, interval_step=0)

    def _check_in(self) -> None:
        self.supervisor_link.pulse()
        if not self.supervisor_link.stopping or LedgerTask.hand_back_at.value < math.inf:
            return
        if not state.reserved_requests:
            # Celery would take two seconds to stop an idle pool. The supervisor ends its processes.
            os._exit(0)
        LedgerTask.hand_back_at.value = time.monotonic() + GRACE_SECONDS
        state.should_stop = True  # type: ignore[assignment]
