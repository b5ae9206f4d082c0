"""What a supervisor's child runs: `python -m worker.supervisor.roles ROLE SOCKET [ARGUMENT ...]`.

SOCKET is the descriptor of the child's link to its supervisor. Each role imports only what it uses.
"""

import sys
from collections.abc import Callable

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from worker.runtime.startup import start_monitoring
from worker.runtime.supervisor_link import BAD_INPUT, SupervisorLink
from worker.runtime.tuning import tune_process


def broker(settings: Settings, link: SupervisorLink) -> None:
    from worker.queue.embedded import run_broker

    run_broker(settings, link)


def intake(settings: Settings, link: SupervisorLink) -> None:
    from tasks.celery import open_worker_store
    from worker.queue.intake import run_intake

    run_intake(settings, open_worker_store(settings), link)


def sweeper(settings: Settings, link: SupervisorLink, name: str, concurrency: str) -> None:
    from tasks.celery import open_worker_store
    from worker.queue.sweeper import run_sweeper

    run_sweeper(settings, open_worker_store(settings), link, name, int(concurrency))


def pool(_settings: Settings, link: SupervisorLink, name: str, concurrency: str) -> None:
    from worker.queue.pool import run_pool

    run_pool(link, name, int(concurrency))


def web(settings: Settings, link: SupervisorLink, host: str, port: str) -> None:
    from worker.web.server import serve

    serve(settings, host, int(port), link.pulse)


def main(role: str, descriptor: str, *arguments: str) -> None:
    """Run one role until it is stopped, and tell the supervisor of any error that ends it."""
    tune_process()
    link = SupervisorLink(int(descriptor))
    try:
        settings = Settings()
        start_monitoring(settings)
        _ROLES[role](settings, link, *arguments)
    except (InputError, OutageError) as error:
        link.explain(error)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else 1)


_ROLES: dict[str, Callable[..., None]] = {
    role.__name__: role for role in (broker, intake, sweeper, pool, web)
}

if __name__ == "__main__":
    main(*sys.argv[1:])
