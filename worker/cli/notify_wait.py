"""What `notify --wait` says while it waits, and when there is no result."""

import sys
import time

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from labelscore.errors import quote
from schemas.events import Event
from schemas.jobs import Job
from tasks.store.store import Store
from worker.queue.waiting import wait_for_job
from worker.terminal.console import safe_console
from worker.terminal.output import printable

# A worker that is just starting has not been heard of yet.
_PATIENCE_SECONDS = 2


def follow(store: Store, event: Event, timeout: float) -> Job:
    """The event's job, `done` or else `waiting` for completion. Any other ending exits 1."""
    with _Watch(store) as watch:
        job = wait_for_job(store, event, timeout, watch.show)
    if job.state == "waiting":
        _say(
            f"Job {job.id} is waiting: project {quote(event.project_id)} is not completed yet. "
            f"{quote(job.labeler)} will be scored when it is."
        )
    elif job.state != "done":
        _say(f"Error: job {job.id} is {job.state}. {job.error or ''}")
        raise typer.Exit(1)
    elif job.note:
        _say(f"Job {job.id}: {job.note}")
    return job


class _Watch(Progress):
    """A bar on a terminal, and anywhere a word about what holds the job up."""

    def __init__(self, store: Store) -> None:
        console = safe_console(sys.stderr)
        columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
        super().__init__(*columns, console=console, transient=True, disable=not sys.stderr.isatty())
        self._store = store
        self._bar = self.add_task("sent", total=None)
        self._patient_until = time.monotonic() + _PATIENCE_SECONDS
        self._said: set[str] = set()

    def show(self, job: Job | None) -> None:
        if job:
            total = None if job.progress is None else 1
            self.update(self._bar, description=job.state, completed=job.progress, total=total)
            if job.error:
                self._say_once(f"Job {job.id} will be tried again. {job.error}")
        if time.monotonic() > self._patient_until and not self._store.workers.live():
            self._say_once(
                "No worker is alive on this database. The event is kept; "
                "start `labelscore worker` to have it scored."
            )

    def _say_once(self, words: str) -> None:
        if words not in self._said:
            self._said.add(words)
            _say(words)


def _say(words: str) -> None:
    print(printable(words.strip()), file=sys.stderr)
