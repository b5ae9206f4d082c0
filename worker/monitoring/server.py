"""A worker's health checks over HTTP."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from labelscore.errors import InputError
from schemas.settings import Settings
from worker.monitoring.probes import Health, Probes


@contextmanager
def serve_probes(settings: Settings, port: int, alive: Callable[[], bool]) -> Iterator[None]:
    """Serve /livez and /readyz on every interface, since they are asked from outside a pod."""
    probes = Probes(settings)
    routes: dict[str, Callable[[], Health]] = {
        "/livez": lambda: Health({"processes": alive()}),
        "/readyz": lambda: Health({"processes": alive(), **probes.worker_readiness().checks}),
    }
    try:
        server = ThreadingHTTPServer(("", port), _handler(routes))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Give another --probe-port."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _handler(routes: dict[str, Callable[[], Health]]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def handle(self) -> None:
            # A prober that has run out of patience hangs up.
            with suppress(ConnectionError):
                super().handle()

        def do_GET(self) -> None:
            if self.path not in routes:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            health = routes[self.path]()
            self.send_response(health.status_code)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(health.body).encode())

        def log_message(self, *_: object) -> None:
            pass

    return Handler
