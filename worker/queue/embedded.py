"""The broker that `up` and `demo` run when no Redis is configured.

It is a Redis server from the PATH, or else the emulator. Both have an event on disk before they
confirm it, each in files of its own in the broker's folder.
"""

import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from signal import SIGKILL
from typing import Any
from urllib.parse import urlsplit

import structlog
from billiard.util import set_pdeathsig  # type: ignore[attr-defined]
from redis import Redis, RedisError, ResponseError

from labelscore.errors import OutageError
from schemas.settings import Settings
from worker.queue.address import broker_folder, claim_address, read_address
from worker.queue.broker import connect, is_too_old, redis_url
from worker.runtime.supervisor_link import SupervisorLink

# Without the preamble, a rewrite leaves out a stream's deleted entries, which stay in its memory.
_CONFIGURATION = """
bind 127.0.0.1
port {port}
requirepass {password}
appendonly yes
appendfsync always
aof-use-rdb-preamble no
save ""
maxmemory-policy noeviction
loglevel warning
"""
_JOURNAL = "journal.db"
# It is a file before Redis 7, and a folder since.
_APPEND_ONLY_FILES = "appendonly*"
_POLL_SECONDS = 0.02
_CHECK_SECONDS = 0.5

log = structlog.get_logger()


def run_broker(settings: Settings, supervisor_link: SupervisorLink) -> None:
    """Run the embedded broker until the supervisor says to stop."""
    with _serving(settings, _choose_server(broker_folder(settings.home))) as check:
        redis = connect(settings)
        pause = _POLL_SECONDS
        while supervisor_link.rest(pause):
            check()
            if _answers(redis):
                supervisor_link.pulse()
                pause = _CHECK_SECONDS


def rewrite_files(settings: Settings, redis: Redis) -> None:
    """If this is the embedded broker, have its files keep only what it holds now.

    Until then they also have the events that became jobs, and the deleted entries of the stream.
    """
    if redis_url(settings) != read_address(settings.home):
        return
    # A rewrite that is under way may have begun before the deletion.
    _wait_for_rewrite(redis)
    try:
        redis.bgrewriteaof()
    except ResponseError as error:
        # One that another process has begun since then does as well.
        if "in progress" not in str(error):
            raise
    if not _wait_for_rewrite(redis):
        raise OutageError(f"The broker cannot write to {broker_folder(settings.home)}.")


def visit_brokers(settings: Settings, visit: Callable[[Redis], object]) -> None:
    """Call `visit` with a client of the embedded broker, unless another Redis is in use.

    While `up` is stopped, each kind of broker that has left files is started for the call.
    """
    if address := read_address(settings.home):
        if redis_url(settings) == address:
            with connect(settings) as redis:
                visit(redis)
    elif not settings.redis_url:
        for program in _servers_with_files(broker_folder(settings.home)):
            with (
                claim_address(settings),
                _serving(settings, program) as check,
                connect(settings) as redis,
            ):
                while not _answers(redis):
                    check()
                    time.sleep(_POLL_SECONDS)
                visit(redis)


def find_server() -> str | None:
    """The path of a Redis or Valkey server that is new enough, if one is installed."""
    for program in filter(None, map(shutil.which, ["redis-server", "valkey-server"])):
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        if (version := re.search(r"v=(\d+\.\d+)", said)) and not is_too_old(version[1]):
            return str(Path(program).absolute())
    return None


def _choose_server(folder: Path) -> str | None:
    """The server to run, or None for the emulator. Neither reads the other's files."""
    program = find_server()
    if program and (folder / _JOURNAL).exists():
        from worker.queue.emulator.server import holds_events

        if holds_events(folder / _JOURNAL):
            return None
        (folder / _JOURNAL).unlink()
    if not program and any(folder.glob(_APPEND_ONLY_FILES)):
        log.warning(
            "A Redis server has left files here, and none is on the PATH now. "
            "Any events in them wait until labelscore starts with one again.",
            folder=str(folder),
        )
    return program


def _servers_with_files(folder: Path) -> Iterator[str | None]:
    if (folder / _JOURNAL).exists():
        yield None
    if any(folder.glob(_APPEND_ONLY_FILES)) and (program := find_server()):
        yield program


def _serving(settings: Settings, program: str | None) -> AbstractContextManager[Callable[[], None]]:
    """Serve at the published address. The context gives a check that raises if the broker fails."""
    address, folder = urlsplit(redis_url(settings)), broker_folder(settings.home)
    assert address.port
    assert address.password
    if program:
        configuration = _CONFIGURATION.format(port=address.port, password=address.password)
        return _running_server(program, configuration, folder)

    from worker.queue.emulator.server import emulating

    return emulating(address.port, address.password, folder / _JOURNAL)


@contextmanager
def _running_server(program: str, configuration: str, folder: Path) -> Iterator[Callable[[], None]]:
    # A server that is killed during a rewrite leaves its unfinished copy behind.
    for unfinished in folder.glob("temp-rewriteaof-*"):
        unfinished.unlink()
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

    def check() -> None:
        if server.poll() is not None:
            raise OutageError(f"{program} has stopped. See {folder / 'broker.log'}.")

    try:
        assert server.stdin
        with server.stdin:
            server.stdin.write(configuration)
        yield check
    finally:
        server.terminate()
        server.wait()


def _die_with_parent() -> None:
    """Have the kernel end the server, even if this process and its supervisor die together."""
    with suppress(OSError):
        set_pdeathsig(SIGKILL)


def _answers(redis: Redis) -> bool:
    try:
        return bool(redis.ping())
    except RedisError:
        return False


def _wait_for_rewrite(redis: Redis) -> bool:
    """Wait until no rewrite is under way, and give whether the last one succeeded."""
    while True:
        state: Any = redis.info("persistence")
        if not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]):
            return bool(state["aof_last_bgrewrite_status"] == "ok")
        time.sleep(_POLL_SECONDS)
