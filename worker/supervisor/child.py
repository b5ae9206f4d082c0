"""One of the supervisor's processes, as the supervisor sees it."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from worker.runtime.supervisor_link import PULSE


class Child:
    """Runs one role in a process group of its own, so that all it starts ends with it."""

    def __init__(self, role: str, arguments: list[str], environment: Mapping[str, str]) -> None:
        self.role = role
        self.arguments = arguments
        self.started = time.monotonic()
        self.ready = False
        # How many checks in a row have found no pulse.
        self.silences = 0
        # What the child said about why it is exiting.
        self.explanation = b""
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            # -P keeps the working directory, and any tasks.py in it, off the import path.
            command = [sys.executable, "-P", "-m", "worker.supervisor.roles"]
            self.process = subprocess.Popen(
                [*command, role, str(theirs.fileno()), *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Ctrl-C then reaches only the supervisor, which stops its children in order.
                start_new_session=True,
            )

    def listen(self) -> None:
        """Take in the pulses and the text that the child has sent since the last call."""
        try:
            heard = self._socket.recv(65536)
        except OSError:
            heard = b""
        self.silences = 0 if heard else self.silences + 1
        self.ready = self.ready or PULSE in heard
        self.explanation += heard.replace(PULSE, b"")

    def kill(self) -> None:
        """End whatever is left of its process group."""
        if self._socket.fileno() < 0:
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.listen()
        self._socket.close()
