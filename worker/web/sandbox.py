"""A child process for reading uploaded files, so that a crash cannot take the server down.

The server watches its memory and time from outside. A limit set on the process itself would make
an allocation fail somewhere in a library, which might then blame the file.
"""

import math
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import TypeVar, cast

import psutil

from labelscore.limits import MIB
from labelscore.temporary import TemporaryFolder
from worker.runtime.tuning import tune_process

T = TypeVar("T")

_WATCH_SECONDS = 0.01
_ANSWER_BYTES = 8 * MIB
# Importing the readers takes about a second, so the process is used again unless it has grown.
_REUSED_UP_TO_BYTES = 300 * MIB
_STARTING_SECONDS = 60
_PROGRAM = f"from {__name__} import main; main()"


class StoppedError(Exception):
    """The child was stopped. The message says why, and calls the file "it"."""


class Sandbox:
    """Calls one function at a time in another process, which is replaced whenever it must be.

    It contains accidents, such as a file that unpacks to gigabytes. It takes no rights away.
    """

    def __init__(self, modules: Sequence[str], memory_bytes: int, seconds: float) -> None:
        """Set the limits of a call. Importing the `modules` does not count against its time."""
        self._modules = modules
        self._memory_bytes = memory_bytes
        self._seconds = seconds
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def warm_up(self) -> None:
        """Start the process now, so that the next call need not wait for it."""
        if self._lock.acquire(blocking=False):
            try:
                self._started()
            finally:
                self._lock.release()

    def call(self, function: Callable[[], T], checkpoint: Callable[[], None]) -> T:
        """Return what a picklable function returns, or raise what it raises, or `StoppedError`.

        `checkpoint` is called every few milliseconds, and can raise to cancel the call.
        """
        # The folder is the server's to delete, since a killed process leaves its files behind.
        with self._lock, TemporaryFolder() as folder:
            child, is_reusable = self._started(), False
            try:
                if not child.is_ready:
                    self._receive(child, _STARTING_SECONDS, checkpoint)
                    child.is_ready = True
                child.connection.send((function, str(folder), self._seconds))
                result, error = self._receive(child, self._seconds, checkpoint)
                if isinstance(error, MemoryError):
                    raise StoppedError("It needs more memory than the server has.")
                is_reusable = child.memory_bytes() <= _REUSED_UP_TO_BYTES
            except (EOFError, ConnectionError):
                raise StoppedError(
                    "The process that read it ended abruptly, as one does when memory runs out."
                ) from None
            finally:
                if not is_reusable:
                    child.kill()
        if error:
            raise error
        return cast(T, result)

    def close(self) -> None:
        """End the process."""
        with self._lock:
            if self._child:
                self._child.kill()

    def _started(self) -> "_Child":
        if self._child is None or self._child.process.poll() is not None:
            self._child = _Child(self._modules)
        return self._child

    def _receive(
        self, child: "_Child", seconds: float, checkpoint: Callable[[], None]
    ) -> tuple[object, Exception | None]:
        deadline = time.monotonic() + seconds
        while not child.connection.poll(_WATCH_SECONDS):
            checkpoint()
            if child.memory_bytes() > self._memory_bytes:
                raise StoppedError(
                    f"It needs more than {self._memory_bytes // MIB:,} MiB of memory."
                )
            if time.monotonic() > deadline:
                raise StoppedError(f"It takes longer than {seconds:g} seconds.")
        return cast(tuple[object, Exception | None], child.connection.recv())


class _Child:
    def __init__(self, modules: Sequence[str]) -> None:
        self.is_ready = False
        self.connection, theirs = Pipe()
        with theirs:
            # -P keeps the working directory, and any tasks.py in it, off the import path.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(theirs.fileno()), *modules],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                # A library's last words could quote a user's text into the log.
                stderr=subprocess.DEVNULL,
            )

    def memory_bytes(self) -> int:
        try:
            return int(psutil.Process(self.process.pid).memory_info().rss)
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()


def _serve(connection: Connection, modules: Sequence[str]) -> None:
    """Answer calls until the server closes its end, or is gone."""
    # If the whole machine runs out of memory, Linux ends this process before any other.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # A core dump would hold the user's text.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for module in modules:
        import_module(module)
    connection.send((None, None))
    with suppress(EOFError):
        while True:
            function, tempfile.tempdir, seconds = connection.recv()
            # This ends the process if the server is killed and watches it no more.
            signal.alarm(math.ceil(2 * seconds))
            connection.send_bytes(_answer_of(function))
            signal.alarm(0)


def _answer_of(function: Callable[[], object]) -> bytes:
    try:
        answer = pickle.dumps((function(), None))
    except Exception as error:
        error.add_note("".join(traceback.format_tb(error.__traceback__)))
        answer = pickle.dumps((None, error))
    if len(answer) > _ANSWER_BYTES:
        return pickle.dumps((None, StoppedError("What it holds is too large to show.")))
    return answer


def main() -> None:
    """Run as the child process."""
    tune_process()
    _serve(Connection(int(sys.argv[1])), sys.argv[2:])
