"""The `serve` command."""

from contextlib import suppress
from typing import Annotated

import typer

commands = typer.Typer()

Port = Annotated[
    int, typer.Option(min=0, max=65535, metavar="N", help="The page's port. 0 takes a free one.")
]
Host = Annotated[str, typer.Option(help="Any address but loopback needs LABELSCORE_API_TOKEN.")]
PORT, HOST = 8000, "127.0.0.1"


@commands.command()
def serve(port: Port = PORT, host: Host = HOST) -> None:
    """Serve the HTTP API and the page, until stopped."""
    from schemas.settings import Settings
    from worker.runtime.signals import stopping_on_signals
    from worker.runtime.startup import start_monitoring
    from worker.runtime.temporary_files import deleting_abandoned_copies
    from worker.web import server

    settings = Settings()
    start_monitoring(settings)
    # Uvicorn ends its work on SIGTERM and then raises the signal again.
    with suppress(KeyboardInterrupt), stopping_on_signals(), deleting_abandoned_copies():
        server.serve(settings, host, port)
