"""The two ways in which `notify` reaches the workers: through Redis, or through a server.

Each imports only what it uses, since an agent's hook should start quickly.
"""

import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from labelscore.addresses import scheme_of
from labelscore.errors import InputError, quote
from labelscore.models.results import Filters
from schemas.events import Event
from worker.cli.report_flags import ReportFlags

if TYPE_CHECKING:
    from labelscore.client import Job
    from tasks.store.store import Store

# It is called with the job, or None until there is one, and whether no worker is alive.
Watch = Callable[["Job | None", bool], None]


class Channel(Protocol):
    """A way to send an event to the workers, and to get its result."""

    def locate(self, typed: str, *more: str) -> str:
        """The address under which workers can read what the user named."""

    def send(self, event: Event) -> object:
        """Send the event, and do not wait."""

    def send_and_follow(self, event: Event, timeout: float, watch: Watch) -> "Job":
        """Send the event, and return its job once that is neither queued nor running."""

    def write_run(self, job: "Job", filters: Filters, report: ReportFlags) -> None:
        """Print or write the scores of the job's run, and exit 1 if the gate fails."""

    def close(self) -> None: ...


def open_channel(server: str | None) -> closing[Channel]:
    return closing(RedisChannel() if server is None else ServerChannel(server))


class RedisChannel:
    """For a machine that shares the workers' Redis, source root and, to wait, database."""

    def __init__(self) -> None:
        from schemas.settings import Settings
        from worker.queue.address import joining

        self._settings = joining(Settings())
        self._opened: Store | None = None

    def locate(self, typed: str, *more: str) -> str:
        if more:
            raise InputError(
                "An event names one source. Put the files into a folder and give that, or upload "
                "them together with --server URL."
            )
        return under_source_root(typed, self._settings.source_root)

    def send(self, event: Event) -> None:
        from worker.queue.broker import connect
        from worker.queue.producer import send

        send(connect(self._settings), event)

    def send_and_follow(self, event: Event, timeout: float, watch: Watch) -> "Job":
        from labelscore.client import Job
        from schemas.jobs import Job as StoredJob
        from worker.queue.waiting import wait_for_job

        def show(job: StoredJob | None) -> None:
            watch(Job(**job.model_dump()) if job else None, not store.workers.live())

        store = self._store()
        self.send(event)
        return Job(**wait_for_job(store, event, timeout, show).model_dump())

    def write_run(self, job: "Job", filters: Filters, report: ReportFlags) -> None:
        runs = self._store().runs
        stored_gate = runs.summary(job.project_id, job.run_id).gate
        report.write_run(
            runs.load(job.project_id, job.run_id, filters.labeler), filters, stored_gate
        )

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _store(self) -> "Store":
        from tasks.store.store import Store

        self._opened = self._opened or Store.open(self._settings)
        return self._opened


class ServerChannel:
    """For a machine that shares nothing with the workers. It uploads the files."""

    def __init__(self, url: str) -> None:
        from labelscore.client import Client

        self._client = Client(url)

    def locate(self, typed: str, *more: str) -> str:
        return self._client.upload(typed, *more)

    def send(self, event: Event) -> "Job":
        return self._client.send(json.loads(event.to_bytes()))

    def send_and_follow(self, event: Event, timeout: float, watch: Watch) -> "Job":
        return self._client.follow(self.send(event), timeout, lambda job: watch(job, job.stalled))

    def write_run(self, job: "Job", filters: Filters, report: ReportFlags) -> None:
        from worker.cli.served_run import ServedRun

        report.write_overview(ServedRun(self._client, job, filters, report).overview())

    def close(self) -> None:
        self._client.close()


def under_source_root(address: str, root: Path) -> str:
    """A path as workers read it: relative to the source root, which they may mount elsewhere."""
    if scheme_of(address) or not address:
        return address
    root = root.resolve()
    # Unlike Path's, these functions take a name that is too long, or a loop of links.
    typed = os.path.expanduser(address)  # noqa: PTH111
    path = Path(os.path.realpath(typed if os.path.lexists(typed) else root / typed))
    if not path.is_relative_to(root):
        raise InputError(
            f"{quote(address)} is outside the source root, {root}, and workers read nothing else. "
            "Move it there, set LABELSCORE_SOURCE_ROOT here and for the workers, or upload it "
            "with --server URL."
        )
    if not os.path.lexists(path):
        print(f"Warning: {quote(address)} is not under {root} on this machine.", file=sys.stderr)
    return str(path.relative_to(root))
