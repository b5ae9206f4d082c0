"""A child's end of the socket that ties it to its supervisor."""

import os
import signal
import socket
import threading
import time
from contextlib import suppress

PULSE = b"\0"
# The exit status of a child whose settings or arguments are wrong.
BAD_INPUT = 2
# How long running jobs may go on after SIGTERM, before they are handed back.
GRACE_SECONDS = 5

_REST_STEP_SECONDS = 0.05


class SupervisorLink:
    """Tells the supervisor that the child is working, and ends the child if it is orphaned."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        # SIGTERM sets this. It is no Event, whose lock a signal handler could find taken.
        self.stopping = False
        signal.signal(signal.SIGTERM, self._stop)
        threading.Thread(target=self._end_with_supervisor, daemon=True).start()

    def pulse(self) -> None:
        """Send a heartbeat. The first says that the child is ready. A silent child is replaced."""
        with suppress(OSError):
            self._socket.send(PULSE, socket.MSG_DONTWAIT)

    def explain(self, error: Exception) -> None:
        """Say why the child is about to exit."""
        with suppress(OSError):
            self._socket.sendall(str(error).encode(errors="replace"))

    def rest(self, seconds: float) -> bool:
        """Sleep, unless it is time to stop. Returns whether to go on."""
        end = time.monotonic() + seconds
        while not self.stopping and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _REST_STEP_SECONDS))
        return not self.stopping

    def _stop(self, *_: object) -> None:
        self.stopping = True

    def _end_with_supervisor(self) -> None:
        # The supervisor sends nothing, so this returns only when it is gone.
        with suppress(OSError):
            self._socket.recv(1)
        os.killpg(0, signal.SIGKILL)
