"""Runs the processes of `worker` and `up`: all of them, or none."""

import os
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from secrets import token_hex

import structlog
from pydantic import SecretStr

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from worker.queue.address import claim_address
from worker.queue.broker import redis_url
from worker.runtime.signals import stopping_on_signals
from worker.runtime.startup import start_monitoring
from worker.runtime.supervisor_link import BAD_INPUT, GRACE_SECONDS
from worker.runtime.temporary_files import deleting_abandoned_copies
from worker.supervisor.child import Child
from worker.supervisor.preflight import wait_for_services

_CHECK_SECONDS = 0.05
# A child is replaced after 90 s without a pulse. That is counted in checks and not by the clock,
# which goes on while a whole machine is suspended.
_MOST_SILENCES = 90 / _CHECK_SECONDS
# A child that dies this soon, this many times in a row, will not be cured by another start.
_SHORT_LIFE_SECONDS = 10
_MOST_SHORT_LIVES = 5
# A child that has been asked to stop is killed after this long. The pool gets its grace besides.
_STOP_SECONDS = 2

log = structlog.get_logger()


@contextmanager
def running(
    settings: Settings,
    concurrency: int = 2,
    port: int | None = None,
    *,
    host: str = "127.0.0.1",
    embed_broker: bool = True,
) -> Iterator["Supervisor"]:
    """Run intake, the sweeper and a Celery pool, and with a port the web server too.

    Within the context SIGTERM and SIGHUP act as Ctrl-C, which stops the children in good order.
    """
    start_monitoring(settings)
    embedded = embed_broker and settings.redis_url is None
    with ExitStack() as stack:
        stack.enter_context(stopping_on_signals())
        stack.enter_context(deleting_abandoned_copies())
        if embedded:
            stack.enter_context(claim_address(settings))
        supervisor = Supervisor(settings)
        stack.callback(supervisor.stop)
        if embedded:
            supervisor.start({"broker": []})
        wait_for_services(settings)
        name = f"{socket.gethostname()}:{os.getpid()}:{token_hex(2)}"
        pool = [name, str(concurrency)]
        web = {} if port is None else {"web": [host, str(port)]}
        supervisor.start({"pool": pool, "intake": [], "sweeper": pool} | web)
        log.info(
            "labelscore is ready",
            worker=name,
            concurrency=concurrency,
            source_root=str(settings.source_root),
        )
        yield supervisor


class Supervisor:
    """Starts a child process for each role, and replaces any that dies or hangs."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._redis_url = redis_url(settings)
        self._environment = _environment(
            settings.model_copy(update={"redis_url": SecretStr(self._redis_url)})
        )
        self._children: dict[str, Child] = {}
        self._short_lives: Counter[str] = Counter()
        self._failure: Exception | None = None
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def start(self, roles: dict[str, list[str]]) -> None:
        """Start a child for each role, with its arguments, and wait until they are ready."""
        for role, arguments in roles.items():
            self._start(role, arguments)
        while not all(self._children[role].ready for role in roles):
            self._pause()

    def wait(self) -> None:
        """Return on Ctrl-C, SIGTERM or SIGHUP. Raises if a child cannot be kept running."""
        with suppress(KeyboardInterrupt):
            while True:
                self._pause()

    def alive(self) -> bool:
        """Whether the children are still being kept running."""
        return self._watcher.is_alive()

    def stop(self) -> None:
        """Stop the children in an order that loses nothing: the broker goes last."""
        self._stopping.set()
        try:
            self._watcher.join()
            log.info("stopping")
            self._stop_roles("web", "pool", seconds=GRACE_SECONDS + 1 + _STOP_SECONDS)
            self._stop_roles("intake", "sweeper")
            self._stop_roles("broker")
        finally:
            for child in self._children.values():
                child.kill()

    def _stop_roles(self, *roles: str, seconds: float = _STOP_SECONDS) -> None:
        children = [self._children[role] for role in roles if role in self._children]
        deadline = time.monotonic() + seconds
        for child in children:
            child.process.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(deadline - time.monotonic())
            child.kill()

    def _start(self, role: str, arguments: list[str]) -> None:
        self._children[role] = child = Child(role, arguments, self._environment)
        log.debug("process started", role=role, pid=child.process.pid)

    def _pause(self) -> None:
        if self._failure:
            raise self._failure
        time.sleep(_CHECK_SECONDS)

    def _watch(self) -> None:
        try:
            while not self._stopping.wait(_CHECK_SECONDS):
                # This fails if the broker is that of an `up`, and that has ended.
                if redis_url(self._settings) != self._redis_url:
                    raise OutageError("The embedded broker has moved. Start this worker again.")
                for child in list(self._children.values()):
                    child.listen()
                    if child.process.poll() is not None or child.silences > _MOST_SILENCES:
                        self._replace(child)
        except Exception as error:
            self._failure = error

    def _replace(self, child: Child) -> None:
        child.kill()
        role, status = child.role, child.process.returncode
        reason = child.explanation.decode(errors="replace") or f"Its exit status was {status}."
        if status == BAD_INPUT:
            raise InputError(reason)
        brief = time.monotonic() - child.started < _SHORT_LIFE_SECONDS
        self._short_lives[role] = self._short_lives[role] + 1 if brief else 0
        if self._short_lives[role] >= _MOST_SHORT_LIVES:
            raise OutageError(f"The {role} process keeps stopping. {reason}")
        log.warning("restarting a process", role=role, reason=reason)
        self._start(role, child.arguments)


def _environment(settings: Settings) -> dict[str, str]:
    # Celery prefers its own variables to its configuration, and they are another application's.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CELERY")}
    return inherited | settings.as_variables()
