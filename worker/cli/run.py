"""The commands `up` and `worker`, which run the service."""

import os
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from worker.cli.serve import HOST, PORT, Host, Port

commands = typer.Typer()

# Each process holds a database connection, and a container may see far more cores than it gets.
_MOST_BY_DEFAULT = 8

Concurrency = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=256,
        metavar="N",
        help=f"How many jobs run at once. Default: one for each core, up to {_MOST_BY_DEFAULT}.",
    ),
]


@commands.command()
def up(
    port: Port = PORT,
    host: Host = HOST,
    web: Annotated[bool, typer.Option(help="Whether to serve the API and the page.")] = True,
    concurrency: Concurrency = None,
) -> None:
    """Run everything on this machine, until stopped."""
    from schemas.settings import Settings
    from worker.supervisor.supervisor import running

    everything = running(Settings(), concurrency or _cores(), port if web else None, host=host)
    with suppress(KeyboardInterrupt), everything as supervisor:
        supervisor.wait()


@commands.command()
def worker(
    concurrency: Concurrency = None,
    probe_port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, metavar="N", help="Serve health checks on this port."),
    ] = None,
) -> None:
    """Run intake, a sweeper and a Celery pool. Start any number."""
    from schemas.settings import Settings
    from worker.monitoring.server import serve_probes
    from worker.queue.address import joining
    from worker.supervisor.supervisor import running

    settings = joining(Settings())
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        supervisor = stack.enter_context(
            running(settings, concurrency or _cores(), embed_broker=False)
        )
        if probe_port:
            stack.enter_context(serve_probes(settings, probe_port, supervisor.alive))
        supervisor.wait()


def _cores() -> int:
    return min(os.cpu_count() or 1, _MOST_BY_DEFAULT)
