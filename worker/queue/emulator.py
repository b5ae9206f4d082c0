"""Redis emulated in memory, for a machine that has none."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from secrets import compare_digest
from typing import Any

from fakeredis import TcpFakeServer

# This is enough for the AUTH or HELLO that a client opens with.
_GREETING_BYTES = 512


class _Server(TcpFakeServer):
    request_queue_size = 128

    def __init__(self, port: int, password: bytes) -> None:
        super().__init__(("127.0.0.1", port))
        self.daemon_threads = True
        self._password = self.fake_server.config[b"requirepass"] = password

    def finish_request(self, request: Any, client_address: Any) -> None:
        # Without this, each reply waits 40 ms.
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Fakeredis checks a password that it is given, but also serves those who give none.
        greeting = request.recv(_GREETING_BYTES, socket.MSG_PEEK)
        if any(compare_digest(word, self._password) for word in greeting.split()):
            super().finish_request(request, client_address)


@contextmanager
def emulating(port: int, password: str) -> Iterator[None]:
    """Serve an emulated Redis on this loopback port until the block ends."""
    with _Server(port, password.encode()) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
