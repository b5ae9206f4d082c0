"""What a supervisor's child runs: `python -m worker.supervisor.roles ROLE LIFELINE [ARGUMENT ...]`.

Each role imports only what it uses.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from worker.runtime.outages import RETRY_SECONDS, Outages
from worker.runtime.startup import start_monitoring
from worker.runtime.supervisor_link import BAD_INPUT, SupervisorLink
from worker.runtime.tuning import tune_process

if TYPE_CHECKING:
    from tasks.store.store import Store


def broker(settings: Settings, supervisor_link: SupervisorLink) -> None:
    from worker.queue.embedded import run_broker

    run_broker(settings, supervisor_link)


def intake(settings: Settings, supervisor_link: SupervisorLink) -> None:
    from worker.queue.intake import run_intake

    run_intake(settings, _open_store(settings, supervisor_link), supervisor_link)


def sweeper(
    settings: Settings, supervisor_link: SupervisorLink, name: str, concurrency: str
) -> None:
    from worker.queue.sweeper import run_sweeper

    run_sweeper(
        settings, _open_store(settings, supervisor_link), supervisor_link, name, int(concurrency)
    )


def pool(settings: Settings, supervisor_link: SupervisorLink, name: str, concurrency: str) -> None:
    from worker.queue.pool import run_pool

    run_pool(
        settings, _open_store(settings, supervisor_link), supervisor_link, name, int(concurrency)
    )


def web(settings: Settings, supervisor_link: SupervisorLink, host: str, port: str) -> None:
    from worker.web.server import serve

    serve(settings, host, int(port), supervisor_link.pulse)


def _open_store(settings: Settings, supervisor_link: SupervisorLink) -> "Store":
    from tasks.store.store import Store

    outages = Outages("opening the store")
    while supervisor_link.rest(RETRY_SECONDS if outages.ongoing else 0):
        with outages:
            return Store.open(settings)
        supervisor_link.pulse()
    sys.exit()


def main(role: str, descriptor: str, *arguments: str) -> None:
    tune_process()
    supervisor_link = SupervisorLink(int(descriptor))
    try:
        settings = Settings()
        start_monitoring(settings)
        _ROLES[role](settings, supervisor_link, *arguments)
    except (InputError, OutageError) as error:
        supervisor_link.explain(error)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else 1)


_ROLES: dict[str, Callable[..., None]] = {
    role.__name__: role for role in (broker, intake, sweeper, pool, web)
}

if __name__ == "__main__":
    main(*sys.argv[1:])
