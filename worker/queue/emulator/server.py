"""Serving the emulated Redis on a loopback port."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from secrets import compare_digest
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any

import structlog
from fakeredis._clients._tcp_server import encode_reply
from fakeredis._helpers import SimpleError

from labelscore.errors import OutageError
from worker.queue.emulator.journal import Journal
from worker.queue.emulator.keyspace import Keyspace, Session

# This is enough for the AUTH or HELLO that a client opens with.
_GREETING_BYTES = 512
_READ_BYTES = 1 << 16

log = structlog.get_logger()


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, password: bytes, keyspace: Keyspace) -> None:
        super().__init__(("127.0.0.1", port), BaseRequestHandler)
        self._keyspace = keyspace
        self._password = keyspace.server.config[b"requirepass"] = password

    def finish_request(self, request: Any, client_address: Any) -> None:
        # A client that has left, speaks another protocol or cannot be answered is disconnected.
        with suppress(OSError, SimpleError, ValueError, OutageError):
            # Fakeredis checks a password that it is given, but also serves those who give none.
            greeting = request.recv(_GREETING_BYTES, socket.MSG_PEEK)
            if any(compare_digest(word, self._password) for word in greeting.split()):
                self._serve(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # The base class would print a traceback past the log's format and redaction.
        log.exception("the emulator failed a client")

    def _serve(self, client: socket.socket) -> None:
        def reply(answer: object, protocol: int) -> None:
            client.sendall(encode_reply(answer, protocol))

        # Without this, each reply waits 40 ms.
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with closing(Session(self._keyspace, reply)) as session:
            while data := client.recv(_READ_BYTES):
                session.sendall(data)


@contextmanager
def emulating(port: int, password: str, journal_path: Path) -> Iterator[Callable[[], None]]:
    """Serve an emulated Redis on this loopback port until the block ends.

    The block is given a check, which raises `OutageError` once the journal could not be written.
    """
    with closing(Journal(journal_path)) as journal:
        keyspace = Keyspace(journal)

        def check() -> None:
            if keyspace.failure:
                raise keyspace.failure

        with _Server(port, password.encode(), keyspace) as server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            try:
                yield check
            finally:
                server.shutdown()
                # Connections that are still open must not write to a journal that is closing.
                with keyspace.server.lock:
                    keyspace.failure = OutageError("The broker has stopped.")


def holds_events(journal_path: Path) -> bool:
    """Whether an emulator that has stopped left events that are not jobs yet."""
    with closing(Journal(journal_path)) as journal:
        return Keyspace(journal).holds_events()
