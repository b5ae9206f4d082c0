"""The broker that `up` and `demo` run when no Redis is configured."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import SIGKILL
from urllib.parse import urlsplit

import structlog
from billiard.util import set_pdeathsig  # type: ignore[attr-defined]
from redis import Redis, RedisError

from labelscore.errors import OutageError
from schemas.settings import Settings
from worker.queue.address import broker_folder
from worker.queue.broker import connect, is_too_old, queue_depth, redis_url
from worker.runtime.supervisor_link import SupervisorLink

_CONFIGURATION = """
bind 127.0.0.1
port {port}
requirepass {password}
appendonly yes
appendfsync always
save ""
maxmemory-policy noeviction
loglevel warning
"""
# At a stop, the emulator's events are given up once their number has not fallen for this long.
_DRAIN_PATIENCE_SECONDS = 15

log = structlog.get_logger()


def run_broker(settings: Settings, supervisor_link: SupervisorLink) -> None:
    """Run a Redis server from the PATH, or else the emulator, until the supervisor says to stop."""
    address = urlsplit(redis_url(settings))
    assert address.port
    assert address.password
    if program := find_server():
        configuration = _CONFIGURATION.format(port=address.port, password=address.password)
        _run_server(program, configuration, settings, supervisor_link)
        return

    from worker.queue.emulator import emulating

    log.warning(
        "No redis-server (6.2 or newer) or valkey-server is on the PATH, so the queue is emulated "
        "in memory. An event that is not yet a job is lost if labelscore is killed."
    )
    with emulating(address.port, address.password):
        while supervisor_link.rest(1):
            supervisor_link.pulse()


@contextmanager
def draining_events(settings: Settings) -> Iterator[None]:
    """Wait for intake to move the emulator's events into the ledger, since they die with it.

    The block stops intake. Any events that are left then, or at a second Ctrl-C, are reported.
    """
    redis = connect(settings)
    try:
        with suppress(RedisError):
            _wait_for_intake(redis)
        yield
    finally:
        with suppress(RedisError), redis:
            if lost := queue_depth(redis).events:
                log.error("events were lost with the emulated queue: send them again", events=lost)


def _wait_for_intake(redis: Redis) -> None:
    if fewest := queue_depth(redis).events:
        log.info("saving waiting events before stopping", events=fewest)
    progressed = time.monotonic()
    while fewest and time.monotonic() - progressed < _DRAIN_PATIENCE_SECONDS:
        time.sleep(0.05)
        if (left := queue_depth(redis).events) < fewest:
            fewest, progressed = left, time.monotonic()


def find_server() -> str | None:
    """The path of a Redis or Valkey server that is new enough, if one is installed."""
    for program in filter(None, map(shutil.which, ["redis-server", "valkey-server"])):
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        if (version := re.search(r"v=(\d+\.\d+)", said)) and not is_too_old(version[1]):
            return str(Path(program).absolute())
    return None


def _run_server(
    program: str, configuration: str, settings: Settings, supervisor_link: SupervisorLink
) -> None:
    folder = broker_folder(settings.home)
    with (folder / "broker.log").open("w") as output:
        # Configured through standard input, since anyone can read a command line.
        server = subprocess.Popen(
            [program, "-"],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            text=True,
            cwd=folder,
            preexec_fn=_die_with_parent,
        )
    assert server.stdin
    with server.stdin:
        server.stdin.write(configuration)
    redis = connect(settings)
    pause = 0.02
    while supervisor_link.rest(pause):
        if server.poll() is not None:
            raise OutageError(f"{program} has stopped. See {folder / 'broker.log'}.")
        with suppress(RedisError):
            redis.ping()
            supervisor_link.pulse()
            pause = 0.5
    server.terminate()
    server.wait()


def _die_with_parent() -> None:
    """Have the kernel end the server, even if this process and its supervisor die together."""
    with suppress(OSError):
        set_pdeathsig(SIGKILL)
