"""Serving the web app."""

import socket
from collections.abc import Callable

import uvicorn

from labelscore.errors import InputError, quote
from schemas.settings import Settings
from worker.web.app import create_app
from worker.web.security import is_loopback

_GRACE_SECONDS = 10


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Open the port, or say why not. Without a token, only loopback is allowed."""
    if settings.api_token is None and not is_loopback(host):
        raise InputError(
            f"Serving on {quote(host)} would show results to the network. Set "
            "LABELSCORE_API_TOKEN, or serve on 127.0.0.1."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        # The reason ends by repeating the address, in brackets.
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen on port {port} of {quote(host)}: {reason}. "
            "Choose another with --port or --host."
        ) from None
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(settings: Settings, pulse: Callable[[], object] | None = None) -> uvicorn.Server:
    """Make the server. Once it accepts connections, it calls `pulse` about once a second."""

    async def notify() -> None:
        if pulse:
            pulse()

    return uvicorn.Server(
        uvicorn.Config(
            create_app(settings),
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            callback_notify=notify,
            timeout_notify=0,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )


def serve(
    settings: Settings, host: str, port: int, pulse: Callable[[], object] | None = None
) -> None:
    """Serve until SIGINT or SIGTERM."""
    with listen(settings, host, port) as listener:
        server = server_for(settings, pulse)
        name = f"[{host}]" if ":" in host else host
        print(f"Serving on http://{name}:{listener.getsockname()[1]}", flush=True)
        server.run([listener])
